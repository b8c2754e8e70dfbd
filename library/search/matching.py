"""Matches the words of a query against every document of a snapshot, and scores them by BM25."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from library.analysis.analyzers import get_analyzer
from library.arrays import Indices
from library.search import expansion
from library.search.config import SearchConfig
from library.search.inverted.segments import MAX_FREQUENCY, NAME_FLAG, TITLE_FLAG
from library.search.inverted.snapshot import Mask, Snapshot
from library.search.inverted.vocabulary import Vocabulary
from library.search.inverted.words import WordGroup
from library.search.queries import AUTHOR, TITLE, Term

FIELD_FLAGS = {"": 0, TITLE: TITLE_FLAG, AUTHOR: NAME_FLAG}
MIN_PREFIX_LENGTH = 3
"""A word of exactly this length is completed only if the catalogue does not have it as it is."""
MAX_PARTIAL_COVERAGE = 0.9
ROUNDING_TOLERANCE = 1e-4
MIN_CACHED_SHARE = 0.05
"""The match of a word that this share of the documents have, such as "the", is cached."""
MAX_CACHED_MATCHES = 8
"""Each takes 8 bytes for a document."""

type Scores = NDArray[np.float32]

_frequent_matches: WeakKeyDictionary[Snapshot, dict[tuple[object, ...], Match]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Match:
    """How each document matches a word, or several words together. It may be cached, so never write to its arrays."""

    coverage: Scores
    """1 if the document has every word or a variant of it, and less if it has only some, or only similar words."""
    strength: Scores
    """The BM25 score divided by its upper bound, in [0, 1)."""
    idf: float
    is_optional: Mask
    """For each of `Snapshot.group_values`, whether these are stop words in its language."""
    groups: Indices
    """`Snapshot.groups`."""

    @property
    def is_complete(self) -> Mask:
        return self.coverage >= 1 - ROUNDING_TOLERANCE

    def list_documents(self) -> Indices:
        return np.flatnonzero(self.coverage > 0)

    @cached_property
    def content_documents(self) -> Indices:
        """The documents that have the words, except those in whose language they are stop words."""
        documents = self.list_documents()
        return documents[~self.is_optional.take(self.groups.take(documents))] if self.is_optional.any() else documents


class _Expansion(NamedTuple):
    word_indices: Indices
    weights: Scores
    coverages: Scores
    language: str = ""
    """The only language of the documents in which these words count, or empty for all."""


@dataclass(frozen=True)
class Matcher:
    snapshot: Snapshot
    config: SearchConfig
    field: str = ""
    is_literal: bool = False
    """Whether a word matches only itself and its inflections, as an excluded word does."""

    def match_terms(self, terms: Sequence[Term]) -> list[Match]:
        """Return a match for each of `terms`. Two consecutive terms also match where they are written as one word."""
        matches = [reduce(_select_better, map(self._match_group, term)) for term in terms]
        for index in range(len(terms) - 1):
            joined = WordGroup((*terms[index][0].parts, *terms[index + 1][0].parts), terms[index][0].is_unspaced).joined
            has_stop_word = matches[index].is_optional.any() or matches[index + 1].is_optional.any()
            if joined and not has_stop_word and self.snapshot.count_documents(joined):
                joined_match = self._match_forms(joined, include_similar=False)
                matches[index : index + 2] = (
                    _select_better(match, joined_match) for match in matches[index : index + 2]
                )
        return matches

    def match_word(self, word: str) -> Match:
        """Match `word`, its variants and similar words, or both parts of it if it is a compound."""
        is_broad = not self.is_literal and self.field != AUTHOR
        match = self._match_forms(word, include_similar=is_broad)
        if is_broad and (parts := expansion.split_compound(self.snapshot, word)):
            modifier, head = (self._match_forms(part, include_similar=False) for part in parts)
            strength = self.config.variant_weight * np.minimum(modifier.strength, head.strength)
            coverage = np.minimum(modifier.coverage, head.coverage)
            return _select_better(match, replace(match, coverage=coverage, strength=strength))
        return match

    def _match_group(self, group: WordGroup) -> Match:
        if len(group.parts) == 1:
            return self.match_word(group.parts[0])
        match = combine_matches(self.snapshot, [self.match_word(part) for part in group.parts])
        return _select_better(match, self._match_forms(group.joined, include_similar=False)) if group.joined else match

    def _match_forms(self, word: str, *, include_similar: bool) -> Match:
        """Return `_compute_match`, which is cached for the most recently used frequent words."""
        if self.snapshot.count_documents(word) < MIN_CACHED_SHARE * len(self.snapshot):
            return self._compute_match(word, include_similar)
        cache = _frequent_matches.setdefault(self.snapshot, {})
        key = word, include_similar, self.field, self.is_literal, self.config
        cached_match = cache.pop(key, None)
        match = cache[key] = cached_match or self._compute_match(word, include_similar)
        for oldest_key in list(cache)[:-MAX_CACHED_MATCHES]:
            cache.pop(oldest_key, None)
        return match

    def _compute_match(self, word: str, include_similar: bool) -> Match:
        snapshot, config = self.snapshot, self.config
        stop_languages = [language for language in snapshot.languages if get_analyzer(language).is_stop_word(word)]
        is_optional = snapshot.select_languages(stop_languages) & (self.field != AUTHOR)
        frequencies, coverage = self._sum_postings(word, include_similar)
        documents = np.flatnonzero(coverage > 0)
        relative_lengths = snapshot.lengths.take(documents).astype(np.float32) / snapshot.mean_length
        half_saturation = config.frequency_saturation * (1 + config.length_normalization * (relative_lengths - 1))
        term_frequencies = frequencies.take(documents)
        frequencies[documents] = term_frequencies / (term_frequencies + half_saturation)
        document_frequency = (coverage.take(documents) ** config.similarity_exponent).sum(dtype=np.float64)
        idf = math.log1p((snapshot.available_count + 1) / (document_frequency + 1))
        return Match(coverage, frequencies, idf, is_optional, snapshot.groups)

    def _sum_postings(self, word: str, include_similar: bool) -> tuple[Scores, Scores]:
        """Return each document's weighted frequency of `word` and its expansions, and its coverage."""
        snapshot, field_flag, is_prefix = self.snapshot, FIELD_FLAGS[self.field], self._is_prefix(word)
        similar_words = expansion.find_similar_words(snapshot, word * include_similar, self.config.min_word_similarity)
        frequencies, coverage = np.zeros((2, len(snapshot)), np.float32)
        for offset, segment, similar in zip(snapshot.offsets, snapshot.segments, similar_words, strict=True):
            for words in self._expand_word(segment.vocabulary, word, *similar, is_prefix=is_prefix):
                documents, values = segment.read_postings(words.word_indices)
                documents, counts = documents + np.intp(offset), segment.count_postings(words.word_indices)
                is_counted = snapshot.is_available.take(documents) & (values & field_flag == field_flag)
                if words.language:
                    is_counted &= snapshot.select_languages([words.language])[snapshot.groups[documents]]
                np.add.at(
                    frequencies, documents, words.weights.repeat(counts) * ((values & MAX_FREQUENCY) * is_counted)
                )
                np.maximum.at(coverage, documents, words.coverages.repeat(counts) * is_counted)
        return frequencies, coverage

    def _is_prefix(self, word: str) -> bool:
        """Return whether `word` also matches the words that start with it."""
        if self.is_literal or len(word) < MIN_PREFIX_LENGTH or not word.isalpha():
            return False
        if len(word) > MIN_PREFIX_LENGTH and self.field != AUTHOR:
            return True
        return not len(self.snapshot.find_documents(word, FIELD_FLAGS[self.field]))

    def _expand_word(
        self, vocabulary: Vocabulary, word: str, similar_indices: Indices, similarities: Scores, *, is_prefix: bool
    ) -> Iterator[_Expansion]:
        """Yield the words of `vocabulary` that count for `word`: those of any language, then each language's own."""
        if not len(vocabulary):
            return
        variant_weight, is_name = self.config.variant_weight, self.field == AUTHOR
        variants = [] if is_name else expansion.find_plurals(vocabulary, word)
        variants += vocabulary.find_by_prefix(word).tolist() if is_prefix else []
        variants += [] if is_name or self.is_literal else expansion.find_compounds(vocabulary, word)
        exact = vocabulary.find_word(word)
        word_indices = np.unique(np.concatenate([similar_indices, np.array(variants, np.intp), exact]))
        weights, coverages = np.zeros((2, len(word_indices)), np.float32)
        similar_positions = word_indices.searchsorted(similar_indices)
        coverages[similar_positions] = np.minimum(similarities, MAX_PARTIAL_COVERAGE)
        weights[similar_positions] = np.minimum(similarities**self.config.similarity_exponent, variant_weight)
        for indices, weight in ((variants, variant_weight), (exact, 1)):
            positions = word_indices.searchsorted(indices)
            weights[positions], coverages[positions] = weight, 1
        yield _Expansion(word_indices, weights, coverages)
        known_weights = dict(zip(word_indices.tolist(), weights.tolist(), strict=True))
        known_variants = {*variants, *exact.tolist()}
        for language in () if is_name else self.snapshot.main_languages:
            if inflections := sorted(set(expansion.find_inflections(vocabulary, word, language)) - known_variants):
                added_weights = np.array([variant_weight - known_weights.get(i, 0) for i in inflections], np.float32)
                yield _Expansion(np.array(inflections), added_weights, np.ones_like(added_weights), language)


def combine_matches(snapshot: Snapshot, matches: Sequence[Match]) -> Match:
    """Return the match of all `matches`. A document need not have its language's stop words, unless all are such."""
    if len(matches) == 1:
        return matches[0]
    is_optional = np.array([match.is_optional for match in matches])
    are_all_optional = is_optional.all(axis=0)
    is_required = ~is_optional | are_all_optional
    shares = (is_required / is_required.sum(axis=0)).astype(np.float32)
    total_idf = sum(match.idf for match in matches)
    coverage, strength, weighted_strength = np.zeros((3, len(snapshot)), np.float32)
    for match, group_shares in zip(matches, shares, strict=True):
        documents = match.list_documents() if are_all_optional.any() else match.content_documents
        coverage[documents] += match.coverage.take(documents) * group_shares.take(snapshot.groups.take(documents))
        strength += np.multiply(match.strength, match.idf / total_idf, out=weighted_strength)
    return Match(coverage, strength, total_idf, are_all_optional, snapshot.groups)


def _select_better(match: Match, alternative: Match) -> Match:
    """Return `match` with each document's better result of the two."""
    return replace(
        match,
        coverage=np.maximum(match.coverage, alternative.coverage),
        strength=np.maximum(match.strength, alternative.strength),
    )
