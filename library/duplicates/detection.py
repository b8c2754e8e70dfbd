"""Incremental duplicate detection, by blocking and a sorted-neighbourhood window."""

from collections import defaultdict
from collections.abc import Container, Mapping
from hashlib import blake2b
from itertools import batched, pairwise

import numpy as np
from django.db import transaction

from jobs.queue import ProgressCallback
from jobs.storage.artifacts import Arrays
from library.arrays import Ids
from library.batch_reads import iterate_rows, load_ids
from library.changes.log import create_mark, find_changed_ids
from library.changes.segments import SegmentedArtifact, get_mark, mask_current_rows
from library.duplicates.comparison import (
    BLOCKING_FIELDS,
    FINGERPRINT_FIELDS,
    BlockingKey,
    WorkFingerprint,
    compute_blocking_keys,
    get_duplicate_reason,
)
from library.garbage_collection import defer_collections
from library.models.duplicates import Duplicate
from library.models.resources import Resource

WINDOW_SIZE = 8
"""In a sorted block, each work is compared with at most this many predecessors, so comparisons grow linearly."""
BATCH_SIZE = 2000
KEYS_ARTIFACT = SegmentedArtifact.declare("duplicates", schema_version=4, rebuild_task="library.find_duplicates")
"""A row for each blocking key of each available resource."""

type IdPair = tuple[int, int]


@defer_collections()
def detect_duplicates(progress: ProgressCallback) -> None:
    """Update the `Duplicate` rows of the changed blocks. Pairs that a librarian chose or rejected are preserved."""
    mark, segments = create_mark(), KEYS_ARTIFACT.load_segments()
    if (logged_ids := find_changed_ids(get_mark(segments))) is None:
        rows = _compute_key_rows(load_ids(Resource.objects.available()))
        _save_pairs(_compare_blocks(rows["ids"], rows["keys"], progress))
        KEYS_ARTIFACT.save_base(rows, mark)
    elif logged_ids:
        changed_ids = np.array(logged_ids, np.int64)
        new_rows, parts = _compute_key_rows(changed_ids), mask_current_rows(segments)
        ids, keys = (np.concatenate([*(part[name][mask] for part, mask in parts), new_rows[name]]) for name in new_rows)
        is_changed = np.isin(ids, changed_ids)
        affected_ids = np.union1d(changed_ids, ids[np.isin(keys, keys[is_changed])])
        is_current = ~is_changed | (np.arange(len(ids)) >= len(ids) - len(new_rows["ids"]))
        # Every block that contains an affected resource is compared, as any of them can give one of its pairs.
        is_compared = is_current & np.isin(keys, keys[is_current & np.isin(ids, affected_ids)])
        _save_pairs(_compare_blocks(ids[is_compared], keys[is_compared], progress), set(affected_ids.tolist()))
        KEYS_ARTIFACT.replace_rows(segments, changed_ids, mark, new_rows)


def find_duplicate_pairs(
    works: Mapping[int, WorkFingerprint], distinct_pairs: Container[IdPair] = (), keys: Container[int] | None = None
) -> dict[IdPair, Duplicate.Reason]:
    """Return the reason for each duplicate (lower id, higher id) in `works` that is not in `distinct_pairs`.

    A work is paired only with its nearest matching predecessor, so several copies form a chain, not every pair.
    With `keys`, only the blocks of those hashed blocking keys are compared.
    """
    blocks: dict[int, list[int]] = defaultdict(list)
    for pk in sorted(works, key=lambda pk: _get_sort_key(works[pk])):
        for blocking_key in map(_hash_key, works[pk].generate_blocking_keys()):
            if keys is None or blocking_key in keys:
                blocks[blocking_key].append(pk)
    reasons = {}
    for block in blocks.values():
        for index, pk in enumerate(block[1:], 1):
            for previous_pk in reversed(block[max(index - WINDOW_SIZE, 0) : index]):
                pair = (min(pk, previous_pk), max(pk, previous_pk))
                if pair not in distinct_pairs and (reason := get_duplicate_reason(works[previous_pk], works[pk])):
                    reasons[pair] = reason
                    break
    return reasons


def _get_sort_key(work: WorkFingerprint) -> tuple[object, ...]:
    return work.main_title, work.first_surname, work.title, work.year or 0, work.locator


def _hash_key(key: BlockingKey) -> int:
    return int.from_bytes(blake2b(":".join(key).encode(errors="replace"), digest_size=8).digest(), signed=True)


def _compute_key_rows(ascending_ids: Ids) -> Arrays:
    rows = iterate_rows(Resource.objects.available().values_list("pk", *BLOCKING_FIELDS), ascending_ids)
    pairs = np.fromiter(
        ((pk, _hash_key(key)) for pk, *values in rows for key in compute_blocking_keys(*values)), (np.int64, 2)
    )
    return {"ids": pairs[:, 0], "keys": pairs[:, 1]}


def _compare_blocks(ids: Ids, keys: Ids, progress: ProgressCallback) -> dict[IdPair, Duplicate.Reason]:
    """Return the duplicates in the blocks that `ids` and `keys` list, loading about BATCH_SIZE works at a time."""
    _, inverse, block_sizes = np.unique(keys, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(block_sizes[inverse] > 1)
    rows = rows[np.argsort(keys[rows])]
    ids, keys = ids[rows], keys[rows]
    distinct_pairs = set(Duplicate.objects.filter(distinct=True).values_list("first", "second"))
    resources = Resource.objects.available().values_list("pk", *FINGERPRINT_FIELDS)
    reasons: dict[IdPair, Duplicate.Reason] = {}
    for start, end in pairwise([*np.unique(keys.searchsorted(keys[::BATCH_SIZE])).tolist(), len(keys)]):
        progress(start, len(keys))
        works = {
            pk: WorkFingerprint.from_values(dict(zip(FINGERPRINT_FIELDS, values, strict=True)))
            for pk, *values in iterate_rows(resources, np.unique(ids[start:end]))
        }
        reasons |= find_duplicate_pairs(works, distinct_pairs, set(keys[start:end].tolist()))
    return reasons


def _save_pairs(reasons: Mapping[IdPair, Duplicate.Reason], resource_ids: set[int] | None = None) -> None:
    """Make the automatically detected `Duplicate` rows match `reasons`: all, or those with one of `resource_ids`."""

    def is_affected(pair: IdPair) -> bool:
        return resource_ids is None or not resource_ids.isdisjoint(pair)

    detected = Duplicate.objects.filter(distinct=False).exclude(reason=Duplicate.Reason.CHOSEN)
    stored_pairs = {
        pk: ((first_id, second_id), reason)
        for pk, first_id, second_id, reason in detected.values_list("pk", "first", "second", "reason")
    }
    stale_ids = [pk for pk, (pair, reason) in stored_pairs.items() if is_affected(pair) and reasons.get(pair) != reason]
    for id_batch in batched(stale_ids, BATCH_SIZE):
        detected.filter(pk__in=id_batch).delete()
    new_pairs = sorted(pair for pair, _reason in reasons.items() - stored_pairs.values() if is_affected(pair))
    for batch in batched(new_pairs, BATCH_SIZE):
        with transaction.atomic():
            # A merge may have deleted a resource since the fingerprints were loaded.
            resources = Resource.objects.filter(pk__in={pk for pair in batch for pk in pair})
            existing_ids = set(resources.values_list("pk", flat=True))
            rows = (
                Duplicate(first_id=first_id, second_id=second_id, reason=reasons[first_id, second_id])
                for first_id, second_id in batch
                if {first_id, second_id} <= existing_ids
            )
            Duplicate.objects.bulk_create(rows, ignore_conflicts=True)
