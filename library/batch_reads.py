"""Reads of many resources, in queries that are short and stay within the databases' parameter limits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from library.lookups import InArray
from library.models.resources import Resource

BATCH_SIZE = 2000


def load_ids(resources: QuerySet[Resource]) -> NDArray[np.int64]:
    """Return the ascending ids of `resources`."""
    return np.sort(np.fromiter(resources.values_list("pk", flat=True).iterator(), np.int64))


def iterate_rows(rows: QuerySet[Any, Any], ascending_ids: NDArray[np.int64]) -> Iterator[Any]:
    """Yield those of `rows` whose primary key is one of `ascending_ids`, in order."""
    for start in range(0, len(ascending_ids), BATCH_SIZE):
        yield from rows.filter(InArray("pk", ascending_ids[start : start + BATCH_SIZE].tolist())).order_by("pk")
