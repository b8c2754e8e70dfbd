"""Array types and index lookup, shared by the catalogue and the recommender."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Ids = NDArray[np.int64]
type Indices = NDArray[np.integer[Any]]
type Matrix = NDArray[np.float32]


def find_indices(sorted_ids: NDArray[Any], ids: NDArray[Any]) -> NDArray[Any]:
    """Return the index of each of `ids` in the ascending `sorted_ids`, or -1 if it is absent."""
    if not len(sorted_ids):
        return np.full(len(ids), -1)
    indices = np.searchsorted(sorted_ids, ids).clip(max=len(sorted_ids) - 1)
    return np.where(sorted_ids[indices] == ids, indices, -1)
