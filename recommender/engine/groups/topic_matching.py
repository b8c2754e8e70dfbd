"""The match between items and a list's topic, which requires every word of the topic.

A sum over words, as in `ContentIndex.match_topic`, lets a short title that has just one of them rank first. That is
acceptable for one interest among several, but not for the criterion that every entry of a list must meet.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recommender.engine.arrays import gather_rows
from recommender.engine.content import ContentIndex
from recommender.engine.groups.config import TOPIC_MATCH_CONFIG
from recommender.engine.scoring import Array, TopicQuery


@dataclass(frozen=True)
class TopicWord:
    query: TopicQuery
    stem_ngrams: Sequence[Collection[int]]
    """The n-gram buckets of each of the word's stems in the catalogue's languages."""


def match_phrase(content: ContentIndex, phrase: TopicQuery, words: Sequence[TopicWord]) -> Array:
    """Return every item's match with `phrase`, in [0, 1], from their cosine and the item's coverage of `words`.

    A word is covered by a term that contains it, or by text of similar meaning. Coverage is a geometric mean.
    """
    config, item_count = TOPIC_MATCH_CONFIG, len(content.title_hashes)
    has_embedding = content.uses_text_model and phrase.embedding is not None
    log_coverage = np.zeros(item_count, np.float32)
    for word in words:
        coverage = _flag_items_with_word(content, word).astype(np.float32)
        if has_embedding:
            coverage = np.maximum(coverage, _compute_cosines(content, word.query) / config.full_coverage_cosine)
        log_coverage += np.log(coverage.clip(config.min_word_coverage, 1)) / len(words)
    coverage = np.exp(log_coverage) * bool(words)
    # Without the text model, `phrase` borrows the embedding of its best term matches, which proves nothing alone.
    cosines = _compute_cosines(content, phrase).clip(0, 1) * (1 if has_embedding else coverage)
    return config.cosine_weight * cosines + (1 - config.cosine_weight) * coverage


def _flag_items_with_word(content: ContentIndex, word: TopicWord) -> Array:
    """Return whether each item has a term with most of the n-grams of one of the stems of `word`."""
    has_word = np.zeros(len(content.title_hashes), bool)
    for ngrams in filter(None, word.stem_ngrams):
        _, terms, _ = gather_rows(content.ngrams.ngram_terms, np.array(list(ngrams)))
        terms, ngram_counts = np.unique(terms, return_counts=True)
        matching_terms = terms[ngram_counts >= TOPIC_MATCH_CONFIG.min_ngram_fraction * len(ngrams)]
        has_word[gather_rows(content.term_items, matching_terms)[1]] = True
    return has_word


def _compute_cosines(content: ContentIndex, query: TopicQuery) -> Array:
    """Return every item's cosine with `query`, without the feedback that moves a typed topic to its word matches."""
    embeddings = content.encode_topics([replace(query, typed=False)]).embeddings
    return content.embeddings.multiply_vector(embeddings[0])
