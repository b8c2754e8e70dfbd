"""The privacy rule of collaborative filtering: users' histories count for an item only if several users support it.

Without it, saving a book that only one other user has would recommend the rest of that user's history.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.engine.scoring import Array
from recommender.engine.sparse_vector import SparseVector, sort_entries

TIE_BREAKING_STEP = 1e-12


@dataclass(frozen=True)
class SupportConfig:
    min_users: int = 3
    """The number of distinct users from which an item, or a pair of items, is supported."""
    max_weight_ratio: float = 50.0
    """No user's weight for an item exceeds this multiple of the `min_users`-th largest weight for that item."""
    max_history_size: int = 1000
    """A longer history is left out of `count_supported_pairs`, whose cost grows with its square."""
    pair_batch_size: int = 5000


SUPPORT = SupportConfig()


def cap_weights(items: Array, weights: Array, item_count: int) -> Array:
    """Return `weights`, capped so that no item's total can come from fewer than `SUPPORT.min_users` users.

    Each entry is one user's non-negative weight for one of `items`, which are below `item_count`. An item with fewer
    positive weights gets only zeros. The cap keeps users with negligible weights from passing for support.
    """
    remaining, maxima = weights * (1 + TIE_BREAKING_STEP * np.arange(len(weights))), np.zeros(item_count)
    np.maximum.at(maxima, items, remaining)
    for _ in range(SUPPORT.min_users - 1):
        remaining *= remaining < maxima.take(items)
        maxima.fill(0)
        np.maximum.at(maxima, items, remaining)
    return np.minimum(weights, (SUPPORT.max_weight_ratio * maxima).take(items))


def sum_supported_weights(items: Array, weights: Array, item_count: int) -> Array:
    """Return each item's total of `cap_weights`."""
    return np.bincount(items, cap_weights(items, weights, item_count), item_count)


def sum_supported_entries(items: Array, weights: Array) -> SparseVector:
    """Return the nonzero results of `sum_supported_weights`, in a time that is independent of the catalogue's size."""
    items, weights, starts = sort_entries(items, weights)
    ends = np.append(starts, len(weights))[1:]
    caps = (ends - starts >= SUPPORT.min_users) * weights.take(ends - SUPPORT.min_users, mode="clip")
    np.minimum(weights, (SUPPORT.max_weight_ratio * caps).repeat(ends - starts), out=weights)
    is_supported = caps > 0
    return SparseVector(items[is_supported], np.add.reduceat(weights, starts)[is_supported])


def count_supported_pairs(user_items: csr_array) -> csr_array:
    """Return items × items: how many users saved both, or 0 if that is fewer than `SUPPORT.min_users`."""
    user_items = user_items[np.diff(user_items.indptr) <= SUPPORT.max_history_size]
    item_users, batches = user_items.T.tocsr(), []
    for start in range(0, max(item_users.shape[0], 1), SUPPORT.pair_batch_size):
        counts = item_users[start : start + SUPPORT.pair_batch_size] @ user_items
        counts.data[counts.data < SUPPORT.min_users] = 0
        counts.eliminate_zeros()
        batches.append(counts.copy())  # Releases the memory of the unsupported pairs.
    return vstack(batches, format="csr")
