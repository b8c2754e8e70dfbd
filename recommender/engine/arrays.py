"""Dense and sparse array utilities."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, cast

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.engine.scoring import Array, Arrays

type SparseRows = tuple[Array, Array, Array]

EPSILON = 1e-6
"""Lower bound of a denominator."""
TOP_K_GROUP_SIZE = 16
TOP_K_MIN_GROUPS_PER_RESULT = 1.5
MAX_POSTING_COUNT = 50_000
"""The number of entries that a lookup reads from an inverted index, at most, after those of its first row."""
CSR_COMPONENTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class WhiteningConfig:
    max_sample_size: int = 20_000
    mean_pseudo_count: int = 10
    """Number of zero vectors added to the sample, which shrink the mean of a small one."""
    regularization: float = 0.1
    """Multiple of the mean eigenvalue that is added to every eigenvalue."""
    small_sample_regularization: int = 500
    """Divided by the sample size and added to `regularization`."""
    exponent: float = -0.25
    """Full whitening would be -0.5."""


WHITENING = WhiteningConfig()


def compute_norms(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def normalize_l2(vectors: Array) -> Array:
    """Scale the last axis of `vectors` to unit length, as float32. A zero vector stays zero."""
    return (vectors / np.maximum(compute_norms(vectors)[..., None], EPSILON)).astype(np.float32, copy=False)


def select_top_k(values: Array, k: int) -> Array:
    """Return the indices of the `k` largest `values`, unordered."""
    if k >= len(values):
        return np.arange(len(values))
    if not 0 < TOP_K_MIN_GROUPS_PER_RESULT * TOP_K_GROUP_SIZE * k < len(values):
        return np.argpartition(-values, k)[:k]
    # Group maxima are cheap to compute, and the k-th largest of them is a lower bound of the result.
    group_maxima = values[: len(values) // TOP_K_GROUP_SIZE * TOP_K_GROUP_SIZE].reshape(TOP_K_GROUP_SIZE, -1).max(0)
    candidates = np.flatnonzero(values >= np.partition(group_maxima, -k)[-k])
    return candidates[np.argpartition(-values[candidates], k - 1)[:k]]


def select_top_positive(values: Array, k: int, allowed: Array | bool = True) -> Array:
    """Return the indices of the `k` largest positive `values` that are `allowed`, unordered."""
    indices = np.flatnonzero((values > 0) & allowed)
    return indices[select_top_k(values[indices], k)]


def select_within_budget(weights: Array, posting_counts: Array) -> Array | slice:
    """Select the query terms with the most weight per posting, until they have MAX_POSTING_COUNT postings.

    In a large catalogue this skips the most frequent terms, which cost the most and discriminate the least.
    """
    if posting_counts.sum() <= MAX_POSTING_COUNT:
        return slice(None)
    order = np.argsort(posting_counts / np.maximum(weights, EPSILON))
    return order[: np.searchsorted(posting_counts[order].cumsum(), MAX_POSTING_COUNT) + 1]


def select_rows_within_budget(matrix: csr_array, rows: Array, weights: Array) -> Array | slice:
    """Return the result of `select_within_budget` for `rows` of `matrix`."""
    return select_within_budget(weights, matrix.indptr[rows + 1] - matrix.indptr[rows])


def merge_indices(*index_arrays: Array) -> Array:
    """Return the distinct values of `index_arrays`, ascending. Sorting is faster than the hashing in `np.unique`."""
    indices = np.sort(np.concatenate(index_arrays))
    return indices[flag_run_starts(indices)]


def flag_run_starts(values: Array) -> Array:
    """Return whether each of `values` differs from its predecessor, which is true for the first."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start


def gather_rows(matrix: csr_array, rows: Array) -> SparseRows:
    """Return the stored entries of `rows` as (index into `rows`, column, value). Several times faster than slicing."""
    row_lengths, offsets = _locate_entries(matrix, rows)
    return (
        np.arange(len(rows)).repeat(row_lengths),
        matrix.indices.take(offsets).astype(np.intp),
        matrix.data.take(offsets),
    )


def sum_weighted_rows(matrix: csr_array, rows: Array, weights: Array) -> Array:
    """Return `weights @ matrix[rows]` as a dense float32 vector, from the rows that `select_within_budget` selects."""
    selected = select_rows_within_budget(matrix, rows, weights)
    rows, weights = rows[selected], weights[selected].astype(np.float32)
    row_lengths, offsets = _locate_entries(matrix, rows)
    total = np.zeros(matrix.shape[1], np.float32)
    np.add.at(total, matrix.indices.take(offsets), matrix.data.take(offsets) * weights.repeat(row_lengths))
    return total


def densify_shared_columns(first: SparseRows, second: SparseRows, shape: tuple[int, int]) -> tuple[Array, Array]:
    """Return two results of `gather_rows`, which have `shape` rows, as dense matrices of the columns that both use."""
    columns, first_indices = np.unique(first[1], return_inverse=True)
    second_indices = np.searchsorted(columns, second[1])
    is_shared = np.append(columns, -1)[second_indices] == second[1]
    is_used = np.bincount(second_indices[is_shared], minlength=len(columns)) > 0
    positions, used_count = is_used.cumsum() - 1, np.count_nonzero(is_used)

    def densify(entries: SparseRows, indices: Array, mask: Array, row_count: int) -> Array:
        dense = np.zeros((row_count, used_count), np.float32)
        dense[entries[0][mask], positions[indices[mask]]] = entries[2][mask]
        return dense

    first_matrix = densify(first, first_indices, is_used[first_indices], shape[0])
    return first_matrix, densify(second, second_indices, is_shared, shape[1])


def _locate_entries(matrix: csr_array, rows: Array) -> tuple[Array, Array]:
    """Return the entry count of each of `rows`, and the offsets of those entries in `matrix.data`."""
    row_ends = matrix.indptr[rows + 1]
    row_lengths = row_ends - matrix.indptr[rows]
    shifts = (row_ends - row_lengths.cumsum()).repeat(row_lengths)
    return row_lengths, shifts + np.arange(len(shifts))


def mask_nonzero_rows(matrix: Array) -> Array:
    """Return a boolean column vector that is true for each row of `matrix` with a nonzero value."""
    return np.any(matrix, axis=1).reshape(-1, 1)


def compact_columns(matrix: csr_array) -> tuple[Array, csr_array]:
    """Return the indices of the columns of `matrix` that have any entry, and the matrix of those columns."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    columns = np.flatnonzero(is_used)
    new_indices = np.empty(matrix.shape[1], matrix.indices.dtype)
    new_indices[columns] = np.arange(len(columns))
    return columns, csr_array(
        (matrix.data, new_indices[matrix.indices], matrix.indptr), (matrix.shape[0], len(columns))
    )


def replace_rows[T: (Array, csr_array)](matrix: T, rows: Array, new_rows: T) -> T:
    """Return a copy of `matrix` with `new_rows` at the indices `rows`. Those past its end must leave no gap."""
    old_count = matrix.shape[0]
    row_count = int(rows.max(initial=old_count - 1)) + 1
    if isinstance(matrix, csr_array):
        sources = np.arange(row_count)
        sources[rows] = old_count + np.arange(len(rows))
        return vstack([matrix, new_rows], format="csr")[sources]
    result = np.empty((row_count, *matrix.shape[1:]), matrix.dtype)
    result[:old_count], result[rows] = matrix, new_rows
    return result


def build_sparse_rows(rows: Iterable[Mapping[int, int]], column_count: int) -> csr_array:
    """Build a CSR matrix from one {column: value} mapping per row."""
    indptr, indices, values = array("i", [0]), array("i"), array("f")
    for row in rows:
        indices.extend(row.keys())
        values.extend(row.values())
        indptr.append(len(indices))
    return csr_array((np.array(values), np.array(indices), np.array(indptr)), shape=(len(indptr) - 1, column_count))


def sample_rows(rows: Array) -> Array:
    """Return as many of `rows`, evenly spaced, as `fit_whitening` needs."""
    return rows[:: len(rows) // WHITENING.max_sample_size + 1]


def fit_whitening(sample: Array, dimensions: int) -> tuple[Array, Array]:
    """Return the mean and the projection of a partial PCA whitening of `sample` to `dimensions` components.

    Whitening keeps one high-variance theme from dominating cosine similarities. The last component is the strongest.
    """
    mean = sample.sum(axis=0) / (len(sample) + WHITENING.mean_pseudo_count)
    eigenvalues, eigenvectors = np.linalg.eigh((sample - mean).T @ (sample - mean))
    regularization = WHITENING.regularization + WHITENING.small_sample_regularization / (len(sample) + 1)
    scale = (np.abs(eigenvalues) + regularization * eigenvalues.mean() + EPSILON) ** WHITENING.exponent
    return mean, np.ascontiguousarray((eigenvectors * scale)[:, -dimensions:], np.float32)


def pack_arrays(prefix: str, instance: Any) -> dict[str, Array]:
    """Flatten `instance`, a dataclass of arrays and nested dataclasses, into dense arrays under `prefix`."""
    arrays: dict[str, Array] = {}
    for field in fields(instance):
        key, value = f"{prefix}-{field.name}", getattr(instance, field.name)
        if isinstance(value, csr_array):
            arrays |= {f"{key}-{name}": np.asarray(getattr(value, name)) for name in (*CSR_COMPONENTS, "shape")}
        elif is_dataclass(value):
            arrays |= pack_arrays(key, value)
        else:
            arrays[key] = value
    return arrays


def unpack_arrays[T](prefix: str, dataclass_type: type[T], arrays: Arrays) -> T:
    """Invert `pack_arrays` without copying any array."""

    def read_field(key: str, field_type: Any) -> Any:
        if key in arrays:
            return np.asarray(arrays[key])
        if is_dataclass(field_type):
            return unpack_arrays(key, cast(type, field_type), arrays)
        components = tuple(np.asarray(arrays[f"{key}-{name}"]) for name in CSR_COMPONENTS)
        return csr_array(components, shape=tuple(arrays[f"{key}-shape"]))

    field_types = {field.name: field.type for field in fields(dataclass_type)}  # type: ignore[arg-type]
    return dataclass_type(*(read_field(f"{prefix}-{name}", field_type) for name, field_type in field_types.items()))
