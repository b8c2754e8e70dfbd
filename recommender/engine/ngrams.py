"""Fuzzy term matching by character n-grams.

N-grams are indexed per term, not per item, so the index grows with the vocabulary and not with the catalogue.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import (
    EPSILON,
    flag_run_starts,
    gather_rows,
    normalize_l2,
    select_top_k,
    select_within_budget,
)
from recommender.engine.scoring import Array
from recommender.engine.sparse_vector import SparseVector


@dataclass(frozen=True)
class NgramConfig:
    max_text_ngrams: int = 100
    max_expansion_ngrams: int = 200
    max_similar_terms: int = 200
    idf_smoothing: float = 0.5
    coverage_exponent: float = 0.25


NGRAMS = NgramConfig()


@dataclass(frozen=True)
class NgramIndex:
    idf: Array
    term_ngrams: csr_array
    """Terms × n-grams: TF-IDF weights, with rows of unit length."""
    ngram_terms: csr_array

    @classmethod
    def from_counts(cls, term_ngrams: csr_array, document_frequencies: Array, item_count: int) -> NgramIndex:
        """Index the n-gram counts `term_ngrams`, given the number of items that contain each term."""
        frequencies = np.minimum(term_ngrams.T @ document_frequencies, item_count)
        idf = np.log((item_count + 1) / (frequencies + NGRAMS.idf_smoothing)).astype(np.float32)
        weighted = _weight_ngrams(term_ngrams, idf)
        return cls(idf, weighted, weighted.T.tocsr())

    def add_terms(self, term_ngrams: csr_array) -> NgramIndex:
        """Return a copy that also has the terms of the n-gram counts `term_ngrams` that are not indexed yet."""
        is_new = np.diff(self.term_ngrams.indptr) == 0
        weighted = self.term_ngrams + _weight_ngrams(term_ngrams, self.idf).multiply(is_new[:, None]).tocsr()
        return NgramIndex(self.idf, weighted, weighted.T.tocsr())

    def expand_terms(self, terms: SparseVector) -> SparseVector:
        """Return the terms that are spelled most like the weighted `terms`, and their weights."""
        ngrams = terms.multiply_matrix(self.term_ngrams).select_top_entries(NGRAMS.max_expansion_ngrams)
        return ngrams.multiply_matrix(self.ngram_terms).select_top_entries(NGRAMS.max_similar_terms)

    def match_text(self, variants: Sequence[Mapping[int, int]], term_items: csr_array) -> SparseVector:
        """Return the items' highest dot products with the unit vectors of the n-gram counts `variants` of a text.

        An item's weight for an n-gram is the square root of a sum over its terms, so that matching more of the text
        counts more than matching one part repeatedly. Its vector's squared length is the sum of its term weights.
        Each product is discounted by the part of the text that the item lacks, as a short title with one of its words
        would otherwise outrank a long one with all of them.
        """
        ngrams, weights = self._select_ngrams(variants, term_items)
        ngram_rows, terms, ngram_weights = gather_rows(self.ngram_terms, ngrams)
        term_rows, items, term_weights = gather_rows(term_items, terms)
        pair_keys = items * NGRAMS.max_text_ngrams + ngram_rows.take(term_rows)
        pairs = SparseVector.from_entries(pair_keys, np.square(ngram_weights).take(term_rows) * term_weights)
        items, ngram_rows = np.divmod(pairs.indices, NGRAMS.max_text_ngrams)
        starts = np.flatnonzero(flag_run_starts(items))
        item_ngrams = csr_array(
            (np.sqrt(pairs.values), ngram_rows, np.append(starts, len(items))), (len(starts), len(ngrams))
        )
        squares = weights**2
        coverage = item_ngrams.sign() @ (squares / np.maximum(squares.sum(axis=0), EPSILON))
        scores = (item_ngrams @ weights) * coverage**NGRAMS.coverage_exponent
        return SparseVector(items[starts], np.asfortranarray(scores).max(axis=1, initial=0))

    def _select_ngrams(self, variants: Sequence[Mapping[int, int]], term_items: csr_array) -> tuple[Array, Array]:
        """Return the n-grams of `variants` that are worth a lookup, and those n-grams × `variants`: TF-IDF weights."""
        buckets = sorted({ngram for counts in variants for ngram in counts})
        ngrams, counts = np.array(buckets, int), [[variant.get(ngram, 0) for ngram in buckets] for variant in variants]
        weights = normalize_l2(np.log1p(counts).reshape(len(variants), len(ngrams)) * self.idf[ngrams]).T
        top_rows = select_top_k(weights.max(axis=1, initial=0), NGRAMS.max_text_ngrams)
        ngrams, weights = ngrams[top_rows], weights[top_rows]
        rows, terms, _ = gather_rows(self.ngram_terms, ngrams)
        posting_counts = np.bincount(rows, term_items.indptr[terms + 1] - term_items.indptr[terms], len(ngrams))
        selected = select_within_budget(weights.max(axis=1, initial=0), posting_counts)
        return ngrams[selected], weights[selected]


def _weight_ngrams(term_ngrams: csr_array, idf: Array) -> csr_array:
    weighted = term_ngrams.astype(np.float32)
    weighted.data *= idf[weighted.indices]
    rows = weighted.tocoo().coords[0]
    weighted.data /= np.sqrt(np.bincount(rows, weighted.data**2))[rows]
    return weighted
