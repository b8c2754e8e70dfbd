"""A matrix that stores equal rows once, so that a function of every row costs what the distinct rows do."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recommender.engine.arrays import replace_rows
from recommender.engine.quantized_rows import RowIndex
from recommender.engine.scoring import Array


@dataclass(frozen=True)
class SharedRows:
    table: Array
    indices: Array
    """The row of `table` that holds each row of the matrix."""

    @classmethod
    def from_matrix(cls, matrix: Array) -> SharedRows:
        """Index the two-dimensional `matrix`. Its rows are compared as bytes, which is far faster than by `axis`."""
        matrix = np.ascontiguousarray(matrix)
        keys = matrix.view(f"S{matrix.shape[1] * matrix.itemsize}").ravel()
        _, first_rows, indices = np.unique(keys, return_index=True, return_inverse=True)
        return cls(matrix[first_rows], indices)

    def __getitem__(self, rows: RowIndex) -> Array:
        values: Array = self.table.take(self.indices[rows], axis=0)
        return values

    def transform_rows(self, function: Callable[[Array], Array]) -> SharedRows:
        """Return the result of `function`, which maps each row of a matrix to a row or to a scalar."""
        return SharedRows(function(self.table), self.indices)

    def compute_values(self, function: Callable[[Array], Array]) -> Array:
        """Return the result of `transform_rows` as an array."""
        return self.transform_rows(function)[:]

    def replace_rows(self, rows: Array, new: SharedRows) -> SharedRows:
        """See `arrays.replace_rows`."""
        indices = replace_rows(self.indices, rows, new.indices + len(self.table))
        return SharedRows(np.concatenate([self.table, new.table]), indices)
