"""The sentences that explain why each resource is recommended."""

from dataclasses import dataclass, field

import numpy as np
from django.utils.translation import gettext as _

from library.disciplines import SLUGS
from library.models.resources import Discipline, Resource, load_resources_by_id, split_values
from library.templatetags.resources import quote_words
from recommender.data.terms import find_surface_forms, hash_authors
from recommender.data.titles import extract_main_title, guess_languages, is_citable_word, truncate_text
from recommender.data.user_history import UserHistory
from recommender.engine.ranking.adjustments import get_raised_disciplines
from recommender.engine.ranking.attribution import Attribution, attribute_items
from recommender.engine.ranking.config import RERANKING
from recommender.engine.ranking.evidence import get_profile
from recommender.engine.ranking.hybrid import HybridScorer
from recommender.engine.ranking.reranking import RankedList
from recommender.engine.ranking.seeds import Seeds
from recommender.models.interests import Topic
from recommender.ranking.history_encoding import EncodedHistory
from recommender.ranking.model import ServingModel

MAX_CITED_WORDS = 3

type Source = Resource | Topic
"""The part of a user's history that an explanation cites."""


def _load_discipline_names() -> list[str]:
    names = Discipline.load_names()
    return [names[slug] for slug in SLUGS]


@dataclass(frozen=True)
class Explainer:
    model: ServingModel
    scorer: HybridScorer
    encoded_history: EncodedHistory
    history: UserHistory
    is_complementary: bool = False
    discipline_names: list[str] = field(default_factory=_load_discipline_names)

    def explain_list(self, ranked_list: RankedList) -> list[tuple[Resource, str] | None]:
        """Return the resource and the explanation of each item of `ranked_list`, or None if it is unavailable."""
        seeds = ranked_list.candidates.seeds
        attributions = attribute_items(self.scorer, self.encoded_history.query, ranked_list)
        citations = [self._find_citation(attribution, seeds) for attribution in attributions]
        listed_ids = self.model.resource_ids[ranked_list.items].tolist()
        resources = load_resources_by_id([*listed_ids, *(pk for pk in citations if isinstance(pk, int))])
        explanations: list[tuple[Resource, str] | None] = []
        entries = zip(listed_ids, ranked_list.items, attributions, citations, ranked_list.relevance, strict=True)
        for resource_id, item, attribution, citation, relevance in entries:
            if (resource := resources.get(resource_id)) is None or resource.withdrawn:
                explanations.append(None)
                continue
            source = resources.get(citation) if isinstance(citation, int) else citation
            reason = self._describe_signal(attribution.signal, resource, item, source, seeds)
            if relevance < RERANKING.weak_relevance:
                reason = self._describe_weak_match(attribution.signal, resource, source, reason)
            if self.is_complementary:
                discipline = self.discipline_names[self.scorer.content.leading_disciplines[item]]
                reason = _("From %(field)s. %(reason)s") % {"field": discipline, "reason": reason}
            explanations.append((resource, reason))
        return explanations

    def _find_citation(self, attribution: Attribution, seeds: Seeds) -> Source | int | None:
        """Return what `attribution` cites: a topic's source, or the id of a resource that is still to be loaded."""
        if attribution.preferred_item is not None:
            return int(self.model.resource_ids[attribution.preferred_item])
        if attribution.seed_row is None:
            return None
        if attribution.seed_row < len(seeds.liked_items):
            return int(self.model.resource_ids[seeds.liked_items[attribution.seed_row]])
        return self.encoded_history.topic_sources[attribution.seed_row - len(seeds.liked_items)]

    def _describe_signal(self, signal: str, resource: Resource, item: int, source: Source | None, seeds: Seeds) -> str:
        """Return the sentence for `signal`, a key of `Evidence`. `source` is None if it was deleted after training."""
        match signal:
            case "text" if source:
                return self._describe_similarity(resource, source)
            case "readers" if source:
                return _("Saved by several readers like you, and close to “%s”.") % _format_title(source)
            case "readers":
                return _("Saved by several readers like you.")
            case "audience":
                return _("Saved by readers with interests near yours.")
            case "exploration":
                return _("Something else to try, as your answers show no preference yet.")
            case "words" if words := self._find_shared_words(resource, seeds):
                return _("Uses words from your interests: %s.") % ", ".join(quote_words(words))
            case "authors" if isinstance(source, Resource) and (name := find_shared_author(resource, source)):
                return _("By %(name)s, who also wrote “%(title)s”.") % {"name": name, "title": _format_title(source)}
            case "preferred" if source == resource:
                return _("You preferred it in a comparison.")
            case "preferred" if source:
                return _("Similar to “%s”, your choice in a comparison.") % _format_title(source)
            case "answers" | "preferred":
                return _("Fits the choices you made in your comparisons.")
            case "profile" | "corrections":
                return self._describe_discipline(signal, item, seeds)
            case "popularity":
                return _("Much saved in this library.")
        return _("Similar in wording to your interests.")

    def _describe_weak_match(self, signal: str, resource: Resource, source: Source | None, reason: str) -> str:
        """Return `reason` with a caveat, or only the caveat if `reason` would claim a similarity."""
        if source and source != resource and signal in ("text", "preferred"):
            if signal == "preferred":
                return _("Only a weak match for “%s”, your choice in a comparison.") % _format_title(source)
            return _("Only a weak match for “%s”.") % _format_title(source)
        return _("Only a weak match. %s") % reason

    def _describe_similarity(self, resource: Resource, source: Source) -> str:
        if isinstance(source, Topic) and source.publication_id:
            return _("Similar to your publication “%s”.") % _format_title(source)
        if isinstance(source, Topic):
            template = _("Matches your topic “%s”.") if source.typed else _("Similar to “%s” in your own library.")
            return template % _format_title(source)
        heading = find_shared_heading(resource, source)
        if source.pk in self.history.publication_ids:
            template = _("Similar to your publication “%s”.")
        elif source.pk in self.history.saved or source.pk in self.history.older_ids:
            template = _("Similar to “%s” in your library.")
        else:
            template = _("Similar to “%s”, which you rated well.")
        heading_sentence = _("Both on: %s.") % heading.rstrip(".") if heading else ""
        return f"{template % _format_title(source)} {heading_sentence}".strip()

    def _describe_discipline(self, signal: str, item: int, seeds: Seeds) -> str:
        levels, query = self.scorer.content.discipline_levels[item], self.encoded_history.query
        if signal == "corrections":
            discipline = max(reversed(get_raised_disciplines(query)), key=levels.__getitem__)
            if query.corrections[discipline] > self.encoded_history.computed_profile[discipline]:
                return _("In a discipline that you raised in your profile: %s.") % self.discipline_names[discipline]
            return _("In a discipline that you set in your profile: %s.") % self.discipline_names[discipline]
        name = self.discipline_names[np.argmax(levels * get_profile(self.scorer.content, query, seeds))]
        return _("Matches your profile in this discipline: %s.") % name

    def _find_shared_words(self, resource: Resource, seeds: Seeds) -> list[str]:
        """Return the highest-weighted terms of `seeds` that occur in `resource`, as `resource` spells them."""
        idf = self.scorer.content.idf
        terms, term_weights = seeds.terms
        weights = dict(zip(terms.tolist(), term_weights * idf[terms], strict=True))
        surface_forms = find_surface_forms(
            f"{resource.title} {resource.subjects} {resource.abstract}", resource.language
        )
        shared_terms = sorted(surface_forms.keys() & weights, key=lambda term: -weights[term])
        languages = guess_languages(resource.title, resource.language)
        words = (surface_forms[term] for term in shared_terms)
        return [word for word in words if is_citable_word(word, languages)][:MAX_CITED_WORDS]


def find_shared_heading(resource: Resource, source: Resource) -> str:
    source_headings = {heading.casefold() for heading in split_values(source.subjects)}
    shared_headings = (heading for heading in split_values(resource.subjects) if heading.casefold() in source_headings)
    return truncate_text(next(shared_headings, "").replace("--", " – "))


def find_shared_author(resource: Resource, source: Resource) -> str:
    source_hashes = set(hash_authors(source.authors))
    return next((name for name in split_values(resource.authors) if source_hashes.intersection(hash_authors(name))), "")


def _format_title(source: Source) -> str:
    if isinstance(source, Resource):
        return extract_main_title(source.title)
    return truncate_text(source.text) if source.typed else extract_main_title(source.title)
