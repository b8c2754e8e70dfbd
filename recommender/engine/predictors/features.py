"""Side features of users and resources for the factor model. Each block's rows are scaled to that block's weight."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.engine.arrays import sample_rows
from recommender.engine.predictors.config import FeatureConfig
from recommender.engine.predictors.ratings import MIN_NORM, FloatArray, IndexArray
from recommender.engine.quantized_rows import iterate_blocks
from recommender.engine.scoring import Corpus
from recommender.engine.text_embeddings import to_unit_rows

type RowEncoder = Callable[[IndexArray], sparse.csr_array | FloatArray]
"""Returns one block of features for the given rows."""


@dataclass(frozen=True)
class SideFeatures:
    """A rows × features matrix that is computed on demand, because a large catalogue's would not fit in memory."""

    blocks: list[tuple[RowEncoder, float]]
    """The encoder of each block, and the L2 norm of its rows."""

    def encode_rows(self, rows: IndexArray) -> sparse.csr_array:
        batches = [
            sparse.hstack([_normalize_rows(encode(rows[batch]), norm) for encode, norm in self.blocks], format="csr")
            for batch in iterate_blocks(len(rows))
        ]
        return sparse.vstack(batches, format="csr")


def build_user_features(interactions: sparse.csr_array, config: FeatureConfig) -> SideFeatures:
    """Return users × resources: which resources each user rated or saved, regardless of the rating."""
    return SideFeatures([(interactions.__getitem__, config.history_weight)])


def build_resource_features(corpus: Corpus, interactions: sparse.csr_array, config: FeatureConfig) -> SideFeatures:
    """Return resources × features: a block for the interacting users, and one for each attribute that `corpus` has."""
    blocks: list[tuple[RowEncoder, float]] = [(interactions.T.tocsr().__getitem__, config.audience_weight)]
    if corpus.authors is not None:
        blocks.append((_fit_author_encoder(corpus.authors), config.author_weight))
    if corpus.term_counts is not None:
        blocks.append((_fit_term_encoder(corpus.term_counts, config.terms_per_resource), config.term_weight))
    if corpus.text_embeddings is not None:
        encoder = _fit_embedding_encoder(corpus.text_embeddings, config.text_component_count)
        blocks.append((encoder, config.text_embedding_weight))
    if corpus.disciplines is not None:
        blocks.append((corpus.disciplines.__getitem__, config.discipline_weight))
    if corpus.years is not None:
        periods = np.searchsorted(np.sort(corpus.years), corpus.years) * config.period_count // corpus.item_count
        blocks.append((lambda rows: np.eye(config.period_count)[periods[rows]], config.period_weight))
    return SideFeatures(blocks)


def _normalize_rows(rows: sparse.csr_array | FloatArray, target_norm: float) -> sparse.csr_array:
    matrix = sparse.csr_array(rows, dtype=np.float32, copy=True)
    norms = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data *= np.repeat(target_norm / np.maximum(norms, MIN_NORM), np.diff(matrix.indptr))
    return matrix


def _find_shared_columns(counts: sparse.csr_array) -> tuple[IndexArray, IndexArray]:
    """Return the columns that occur in at least two rows, and their row counts. Only those relate resources."""
    row_counts = np.zeros(counts.shape[1], np.intp)
    for batch in iterate_blocks(counts.shape[0]):
        row_counts += np.bincount(counts[batch].indices, minlength=counts.shape[1])
    columns = np.flatnonzero(row_counts > 1)
    return columns, row_counts[columns]


def _fit_author_encoder(authors: sparse.csr_array) -> RowEncoder:
    columns, _ = _find_shared_columns(authors)
    return lambda rows: authors[rows][:, columns]


def _fit_term_encoder(term_counts: sparse.csr_array, terms_per_row: int) -> RowEncoder:
    """Return an encoder of the `terms_per_row` highest TF-IDF weights of each row."""
    columns, row_counts = _find_shared_columns(term_counts)
    idf = np.log(term_counts.shape[0] / row_counts)

    def encode_rows(rows: IndexArray) -> sparse.csr_array:
        counts = term_counts[rows][:, columns]
        entries = counts.tocoo()
        tf_idf, rank_in_row = entries.data * idf[entries.col], np.arange(entries.nnz) - counts.indptr[entries.row]
        selected = np.lexsort((-tf_idf, entries.row))[rank_in_row < terms_per_row]
        return sparse.csr_array((tf_idf[selected], (entries.row[selected], entries.col[selected])), shape=counts.shape)

    return encode_rows


def _fit_embedding_encoder(embeddings: FloatArray, component_count: int) -> RowEncoder:
    """Return an encoder of the PCA projection. All-zero rows are missing embeddings and stay zero."""
    has_embedding = embeddings.any(axis=1, keepdims=True)
    sample = to_unit_rows(embeddings[sample_rows(np.flatnonzero(has_embedding))])
    mean = sample.sum(axis=0) / max(len(sample), 1)
    components = np.linalg.eigh((sample - mean).T @ (sample - mean))[1][:, -component_count:]
    return lambda rows: (to_unit_rows(embeddings[rows]) - mean) @ components * has_embedding[rows]
