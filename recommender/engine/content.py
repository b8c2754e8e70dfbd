"""The index of item metadata: terms, text embeddings, authors, disciplines, types and years."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.engine.arrays import (
    build_sparse_rows,
    normalize_l2,
    replace_rows,
    select_top_k,
)
from recommender.engine.ivf import IvfIndex
from recommender.engine.ngrams import NgramIndex
from recommender.engine.quantized_rows import QuantizedRows, RowIndex, iterate_blocks
from recommender.engine.scoring import DISCIPLINE_COUNT, HASH_BUCKET_COUNT, Array, Corpus, TopicQuery
from recommender.engine.shared_rows import SharedRows
from recommender.engine.sparse_vector import SparseVector
from recommender.engine.text_embeddings import (
    build_embeddings,
    impute_embeddings,
    infer_embeddings,
    whiten_embeddings,
)

ROW_SORT_STRIDE = 1000.0
"""Exceeds every TF-IDF weight, so that `row * ROW_SORT_STRIDE - weight` sorts by row first."""


@dataclass(frozen=True)
class ContentConfig:
    max_terms_per_item: int = 40
    idf_smoothing: float = 0.5
    newest_year_percentile: int = 99
    """Years from this percentile on have recency 1."""
    recency_decay_years: int = 8
    topic_neighbour_count: int = 10
    """Number of best term matches whose embeddings are averaged for a topic that has no embedding."""
    topic_embedding_weight: float = 0.6
    topic_ngram_weight: float = 1.6
    feedback_shortlist_size: int = 100
    feedback_item_count: int = 5
    feedback_weight: float = 1.0


CONTENT = ContentConfig()


class EncodedTopics(NamedTuple):
    embeddings: Array
    terms: csr_array
    """The TF-IDF rows that the topics would have as items."""
    ngram_matches: dict[int, SparseVector]
    """The result of `ContentIndex.match_ngrams` for each typed topic, by row."""


@dataclass(frozen=True)
class ContentIndex:
    embeddings: QuantizedRows
    """Unit text embeddings."""
    ivf: IvfIndex
    whitening_mean: Array
    whitening_projection: Array
    document_frequencies: Array
    idf: Array
    item_terms: csr_array
    """Items × terms: TF-IDF weights, with rows of unit length."""
    term_items: csr_array
    ngrams: NgramIndex
    ngram_norms: Array
    """The length of each item's n-gram vector."""
    item_authors: csr_array
    author_items: csr_array
    discipline_levels: SharedRows
    types: Array
    years: Array
    recency: Array
    title_hashes: Array
    source_hashes: Array
    source_weights: Array
    """The IDF of each item's journal or publisher, scaled to [0, 1], or 0 if it has none."""

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> ContentIndex:
        term_counts = _get_sparse_matrix(corpus.term_counts, corpus.item_count)
        frequencies = np.bincount(term_counts.indices, minlength=HASH_BUCKET_COUNT).astype(np.int32)
        idf = _compute_idf(frequencies, corpus.item_count)
        fields = _derive_fields(**_build_item_fields(corpus, idf))
        levels = _index_discipline_levels(corpus)
        embeddings, mean, projection = build_embeddings(
            corpus.text_embeddings, fields["item_terms"], fields["term_items"], levels
        )
        term_ngrams = _get_sparse_matrix(corpus.term_ngrams, HASH_BUCKET_COUNT)
        ngrams = NgramIndex.from_counts(term_ngrams, frequencies, corpus.item_count)
        ivf = IvfIndex.from_embeddings(embeddings)
        return cls(
            embeddings, ivf, mean, projection, frequencies, idf, ngrams=ngrams, discipline_levels=levels, **fields
        )

    def update_items(self, items: Array, corpus: Corpus) -> ContentIndex:
        """Return a copy in which `items`, which may be new, have the metadata of the items of `corpus`.

        The whitening, the partitions and the other items' embeddings and term weights are unchanged.
        """
        new_counts = _get_sparse_matrix(corpus.term_counts, len(items))[items >= len(self.embeddings)]
        frequencies = self.document_frequencies + np.bincount(new_counts.indices, minlength=HASH_BUCKET_COUNT)
        idf = _compute_idf(frequencies, len(self.embeddings) + new_counts.shape[0])
        rows = _build_item_fields(corpus, idf)
        embeddings = self._embed_items(corpus.text_embeddings, rows["item_terms"])
        return replace(
            self,
            embeddings=self.embeddings.replace_rows(items, embeddings),
            ivf=self.ivf.update_items(items, embeddings),
            document_frequencies=frequencies.astype(np.int32),
            idf=idf,
            ngrams=self.ngrams.add_terms(_get_sparse_matrix(corpus.term_ngrams, HASH_BUCKET_COUNT)),
            discipline_levels=self.discipline_levels.replace_rows(items, _index_discipline_levels(corpus)),
            **_derive_fields(**{name: replace_rows(getattr(self, name), items, rows[name]) for name in rows}),
        )

    @property
    def uses_text_model(self) -> bool:
        """Whether the embeddings come from the text model, as opposed to latent semantic analysis."""
        return len(self.whitening_mean) > 0

    @cached_property
    def discipline_vectors(self) -> SharedRows:
        """`discipline_levels` with rows of unit length."""
        return self.discipline_levels.transform_rows(lambda levels: normalize_l2(levels.astype(np.float32)))

    @cached_property
    def leading_disciplines(self) -> SharedRows:
        """The index of each item's highest-level discipline, or -1."""
        return self.discipline_levels.transform_rows(lambda levels: np.where(levels.any(1), levels.argmax(1), -1))

    def mask_disciplines(self, disciplines: list[int], min_level: int) -> Array:
        """Return a mask of the items that have at least `min_level` in any of `disciplines`."""
        return self.discipline_levels.compute_values(lambda levels: (levels[:, disciplines] >= min_level).any(axis=1))

    def get_embeddings(self, items: RowIndex = slice(None)) -> Array:
        return self.embeddings[items]

    def encode_topics(self, topics: Sequence[TopicQuery]) -> EncodedTopics:
        term_counts = build_sparse_rows((topic.term_counts for topic in topics), HASH_BUCKET_COUNT)
        terms = _compute_tf_idf(term_counts, self.idf)
        ngram_matches = {row: self.match_ngrams(topic) for row, topic in enumerate(topics) if topic.typed}
        embeddings = np.zeros((len(topics), self.embeddings.shape[1]), np.float32)
        for row, topic in enumerate(topics):
            shortlist = ngram_matches[row].select_top_entries(CONTENT.feedback_shortlist_size) if topic.typed else None
            if topic.embedding is None or len(topic.embedding) != len(self.whitening_mean):
                embeddings[row] = self._borrow_embedding(SparseVector.from_row(terms, row), shortlist)
                continue
            embeddings[row] = normalize_l2((topic.embedding - self.whitening_mean) @ self.whitening_projection)
            if shortlist is not None:
                embeddings[row] += self._compute_feedback_embedding(embeddings[row], shortlist)
        return EncodedTopics(normalize_l2(embeddings), terms, ngram_matches)

    def match_ngrams(self, topic: TopicQuery) -> SparseVector:
        """Return the items' similarity to `topic` in character n-grams, at most the cosine with its best variant."""
        items, scores = self.ngrams.match_text(topic.ngram_variants, self.term_items)
        return SparseVector(items, scores / self.ngram_norms[items])

    def match_topic(self, topic: TopicQuery) -> Array:
        """Return every item's similarity to `topic`, in [0, 1], from embeddings and n-grams."""
        embeddings, _, ngram_matches = self.encode_topics([replace(topic, typed=True)])
        cosines = self.embeddings.multiply_vector(embeddings[0])
        return combine_topic_cosines(cosines, ngram_matches[0].to_dense(len(cosines)))

    def _embed_items(self, model_embeddings: Array | None, item_terms: csr_array) -> QuantizedRows:
        """Return the embeddings of items outside the index, inferred from `item_terms` where the model gives none."""
        if model_embeddings is None or not self.uses_text_model:
            return infer_embeddings(item_terms, self.term_items, self.embeddings)
        embeddings = whiten_embeddings(model_embeddings, self.whitening_mean, self.whitening_projection)
        return impute_embeddings(embeddings, item_terms, self.term_items, self.embeddings)

    def _borrow_embedding(self, terms: SparseVector, ngram_matches: SparseVector | None) -> Array:
        """Return a weighted sum of the embeddings of a topic's best matches by its `terms` and `ngram_matches`."""
        matches = terms.multiply_matrix(self.term_items)
        if ngram_matches is not None:
            matches = SparseVector.from_sum((1, matches), (1, ngram_matches))
        items, scores = matches.select_top_entries(CONTENT.topic_neighbour_count)
        return scores**2 @ self.get_embeddings(items)

    def _compute_feedback_embedding(self, embedding: Array, ngram_matches: SparseVector) -> Array:
        """Return a fraction of the mean embedding of a topic's best `ngram_matches`: pseudo-relevance feedback.

        A few typed words embed poorly, and the records that contain them say what they mean in this catalogue.
        """
        items, ngram_cosines = ngram_matches
        item_embeddings = self.get_embeddings(items)
        matches = combine_topic_cosines(item_embeddings @ embedding, ngram_cosines)
        best = select_top_k(matches, CONTENT.feedback_item_count)
        return CONTENT.feedback_weight * matches[best] @ item_embeddings[best] / CONTENT.feedback_item_count


def combine_topic_cosines(text_cosines: Array, ngram_cosines: Array) -> Array:
    """Return one similarity in [0, 1], which saturates smoothly so that the best matches stay ordered."""
    scores = CONTENT.topic_embedding_weight * text_cosines + CONTENT.topic_ngram_weight * ngram_cosines
    return np.tanh(np.maximum(scores, 0))


def _get_sparse_matrix(matrix: csr_array | None, row_count: int) -> csr_array:
    return csr_array((row_count, HASH_BUCKET_COUNT), dtype=np.float32) if matrix is None else matrix


def _index_discipline_levels(corpus: Corpus) -> SharedRows:
    levels = np.zeros((corpus.item_count, DISCIPLINE_COUNT)) if corpus.disciplines is None else corpus.disciplines
    return SharedRows.from_matrix(levels.astype(np.uint8))


def _build_item_fields(corpus: Corpus, idf: Array) -> dict[str, Any]:
    """Return the plain matrices of `ContentIndex` in which each row depends only on its item."""
    count, zeros = corpus.item_count, np.zeros(corpus.item_count, np.int16)
    term_counts = _get_sparse_matrix(corpus.term_counts, count)
    term_blocks = [_compute_tf_idf(term_counts[block], idf) for block in iterate_blocks(max(count, 1))]
    return {
        "item_terms": vstack(term_blocks, format="csr"),
        "item_authors": _get_sparse_matrix(corpus.authors, count),
        "types": zeros if corpus.types is None else corpus.types,
        "years": zeros if corpus.years is None else corpus.years,
        "title_hashes": np.arange(count) if corpus.title_hashes is None else corpus.title_hashes,
        "source_hashes": zeros if corpus.source_hashes is None else corpus.source_hashes,
    }


def _derive_fields(**fields: Any) -> dict[str, Any]:
    """Return `fields`, a result of `_build_item_fields` for all items, with the fields that follow from it."""
    years, source_hashes = fields["years"], fields["source_hashes"]
    newest_year = np.percentile(years[years > 0], CONTENT.newest_year_percentile) if years.any() else 0
    recency = (years > 0) * np.exp(np.minimum(years - newest_year, 0) / CONTENT.recency_decay_years)
    _, source_indices, source_sizes = np.unique(source_hashes, return_inverse=True, return_counts=True)
    source_weights = (source_hashes != 0) * (1 - np.log(source_sizes[source_indices]) / np.log(len(years) + 2))
    return fields | {
        "term_items": fields["item_terms"].T.tocsr(),
        "ngram_norms": np.sqrt(np.maximum(fields["item_terms"].sum(axis=1), 1)).astype(np.float32),
        "author_items": fields["item_authors"].T.tocsr(),
        "recency": recency.astype(np.float32),
        "source_weights": source_weights.astype(np.float32),
    }


def _compute_idf(document_frequencies: Array, item_count: int) -> Array:
    return np.log((item_count + 1) / (document_frequencies + CONTENT.idf_smoothing)).astype(np.float32)


def _compute_tf_idf(term_counts: csr_array, idf: Array) -> csr_array:
    """Return each row's highest TF-IDF weights (Yera et al. 2022, Eq. 1), scaled to unit length."""
    rows = np.repeat(np.arange(term_counts.shape[0], dtype=np.int32), np.diff(term_counts.indptr))
    weights = np.log1p(term_counts.data) * idf[term_counts.indices]
    order = np.argsort(rows * ROW_SORT_STRIDE - weights, kind="stable")
    top_entries = order[np.arange(len(rows)) - term_counts.indptr[rows] < CONTENT.max_terms_per_item]
    rows, weights = rows[top_entries], weights[top_entries]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csr_array((weights, (rows, term_counts.indices[top_entries])), shape=term_counts.shape)
