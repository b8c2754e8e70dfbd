"""The ids of the withdrawn resources. Where there are many, a process keeps them and reads only what has changed."""

from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from jobs.prepared_queries import PreparedQuery
from library.changes.log import Mark, find_changed_ids, get_latest_mark
from library.models.resources import Resource
from recommender.data.id_arrays import fetch_id_array
from recommender.engine.scoring import Array

MAX_REREAD_COUNT = 2000
"""Up to this many ids are read on every call. More changed resources than this also cause a full read."""


class Snapshot(NamedTuple):
    mark: Mark | None
    ids: Array


_snapshot: Snapshot | None = None


def load_withdrawn_ids() -> Array:
    """Return the ascending ids of the withdrawn resources. A long array is the same object until it changes."""
    global _snapshot
    if (snapshot := _snapshot) is None and len(rows := _fetch_first_ids()) <= MAX_REREAD_COUNT:
        return np.array(rows, np.int64).ravel()
    mark, withdrawn = get_latest_mark(), _filter_withdrawn()
    if snapshot is None or (changed_ids := find_changed_ids(snapshot.mark, limit=MAX_REREAD_COUNT)) is None:
        ids = fetch_id_array(withdrawn)
    elif changed_ids:
        ids = _apply_changes(snapshot.ids, np.array(changed_ids), fetch_id_array(withdrawn.filter(pk__in=changed_ids)))
    else:
        ids = snapshot.ids
    _snapshot = Snapshot(mark, ids) if len(ids) > MAX_REREAD_COUNT else None
    return ids


def _filter_withdrawn() -> QuerySet[Resource]:
    return Resource.objects.filter(withdrawn=True).order_by("pk")


@PreparedQuery
def _fetch_first_ids() -> QuerySet[Resource, tuple[int]]:
    return _filter_withdrawn().values_list("pk")[: MAX_REREAD_COUNT + 1]


def _apply_changes(ids: Array, changed_ids: Array, withdrawn_ids: Array) -> Array:
    """Return `ids` without `changed_ids`, but with the `withdrawn_ids` among those. All three are ascending."""
    indices = ids.searchsorted(changed_ids).clip(max=len(ids) - 1)
    indices = indices[ids[indices] == changed_ids]
    if np.array_equal(ids[indices], withdrawn_ids):
        return ids
    return np.sort(np.concatenate([np.delete(ids, indices), withdrawn_ids]), kind="stable")
