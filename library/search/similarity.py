"""Similarity in meaning: cosines of text vectors, after subtraction of the catalogue's mean vector."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from library.arrays import Ids, Indices, Matrix, find_indices
from library.embeddings.matrix import QuantizedMatrix, load_matrix
from library.embeddings.text_model import encode_texts, load_encoder

MAX_SAMPLE_SIZE = 20_000
PRIOR_COUNT = 50
"""The mean is shrunk as if by this many zero vectors, as that of a few resources is their subject and no bias."""
PSEUDOWORD_COUNT = 24
CHANCE_QUANTILE = 0.9
MAX_SCANNED_COUNT = 50_000
CANDIDATE_COUNT = 5000

type Vector = NDArray[np.float32]

_calibrations: dict[str, Calibration] = {}
"""That of the latest base segment, by its model and mark."""


@dataclass(frozen=True)
class Calibration:
    mean: Vector
    unknown_direction: Vector
    """The unit mean of pseudowords. A text model puts all that it does not know there, such as names and rare terms."""
    chance_cosine: float
    """The cosine that a pseudoword seldom exceeds with its nearest resource. It is higher among short titles."""


@dataclass(frozen=True)
class SemanticIndex:
    matrix: QuantizedMatrix
    calibration: Calibration

    def compute_cosines(self, wordings: Sequence[str], required_ids: Ids) -> tuple[Ids, Vector]:
        """Return resource ids, and the cosine of each with the mean of `wordings`.

        Beyond MAX_SCANNED_COUNT vectors, they are only `required_ids` and the CANDIDATE_COUNT nearest by signs.
        """
        if (vectors := encode_texts(wordings)) is None or not vectors.any():
            return required_ids[:0], np.zeros(0, np.float32)
        mean, unknown_direction = self.calibration.mean, self.calibration.unknown_direction
        [query] = _prepare_queries(_normalize_rows(vectors.sum(axis=0, keepdims=True)), mean, unknown_direction)
        rows = self._select_rows(query, required_ids)
        products = self.matrix.multiply_rows(rows, np.column_stack([query, mean]))
        centred_norms = np.sqrt(1 - 2 * products[:, 1] + mean @ mean)
        return self.matrix.ids[rows], ((products[:, 0] - mean @ query) / centred_norms).astype(np.float32)

    def get_vectors(self, resource_ids: Ids) -> Matrix:
        """Return the centred unit vector of each of `resource_ids`, or a zero row for one that has none."""
        rows = find_indices(self.matrix.ids, resource_ids)
        return _normalize_rows(self.matrix[rows] - self.calibration.mean) * (rows >= 0)[:, None]

    def _select_rows(self, query: Vector, required_ids: Ids) -> Indices:
        """Return the ascending rows to compare with `query`. See `compute_cosines`."""
        if (row_count := len(self.matrix.ids)) <= MAX_SCANNED_COUNT:
            return np.arange(row_count)
        distances, count = self.matrix.count_sign_differences(query), min(CANDIDATE_COUNT, row_count)
        rows = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
        is_selected, required_rows = np.zeros(row_count, bool), find_indices(self.matrix.ids, required_ids)
        is_selected[rows[np.argsort(distances[rows], kind="stable")[:count]]] = True
        is_selected[required_rows[required_rows >= 0]] = True
        return np.flatnonzero(is_selected)


def load_semantic_index() -> SemanticIndex | None:
    """Return the index of the published text vectors, or None if there are none or the text model is unavailable."""
    if (published := load_matrix()) is None or encode_texts([]) is None:
        return None
    base = published[1].segments[0]
    if (calibration := _calibrations.get(key := f"{base['model']} {base['mark']}")) is None:
        _calibrations.clear()
        calibration = _calibrations[key] = _compute_calibration(QuantizedMatrix([base]))
    return SemanticIndex(published[1], calibration)


def _compute_calibration(matrix: QuantizedMatrix) -> Calibration:
    pseudowords = np.asarray(encode_texts(_generate_pseudowords()))
    sample = matrix[:: len(matrix.ids) // MAX_SAMPLE_SIZE + 1]
    mean = sample.sum(axis=0) / np.float32(len(sample) + PRIOR_COUNT)
    unknown_direction = _normalize_rows(pseudowords.sum(axis=0))
    # A monolingual model rejects most pseudowords, as it does unknown words.
    queries = _prepare_queries(pseudowords, mean, unknown_direction) * pseudowords.any(axis=1, keepdims=True)
    best_cosines = (_normalize_rows(sample - mean) @ queries.T).max(axis=0)
    return Calibration(mean, unknown_direction, float(np.quantile(best_cosines, CHANCE_QUANTILE)))


def encode_known_meaning(text: str) -> Vector | None:
    """Return the vector of `text` without the direction of unknown words, or None without the text model.

    Unlike `SemanticIndex`, this needs no catalogue vectors.
    """
    if (vectors := encode_texts([text])) is None:
        return None
    unknown_direction = _compute_unknown_direction(settings.TEXT_MODEL)
    return _prepare_queries(vectors, np.zeros_like(unknown_direction), unknown_direction)[0]


@lru_cache(maxsize=1)
def _compute_unknown_direction(model_name: str) -> Vector:
    """Return the unit mean of pseudowords in the loaded model `model_name`."""
    return _normalize_rows(load_encoder(model_name).encode(_generate_pseudowords(), is_query=True).sum(axis=0))


def _prepare_queries(vectors: Matrix, mean: Vector, unknown_direction: Vector) -> Matrix:
    """Centre `vectors` and remove `unknown_direction`. An unknown word becomes short, so its cosines are small."""
    queries = _normalize_rows(vectors - mean)
    return (queries - np.outer(queries @ unknown_direction, unknown_direction)).astype(np.float32, copy=False)


def _generate_pseudowords() -> list[str]:
    """Return the same pronounceable non-words on every call."""
    generator = random.Random(0)
    syllables = [onset + vowel + coda for onset in "bdfgklmnprstvz" for vowel in "aeiou" for coda in ("", "n", "r")]
    return ["".join(generator.choices(syllables, k=2 + index % 3)) for index in range(PSEUDOWORD_COUNT)]


def _normalize_rows(matrix: Matrix) -> Matrix:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), np.finfo(np.float32).tiny)
