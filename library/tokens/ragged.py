"""Rows of different lengths in one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import DTypeLike

from library.arrays import Indices


@dataclass(frozen=True)
class RaggedArray:
    """Row `i` is `values[offsets[i] : offsets[i + 1]]`."""

    values: Indices
    offsets: Indices

    @classmethod
    def from_lengths(cls, values: Indices, lengths: Indices) -> RaggedArray:
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[int]], dtype: DTypeLike) -> RaggedArray:
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), dtype), np.fromiter(map(len, rows), np.int64))

    @classmethod
    def from_strings(cls, strings: Iterable[str]) -> RaggedArray:
        rows = [string.encode() for string in strings]
        return cls.from_lengths(np.frombuffer(b"".join(rows), np.uint8), np.fromiter(map(len, rows), np.int64))

    @classmethod
    def concatenate(cls, arrays: Sequence[RaggedArray]) -> RaggedArray:
        values = np.concatenate([array.values for array in arrays])
        return cls.from_lengths(values, np.concatenate([array.lengths for array in arrays]))

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    def select_rows(self, rows: Indices) -> RaggedArray:
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        shifts = (starts + lengths - lengths.cumsum()).repeat(lengths)
        return RaggedArray.from_lengths(self.values[shifts + np.arange(len(shifts))], lengths)

    def list_row_indices(self) -> Indices:
        """Return the row of each of `values`."""
        return np.arange(len(self.offsets) - 1).repeat(self.lengths)

    def decode_strings(self) -> list[str]:
        """Invert `from_strings`."""
        utf8, offsets = self.values.tobytes(), self.offsets.tolist()
        return [utf8[start:end].decode() for start, end in pairwise(offsets)]
