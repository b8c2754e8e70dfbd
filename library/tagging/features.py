"""Hashed bag-of-words features of a record: words, stems, prefixes, bigrams, and the parts of compounds."""

import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from library.analysis.normalization import fold_text
from library.arrays import Indices
from library.tokens.ragged import RaggedArray
from library.tokens.table import Token, TokenTable

FEATURE_COUNT = 1 << 22
PREFIX_LENGTH = 6
TITLE_WEIGHT = 0.8
BIGRAM_WEIGHT = 0.7
BIGRAM_HASH_MULTIPLIER = 1_000_003
NGRAM_LENGTH = 5
NGRAM_WEIGHT = 0.5
COMPOUNDING_LANGUAGES = {"da", "de", "et", "fi", "hu", "is", "nl", "no", "sv"}
"""Languages that write a compound as one word. Character n-grams match "Strafrecht" with "Recht"."""


class _TokenFeatures(NamedTuple):
    """The column of each feature of a token."""

    word: int
    stem: int
    prefix: int
    ngrams: tuple[int, ...]


def extract_features(tokens: TokenTable) -> sparse.csr_array:
    """Return a row of FEATURE_COUNT columns for each record of `tokens`. A feature's column is its hash."""
    token_features = list(map(_hash_token, tokens.list_tokens()))
    columns = np.array([features[:3] for features in token_features], np.int64).reshape(-1, 3)
    ngrams = RaggedArray.from_rows([features.ngrams for features in token_features], np.int64)
    titles = _vectorize_documents(tokens.join_fields("title", "subjects"), columns, ngrams)
    bodies = _vectorize_documents(tokens.join_fields("container", "abstract", "publisher"), columns, ngrams)
    return TITLE_WEIGHT * titles + bodies


def normalize_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row of `matrix` to unit L2 norm, in place, and return it."""
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(norms, np.diff(matrix.indptr))
    return matrix


def _hash_feature(feature: str) -> int:
    return zlib.crc32(feature.encode()) % FEATURE_COUNT


@lru_cache(maxsize=100_000)
def _hash_token(token: Token) -> _TokenFeatures:
    """The word itself is a feature too, because stems conflate some that differ, such as "medicine" and "medicinal"."""
    ngram_count = len(token.stem) - NGRAM_LENGTH + 1 if token.language in COMPOUNDING_LANGUAGES else 0
    return _TokenFeatures(
        _hash_feature(fold_text(token.word)),
        _hash_feature(f"{token.stem}-"),
        _hash_feature(f"{token.stem[:PREFIX_LENGTH]}*"),
        tuple(_hash_feature(f"*{token.stem[start : start + NGRAM_LENGTH]}*") for start in range(ngram_count)),
    )


def _vectorize_documents(
    documents: RaggedArray, token_columns: NDArray[np.int64], token_ngrams: RaggedArray
) -> sparse.csr_array:
    """Return a unit row of sublinear term frequencies for each of `documents`, whose values are token indices."""
    document_count, rows = len(documents.lengths), documents.list_row_indices()
    words, stems, prefixes = token_columns[documents.values].T
    is_same_document = rows[1:] == rows[:-1]
    bigrams = (stems[:-1] * BIGRAM_HASH_MULTIPLIER + stems[1:])[is_same_document] % FEATURE_COUNT
    ngrams = token_ngrams.select_rows(documents.values)
    return normalize_rows(
        _compute_term_frequencies(rows, words, document_count)
        + _compute_term_frequencies(rows, stems, document_count)
        + _compute_term_frequencies(rows, prefixes, document_count)
        + BIGRAM_WEIGHT * _compute_term_frequencies(rows[1:][is_same_document], bigrams, document_count)
        + NGRAM_WEIGHT * _compute_term_frequencies(rows.repeat(ngrams.lengths), ngrams.values, document_count)
    )


def _compute_term_frequencies(rows: Indices, columns: Indices, row_count: int) -> sparse.csr_array:
    """Return a matrix that holds 1 + log(count) for each distinct (row, column) pair."""
    flat_indices, counts = np.unique(rows * FEATURE_COUNT + columns, return_counts=True)
    frequencies = 1 + np.log(counts, dtype=np.float32)
    column_indices = (flat_indices % FEATURE_COUNT).astype(np.int32)
    row_offsets = np.searchsorted(flat_indices, np.arange(row_count + 1) * FEATURE_COUNT).astype(np.int32)
    return sparse.csr_array((frequencies, column_indices, row_offsets), shape=(row_count, FEATURE_COUNT))
