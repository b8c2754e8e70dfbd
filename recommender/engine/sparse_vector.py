"""A sparse vector, whose operations cost what its entries do and not what the catalogue does."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recommender.engine.arrays import flag_run_starts, gather_rows, select_rows_within_budget, select_top_k
from recommender.engine.scoring import Array

ENTRY_DTYPE = np.dtype([("value", "<f4"), ("index", "<u4")])


def sort_entries(indices: Array, values: Array) -> tuple[Array, Array, Array]:
    """Return the distinct `indices`, the float32 `values` grouped by index, and the offset of each group.

    Non-negative values ascend within a group. Each pair is packed into one integer, which sorts faster than `argsort`.
    """
    entries = np.empty(len(indices), ENTRY_DTYPE)
    entries["index"], entries["value"] = indices, values
    entries.view("<u8").sort()
    indices = entries["index"].astype(np.intp)
    starts = np.flatnonzero(flag_run_starts(indices))
    return indices.take(starts), entries["value"].copy(), starts


class SparseVector(NamedTuple):
    indices: Array
    """Ascending and distinct."""
    values: Array

    @classmethod
    def from_entries(cls, indices: Array, values: Array) -> SparseVector:
        """Sum the `values` of equal `indices`."""
        indices, values, starts = sort_entries(indices, values)
        return cls(indices, np.add.reduceat(values, starts))

    @classmethod
    def from_row(cls, matrix: csr_array, row: int) -> SparseVector:
        entries = slice(*matrix.indptr[row : row + 2])
        return cls.from_entries(matrix.indices[entries], matrix.data[entries])

    @classmethod
    def from_sum(cls, *weighted_vectors: tuple[float, SparseVector]) -> SparseVector:
        indices = np.concatenate([vector.indices for _, vector in weighted_vectors])
        return cls.from_entries(
            indices, np.concatenate([weight * vector.values for weight, vector in weighted_vectors])
        )

    def multiply_matrix(self, matrix: csr_array) -> SparseVector:
        """Return `self @ matrix`, from the rows that `select_within_budget` selects."""
        selected = select_rows_within_budget(matrix, self.indices, self.values)
        rows, columns, values = gather_rows(matrix, self.indices[selected])
        return SparseVector.from_entries(columns, values * self.values[selected].take(rows))

    def get_values(self, indices: Array) -> Array:
        """Return the value at each of `indices`, which is 0 where there is no entry."""
        if not len(self.indices):
            return np.zeros(len(indices), np.float32)
        positions = self.indices.searchsorted(indices)
        return self.values.take(positions, mode="clip") * (self.indices.take(positions, mode="clip") == indices)

    def to_dense(self, length: int) -> Array:
        dense = np.zeros(length, np.float32)
        dense[self.indices] = self.values
        return dense

    def select_top_entries(self, count: int, allowed: Array | None = None) -> SparseVector:
        """Return the `count` largest entries among those whose index is true in the mask `allowed`."""
        if allowed is None:
            positions = np.sort(select_top_k(self.values, count))
        else:
            positions = np.flatnonzero(allowed.take(self.indices))
            positions = np.sort(positions[select_top_k(self.values[positions], count)])
        return SparseVector(self.indices[positions], self.values[positions])
