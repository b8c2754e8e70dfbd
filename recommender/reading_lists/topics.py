"""The match between the catalogue and the topic of a list or a section."""

import re
from typing import NamedTuple

import numpy as np

from library.analysis.analyzers import DEFAULT_LANGUAGE, analyze_query
from recommender.data.terms import count_ngrams
from recommender.data.titles import is_citable_word
from recommender.data.topic_embeddings import build_topic, to_topic_query
from recommender.engine.content import ContentIndex
from recommender.engine.groups.topic_matching import TopicWord, match_phrase
from recommender.engine.scoring import Array
from recommender.ranking.model import ServingModel
from recommender.reading_lists.config import CANDIDATE_CONFIG

PHRASE_SEPARATOR = re.compile(r"[,;，；、]")


class TopicMatches(NamedTuple):
    """The arrays have one element in [0, 1] per item."""

    absolute: Array
    """The result of `match_phrase`."""
    relative: Array
    """The item's score as a fraction of the best eligible item's, or 0 if it is not on the topic."""


def match_topic(model: ServingModel, topic: str, mask: Array) -> TopicMatches:
    """Match the items in `mask` with `topic`, in which commas and semicolons separate alternatives.

    `match_phrase` decides what is on the topic. The score adds `ContentIndex.match_topic`, which also weighs how
    prominent the words are in a record.
    """
    config, content, languages = CANDIDATE_CONFIG, model.scorer.content, _get_main_languages(model)
    absolute, relative = np.zeros((2, len(mask)), np.float32)
    for phrase in dict.fromkeys(filter(None, map(str.strip, PHRASE_SEPARATOR.split(topic)))):
        query = to_topic_query(build_topic(phrase, typed=True), content)
        matches = match_phrase(content, query, _analyze_words(phrase, languages, content)) * mask
        min_match = max(config.min_topic_match, config.min_relative_topic_match * matches.max(initial=0))
        if (is_on_topic := matches >= min_match).any():
            scores = (matches + content.match_topic(query)) * is_on_topic
            absolute, relative = np.maximum(absolute, matches), np.maximum(relative, scores / scores.max())
    is_retained = (relative >= config.min_relative_topic_score) | (absolute >= config.certain_topic_match)
    return TopicMatches(absolute, relative * is_retained)


def _get_main_languages(model: ServingModel) -> list[str]:
    codes = model.arrays["language_codes"]
    counts = np.bincount(model.arrays["language_indices"], minlength=len(codes))
    return [DEFAULT_LANGUAGE, *codes[counts >= CANDIDATE_CONFIG.min_language_share * counts.sum()].tolist()]


def _analyze_words(phrase: str, languages: list[str], content: ContentIndex) -> list[TopicWord]:
    """Return the words of `phrase` that name a subject or, if there are none, all its words."""
    stems_by_word = analyze_query(phrase, languages)
    words = [word for word in stems_by_word if is_citable_word(word, [DEFAULT_LANGUAGE])] or list(stems_by_word)
    return [
        TopicWord(
            to_topic_query(build_topic(word), content), [count_ngrams([stem]).keys() for stem in stems_by_word[word]]
        )
        for word in words
    ]
