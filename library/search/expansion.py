"""Finds the indexed words that stand for a query word: its variants, and words that share character n-grams."""

import math
import re
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np
from numpy.typing import NDArray

from library.analysis.analyzers import get_analyzer
from library.analysis.normalization import fold_text
from library.analysis.stemming import stem_word
from library.arrays import Indices
from library.search.inverted.snapshot import Snapshot
from library.search.inverted.vocabulary import NGRAM_LENGTH, Vocabulary, compute_ngrams
from library.search.queries import MAX_WORDS

MIN_STEM_LENGTH = 3
MAX_ENDING_LENGTH = 6
MIN_COMPONENT_LENGTH = 5
"""Shorter words occur in too many others by chance."""
MIN_MODIFIER_LENGTH = 3
MIN_SPLIT_PART_LENGTH = 3
LINKING_MORPHEMES = ("", "s", "n", "e", "es", "en")

_LONG_WORD = re.compile(r"\b\w{8,40}\b")


def find_plurals(vocabulary: Vocabulary, word: str) -> list[int]:
    """Return `word` and its English singular or plural, which match in resources of any language."""
    stem = stem_word(word)
    candidates = {word, stem, f"{stem}s", f"{stem}es", f"{stem}e", f"{stem[:-1]}y"}
    return [index for form in candidates if stem_word(form) == stem for index in vocabulary.find_word(form).tolist()]


def find_inflections(vocabulary: Vocabulary, word: str, language: str) -> list[int]:
    """Return the words that have the same stem in `language` as `word`."""
    analyzer = get_analyzer(language)
    stem = analyzer.stem_word(word)
    prefix = commonprefix([word, stem])  # noqa: RUF071 (These are words, not paths.)
    if not analyzer.has_stemmer or len(prefix) < MIN_STEM_LENGTH:
        return []
    # A stem's last letter may differ between forms, as in "cheval" and "chevaux".
    candidates = vocabulary.find_by_prefix(prefix[:-1] if len(prefix) > MIN_COMPONENT_LENGTH else prefix)
    candidates = candidates[vocabulary.lengths[candidates] <= len(stem) + MAX_ENDING_LENGTH]
    return [index for index in candidates.tolist() if analyzer.stem_word(vocabulary[index]) == stem]


def find_compounds(vocabulary: Vocabulary, word: str) -> list[int]:
    """Return the words that have `word` after a modifier, such as "biochemistry" for "chemistry"."""
    if len(word) < MIN_COMPONENT_LENGTH:
        return []
    may_continue = len(word) > MIN_COMPONENT_LENGTH
    return [
        index
        for index in vocabulary.find_by_substring(word)
        if word in (rest := vocabulary[index][MIN_MODIFIER_LENGTH:]) and (may_continue or rest.endswith(word))
    ]


def split_compound(snapshot: Snapshot, word: str) -> tuple[str, ...]:
    """Return the two words that `word` most probably consists of, or nothing if it is more probably one word.

    The best split has the highest geometric mean of its parts' document frequencies (Koehn and Knight 2003).
    """
    best_frequency, best_parts = float(snapshot.count_documents(word)), tuple[str, ...]()
    for position in range(MIN_SPLIT_PART_LENGTH, len(word)):
        head = word[position:]
        is_number = head.isdigit() and word[:position].isalpha()
        if not (is_number or len(head) >= MIN_SPLIT_PART_LENGTH) or not (head_count := snapshot.count_documents(head)):
            continue
        for modifier in dict.fromkeys(word[:position].removesuffix(link) for link in LINKING_MORPHEMES):
            frequency = math.sqrt(snapshot.count_documents(modifier) * head_count)
            is_content = len(modifier) >= MIN_SPLIT_PART_LENGTH and not _has_stop_word(snapshot, modifier, head)
            if frequency > best_frequency and is_content:
                best_frequency, best_parts = frequency, (modifier, head)
    return best_parts


def separate_compounds(snapshot: Snapshot, text: str) -> str:
    """Return `text` with a space in each long compound: "Rinder Zucht" for "Rinderzucht"."""

    def separate_word(match: re.Match[str]) -> str:
        word = match[0]
        heads = split_compound(snapshot, fold_text(word))[1:]
        if position := next((index for index in range(len(word)) if fold_text(word[index:]) in heads), 0):
            return f"{word[:position]} {word[position:].capitalize() if word.istitle() else word[position:]}"
        return word

    return _LONG_WORD.sub(separate_word, text, count=MAX_WORDS)


def find_similar_words(
    snapshot: Snapshot, word: str, min_similarity: float
) -> Sequence[tuple[Indices, NDArray[np.float32]]]:
    """Return, for each segment, its words with `min_similarity` to `word` and those similarities, which are in (0, 1].

    The similarity is the share of the n-grams of `word` that the other word has, each weighted by its IDF.
    """
    ngrams = np.unique(compute_ngrams(f" {word} ")) if len(word) >= NGRAM_LENGTH else np.zeros(0, int)
    word_lists = [[segment.vocabulary.find_by_ngram(ngram) for ngram in ngrams] for segment in snapshot.segments]
    frequencies = np.sum(
        [
            [segment.count_postings(word_indices).sum() for word_indices in word_list]
            for segment, word_list in zip(snapshot.segments, word_lists, strict=True)
        ],
        axis=0,
    )
    weights = np.log1p((snapshot.available_count + 1) / (frequencies + 1))
    results = []
    for segment, word_list in zip(snapshot.segments, word_lists, strict=True):
        similarities = np.zeros(len(segment.vocabulary), np.float32)
        for word_indices, weight in zip(word_list, weights, strict=True):
            similarities[word_indices] += weight / weights.sum()
        similar_indices = np.flatnonzero(similarities >= min_similarity)
        results.append((similar_indices, similarities[similar_indices]))
    return results


def _has_stop_word(snapshot: Snapshot, *words: str) -> bool:
    return any(get_analyzer(language).is_stop_word(word) for language in snapshot.main_languages for word in words)
