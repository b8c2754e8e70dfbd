"""The sorted words of a segment, with lookup by word, prefix, character n-gram and edit distance."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from jobs.storage.artifacts import Arrays
from library.arrays import Indices

NGRAM_LENGTH = 4
_BITS_PER_CHARACTER = 64 // NGRAM_LENGTH
_SPACE = ord(" ")
# Loanwords differ between languages mostly in these letters: "Kommunikation", "communication"; "Zyklus", "ciclo".
_LOANWORD_LETTERS = str.maketrans("kzy", "cci")


class Vocabulary:
    def __init__(self, arrays: Arrays) -> None:
        self._utf8, self._offsets = memoryview(arrays["word_bytes"]), arrays["word_offsets"]
        self._letter_masks = arrays["word_letter_masks"]
        self._ngrams, self._ngram_word_indices = arrays["ngrams"], arrays["ngram_word_indices"]
        self.lengths = arrays["word_lengths"]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, word_index: int) -> str:
        return str(self._utf8[self._offsets[word_index] + 1 : self._offsets[word_index + 1]], "utf-8")

    def list_words(self) -> list[str]:
        return str(self._utf8, "utf-8").split(" ")[1:-1]

    def find_word(self, word: str) -> Indices:
        """Return the index of `word` as an array of one element, or of none."""
        word_index = bisect_left(self, word)
        return np.arange(word_index, word_index + (word_index < len(self) and self[word_index] == word))

    def find_by_prefix(self, prefix: str) -> Indices:
        return np.arange(bisect_left(self, prefix), bisect_left(self, prefix + "\U0010ffff"))

    def find_by_ngram(self, ngram: np.uint64) -> Indices:
        """Return the ascending indices of the words that contain `ngram`, an element of `compute_ngrams`."""
        return self._ngram_word_indices[self._ngrams.searchsorted(ngram) : self._ngrams.searchsorted(ngram, "right")]

    def find_by_substring(self, substring: str) -> list[int]:
        """Return the indices of the words that contain `substring`, which has at least NGRAM_LENGTH characters."""
        candidates = min(map(self.find_by_ngram, compute_ngrams(substring)), key=len)
        return [word_index for word_index in candidates.tolist() if substring in self[word_index]]

    def find_by_distance(self, word: str, max_distance: int) -> dict[str, int]:
        """Return the words within `max_distance` insertions, deletions, substitutions or transpositions of `word`."""
        # One edit adds at most one letter to a word's set of letters, and removes at most one.
        mask = np.bitwise_or.reduce(_compute_letter_bits(_encode_code_points(word)))
        is_candidate = (self.lengths >= len(word) - max_distance) & (self.lengths <= len(word) + max_distance)
        is_candidate &= np.bitwise_count(self._letter_masks & ~mask) <= max_distance
        is_candidate &= np.bitwise_count(mask & ~self._letter_masks) <= max_distance
        candidates = (self[word_index] for word_index in np.flatnonzero(is_candidate).tolist())
        distances = {candidate: OSA.distance(word, candidate) for candidate in candidates}
        return {candidate: distance for candidate, distance in distances.items() if distance <= max_distance}


def build_vocabulary_arrays(sorted_words: Sequence[str]) -> Arrays:
    """Return the arrays of a `Vocabulary` of `sorted_words`, none of which is empty or contains a space."""
    text = " ".join(["", *sorted_words, ""])
    utf8, code_points = np.frombuffer(text.encode(), np.uint8), _encode_code_points(text)
    is_space = code_points == _SPACE
    starts = np.flatnonzero(is_space)
    ngrams = compute_ngrams(text)
    # An n-gram may start or end with a space, which marks a word boundary, but may not span two words.
    word_indices = np.cumsum(is_space, dtype=np.int32) - 1
    positions = np.flatnonzero(word_indices[: len(ngrams)] == word_indices[NGRAM_LENGTH - 2 :][: len(ngrams)])
    positions = positions[np.argsort(ngrams[positions], kind="stable")]
    ngrams, word_indices = ngrams[positions], word_indices[positions]
    is_distinct = np.ones(len(ngrams), bool)
    is_distinct[1:] = (ngrams[1:] != ngrams[:-1]) | (word_indices[1:] != word_indices[:-1])
    return {
        "word_bytes": utf8,
        "word_offsets": np.flatnonzero(utf8 == _SPACE),
        "word_lengths": (np.diff(starts) - 1).astype(np.uint8),
        "word_letter_masks": np.bitwise_or.reduceat(_compute_letter_bits(code_points) * ~is_space, starts)[:-1],
        "ngrams": ngrams[is_distinct],
        "ngram_word_indices": word_indices[is_distinct],
    }


def compute_ngrams(text: str) -> NDArray[np.uint64]:
    """Return each run of NGRAM_LENGTH characters in `text`, packed into an integer. Some letters are conflated."""
    code_points = _encode_code_points(text.translate(_LOANWORD_LETTERS))
    ngrams = np.zeros(max(len(code_points) - NGRAM_LENGTH + 1, 0), np.uint64)
    for offset in range(NGRAM_LENGTH):
        ngrams = (ngrams << _BITS_PER_CHARACTER) ^ code_points[offset : offset + len(ngrams)]
    return ngrams


def _encode_code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def _compute_letter_bits(code_points: NDArray[np.uint32]) -> NDArray[np.uint32]:
    return np.uint32(1) << (code_points % 32)
