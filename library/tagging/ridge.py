"""Ridge regression from TF-IDF features and text vectors to the 25 disciplines."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from library.arrays import Matrix
from library.tagging.features import FEATURE_COUNT, normalize_rows

MAX_VOCABULARY_SIZE = 200_000
VECTOR_SCALE = 0.55
"""The length of a text vector beside the unit TF-IDF row."""
EPSILON = 1e-20


@dataclass(frozen=True)
class SolverConfig:
    regularization: float
    iteration_count: int


WORDS_SOLVER = SolverConfig(regularization=1.0, iteration_count=10)
JOINT_SOLVER = SolverConfig(regularization=0.5, iteration_count=20)
"""For words and text vectors together, which converge more slowly."""


class RidgeModel(NamedTuple):
    columns: NDArray[np.int32]
    """The vocabulary: the feature columns with the highest document frequency, ascending."""
    idf: Matrix
    weights: Matrix
    vector_mean: Matrix
    vector_weights: Matrix

    @classmethod
    def fit(cls, features: sparse.csr_array, targets: Matrix, vectors: Matrix) -> RidgeModel:
        """Fit `targets` from `features` and `vectors`, which has a zero row for a record without a text vector."""
        document_frequency = np.bincount(features.indices, minlength=FEATURE_COUNT)
        used_columns = np.flatnonzero(document_frequency)
        frequency_order = np.argsort(-document_frequency[used_columns], kind="stable")
        columns = np.sort(used_columns[frequency_order[:MAX_VOCABULARY_SIZE]]).astype(np.int32)
        idf = 1 + np.log((1 + len(targets)) / (1 + document_frequency[columns]), dtype=np.float32)
        vector_mean = vectors.sum(axis=0) / max(int(vectors.any(axis=1).sum()), 1)
        tfidf, centred = _apply_idf(features, columns, idf), _centre_vectors(vectors, vector_mean)
        dual = _solve_dual(tfidf, centred, targets, JOINT_SOLVER if vectors.any() else WORDS_SOLVER)
        return cls(columns, idf, tfidf.T @ dual, vector_mean, centred.T @ dual)

    def predict(self, features: sparse.csr_array, vectors: Matrix) -> Matrix:
        """Return a score for each record and each discipline."""
        word_scores = _apply_idf(features, self.columns, self.idf) @ self.weights
        return word_scores + _centre_vectors(vectors, self.vector_mean) @ self.vector_weights


def _centre_vectors(vectors: Matrix, mean: Matrix) -> Matrix:
    return VECTOR_SCALE * (vectors - mean) * vectors.any(axis=1, keepdims=True)


def _apply_idf(features: sparse.csr_array, columns: NDArray[np.int32], idf: Matrix) -> sparse.csr_array:
    """Return the `columns` of `features`, weighted by `idf`, with unit rows."""
    tfidf = features[:, columns]
    tfidf.data *= idf[tfidf.indices]
    return normalize_rows(tfidf)


def _solve_dual(features: sparse.csr_array, vectors: Matrix, targets: Matrix, config: SolverConfig) -> Matrix:
    """Solve (XXᵀ + λI) A = Y by conjugate gradients, where X is `features` beside `vectors`, and Y is `targets`."""
    # With a row for each feature, both products access only the small dense operand at random. It fits in the cache.
    by_feature = features.T.tocsr()
    dual, residual, direction = np.zeros_like(targets), targets, targets
    for _ in range(config.iteration_count):
        product = by_feature.T @ (by_feature @ direction) + vectors @ (vectors.T @ direction)
        product += config.regularization * direction
        squared_norm = np.square(residual).sum(axis=0) + EPSILON
        step_size = squared_norm / ((direction * product).sum(axis=0) + EPSILON)
        dual, residual = dual + step_size * direction, residual - step_size * product
        direction = residual + np.square(residual).sum(axis=0) / squared_norm * direction
    return dual
