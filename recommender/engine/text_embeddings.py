"""The items' text embeddings: the text model's, whitened, or else from latent semantic analysis (LSA)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import compact_columns, fit_whitening, mask_nonzero_rows, normalize_l2, sample_rows
from recommender.engine.quantized_rows import QuantizedRows, iterate_blocks
from recommender.engine.scoring import DISCIPLINE_COUNT, Array
from recommender.engine.shared_rows import SharedRows


@dataclass(frozen=True)
class TextEmbeddingConfig:
    dimensions: int = 192
    lsa_discipline_weight: float = 0.6
    """Weight of the discipline vector in an embedding that is derived from terms alone."""


TEXT_EMBEDDING = TextEmbeddingConfig()


def to_unit_rows(model_embeddings: Array) -> Array:
    """Return rows of `Corpus.text_embeddings` as float32 unit vectors."""
    return normalize_l2(model_embeddings.astype(np.float32))


def build_embeddings(
    model_embeddings: Array | None, item_terms: csr_array, term_items: csr_array, discipline_levels: SharedRows
) -> tuple[QuantizedRows, Array, Array]:
    """Return whitened text embeddings, with the whitening's mean and projection.

    An item that `model_embeddings` lacks gets the mean embedding of the items that share its terms. If at least half
    are lacking, all embeddings come from LSA, and the mean and projection are empty.
    """
    is_encoded = np.zeros(0, bool) if model_embeddings is None else model_embeddings.any(axis=1)
    if model_embeddings is None or 2 * is_encoded.sum() <= len(is_encoded):
        embeddings = _build_lsa_embeddings(item_terms, term_items, discipline_levels)
        return embeddings, np.zeros(0, np.float32), np.zeros((0, TEXT_EMBEDDING.dimensions), np.float32)
    sample = to_unit_rows(model_embeddings[sample_rows(np.flatnonzero(is_encoded))])
    mean, projection = fit_whitening(sample, TEXT_EMBEDDING.dimensions)
    embeddings = whiten_embeddings(model_embeddings, mean, projection)
    return impute_embeddings(embeddings, item_terms, term_items, embeddings), mean, projection


def impute_embeddings(
    embeddings: QuantizedRows, item_terms: csr_array, term_items: csr_array, indexed_embeddings: QuantizedRows
) -> QuantizedRows:
    """Return `embeddings` with each zero row inferred from its `item_terms`. See `infer_embeddings`."""
    if not len(rows := np.flatnonzero(embeddings.scales == 0)):
        return embeddings
    return embeddings.replace_rows(rows, infer_embeddings(item_terms[rows], term_items, indexed_embeddings))


def whiten_embeddings(model_embeddings: Array, mean: Array, projection: Array) -> QuantizedRows:
    """Return the whitened unit rows of `model_embeddings`. A zero row stays zero."""

    def whiten_block(block: slice) -> Array:
        rows = to_unit_rows(model_embeddings[block])
        return normalize_l2((rows - mean) @ projection) * mask_nonzero_rows(rows)

    return QuantizedRows.from_function((len(model_embeddings), projection.shape[1]), whiten_block)


def infer_embeddings(item_terms: csr_array, term_items: csr_array, embeddings: QuantizedRows) -> QuantizedRows:
    """Return a unit row for each row of `item_terms`, from the mean of `embeddings` over each term's items."""
    terms, item_terms = compact_columns(item_terms)
    term_embeddings = QuantizedRows.from_function(
        (len(terms), embeddings.shape[1]), lambda block: normalize_l2(embeddings.sum_rows(term_items[terms[block]]))
    )
    return QuantizedRows.from_function(
        (item_terms.shape[0], embeddings.shape[1]),
        lambda block: normalize_l2(term_embeddings.sum_rows(item_terms[block])),
    )


def _build_lsa_embeddings(item_terms: csr_array, term_items: csr_array, discipline_levels: SharedRows) -> QuantizedRows:
    """Approximate LSA by a random projection of `item_terms` and one power iteration.

    The approximation is noisy, so the normalized `discipline_levels` are added to it.
    """
    embeddings = infer_embeddings(item_terms, term_items, _project_randomly(item_terms))
    half_mean = sum(embeddings[block].sum(axis=0) for block in iterate_blocks(len(embeddings))) / (
        2 * len(embeddings) + 1
    )

    def add_disciplines(block: slice) -> Array:
        rows = embeddings[block]
        rows = normalize_l2(rows - half_mean) * mask_nonzero_rows(rows)
        discipline_vectors = normalize_l2(discipline_levels[block].astype(np.float32))
        rows[:, :DISCIPLINE_COUNT] += TEXT_EMBEDDING.lsa_discipline_weight * discipline_vectors
        return normalize_l2(rows)

    return QuantizedRows.from_function(embeddings.shape, add_disciplines)


def _project_randomly(item_terms: csr_array) -> QuantizedRows:
    rng, dimensions = np.random.default_rng(0), TEXT_EMBEDDING.dimensions
    terms, item_terms = compact_columns(item_terms)
    projection = QuantizedRows.from_function(
        (len(terms), dimensions), lambda block: rng.standard_normal((len(terms[block]), dimensions), np.float32)
    )
    return QuantizedRows.from_function(
        (item_terms.shape[0], dimensions), lambda block: projection.sum_rows(item_terms[block])
    )
