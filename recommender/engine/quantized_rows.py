"""A matrix of embeddings in a quarter of the memory, which is built and read in blocks of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from library.embeddings.quantization import INT8_MAX, quantize_vectors
from recommender.engine.arrays import EPSILON, compact_columns, compute_norms, replace_rows
from recommender.engine.scoring import Array

BLOCK_ROW_COUNT = 20_000

type RowIndex = Array | list[int] | int | slice


def iterate_blocks(row_count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROW_COUNT) for start in range(0, row_count, BLOCK_ROW_COUNT))


@dataclass(frozen=True)
class QuantizedRows:
    """Rows of int8, each with a scale that restores its norm. Cosines are accurate to about 0.002."""

    values: Array
    scales: Array

    @classmethod
    def from_function(cls, shape: tuple[int, int], compute_rows: Callable[[slice], Array]) -> QuantizedRows:
        """Quantize the result of `compute_rows` for each block, so that the float matrix never exists as a whole."""
        values, scales = np.empty(shape, np.int8), np.empty(shape[0], np.float32)
        for block in iterate_blocks(shape[0]):
            rows = compute_rows(block)
            values[block] = quantize_vectors(
                rows * (INT8_MAX / np.abs(rows).max(axis=1, keepdims=True, initial=EPSILON)), 1
            )
            scales[block] = compute_norms(rows) / np.maximum(compute_norms(values[block].astype(np.float32)), 1)
        return cls(values, scales)

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, rows: RowIndex) -> Array:
        """Return `rows` as float32."""
        values = (self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0)).astype(np.float32)
        values *= self.scales[rows, None]
        return values

    def multiply_vector(self, vector: Array, rows: Array | slice = slice(None)) -> Array:
        """Return the dot product of each of `rows` with `vector`."""
        return np.einsum("ij,j->i", self.values[rows], vector) * self.scales[rows]

    def sum_rows(self, weights: csr_array) -> Array:
        """Return `weights @ self` as float32."""
        rows, weights = compact_columns(weights)
        total = np.zeros((weights.shape[0], self.shape[1]), np.float32)
        for block in iterate_blocks(len(rows)):
            total += weights[:, block] @ self[rows[block]]
        return total

    def replace_rows(self, rows: Array, new: QuantizedRows) -> QuantizedRows:
        """See `arrays.replace_rows`."""
        return QuantizedRows(replace_rows(self.values, rows, new.values), replace_rows(self.scales, rows, new.scales))
