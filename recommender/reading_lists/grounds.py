"""The facts that an entry's reason cites. They come from the catalogue and the list, never from a member's history."""

from collections.abc import Collection
from typing import Any

import numpy as np

from library.models.resources import Resource, load_resources_by_id, split_values
from recommender.data.terms import count_terms, find_surface_forms
from recommender.data.titles import extract_main_title, guess_languages, is_citable_word, truncate_text
from recommender.engine.ranking.config import RERANKING
from recommender.engine.scoring import Array
from recommender.ranking.model import ServingModel
from recommender.reading_lists.candidates import Candidates, Subject, compute_seed_levels

MAX_CITED_WORDS = 2

type Grounds = dict[str, Any]
"""The value of `Entry.grounds`. Its keys are `topic` and any of `is_loose`, `seed_title`, `heading` and `words`."""


def find_grounds(model: ServingModel, items: Array, subject: Subject, candidates: Candidates) -> list[Grounds]:
    """Return the grounds of each of the ranked `items`. Each cites a heading or words that no earlier one cites."""
    resource_ids = model.resource_ids[items].tolist()
    resources = load_resources_by_id([*resource_ids, *subject.seed_resource_ids])
    seed_ids = _find_nearest_seeds(model, items, subject.seed_resource_ids)
    cited_texts, all_grounds = {subject.topic.casefold()}, []
    for item, resource_id, seed_id in zip(items, resource_ids, seed_ids, strict=True):
        grounds: Grounds = {"topic": subject.topic}
        if candidates.subject_levels[item] < RERANKING.weak_relevance:
            grounds["is_loose"] = True
        if seed_id in resources:
            grounds["seed_title"] = extract_main_title(resources[seed_id].title)
        if resource := resources.get(resource_id):
            if heading := _select_heading(resource, cited_texts):
                grounds["heading"] = heading
                cited_texts.add(heading.casefold())
            elif words := _select_words(resource, model.scorer.content.idf, subject.topic, cited_texts):
                grounds["words"] = words
                cited_texts.update(map(str.casefold, words))
        all_grounds.append(grounds)
    return all_grounds


def _find_nearest_seeds(model: ServingModel, items: Array, seed_resource_ids: Collection[int]) -> list[int]:
    """Return the id of the seed that is most similar to each of `items`, or -1 if the similarity is weak."""
    seed_items = list(model.get_item_indices(seed_resource_ids).values())
    if not seed_items or not len(items):
        return [-1] * len(items)
    levels = compute_seed_levels(model, seed_items, items)
    nearest_ids = model.resource_ids[seed_items][levels.argmax(axis=0)]
    return np.where(levels.max(axis=0) >= RERANKING.weak_relevance, nearest_ids, -1).tolist()


def _select_heading(resource: Resource, cited_texts: Collection[str]) -> str:
    headings = (truncate_text(heading.replace("--", " – ").rstrip(".")) for heading in split_values(resource.subjects))
    return next((heading for heading in headings if heading and heading.casefold() not in cited_texts), "")


def _select_words(resource: Resource, idf: Array, topic: str, cited_texts: Collection[str]) -> list[str]:
    """Return the words of `resource` with the highest TF-IDF weights, except those of `topic` and `cited_texts`."""
    term_counts = count_terms(resource.title, resource.abstract, resource.language)
    topic_terms = count_terms(topic, language=resource.language) if topic else ()
    surface_forms = find_surface_forms(f"{resource.title} {resource.abstract}", resource.language)
    languages = guess_languages(resource.title, resource.language)
    terms = sorted(surface_forms, key=lambda term: -np.log1p(term_counts[term]) * idf[term])
    words = (surface_forms[term] for term in terms if term not in topic_terms)
    return [word for word in words if word.casefold() not in cited_texts and is_citable_word(word, languages)][
        :MAX_CITED_WORDS
    ]
