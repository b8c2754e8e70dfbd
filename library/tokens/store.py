"""Stores the tokens of every resource, and reads them back."""

from collections.abc import Iterator

import numpy as np

from jobs.storage.artifacts import Arrays
from library.arrays import Ids, find_indices
from library.batch_reads import iterate_rows, load_ids
from library.changes.log import create_mark, find_changed_ids
from library.changes.segments import SegmentedArtifact, get_mark, locate_rows
from library.garbage_collection import defer_collections
from library.models.resources import Resource
from library.tokens.table import RecordText, TokenTable, concatenate_tables, tokenize_records

TOKEN_ARTIFACT = SegmentedArtifact.declare("tokens", schema_version=1, rebuild_task="library.index_catalogue")
"""Increment the schema version also when an analyzer or a hash changes."""
BATCH_SIZE = 20_000
MAX_CHANGED_IDS = 20_000
"""With more changes than this, a read of fewer resources compares their texts' digests instead of listing them."""


def iterate_tokens(ascending_ids: Ids) -> Iterator[tuple[Ids, TokenTable]]:
    """Yield the ids and tokens of those of `ascending_ids` that exist, in batches. It writes nothing.

    They are always current: a resource whose text has changed since `update_tokens` is tokenized in memory.
    """
    segments = TOKEN_ARTIFACT.load_segments()
    changed_ids = find_changed_ids(get_mark(segments), limit=max(len(ascending_ids), MAX_CHANGED_IDS))
    unverified_ids = ascending_ids if changed_ids is None else np.array(changed_ids, np.int64)
    for start in range(0, len(ascending_ids), BATCH_SIZE):
        yield _load_batch(ascending_ids[start : start + BATCH_SIZE], segments, unverified_ids)


def load_tokens(ascending_ids: Ids) -> tuple[Ids, TokenTable]:
    """Return the batches of `iterate_tokens` as one."""
    id_batches = [ascending_ids[:0]]

    def iterate_tables() -> Iterator[TokenTable]:
        for batch_ids, table in iterate_tokens(ascending_ids):
            id_batches.append(batch_ids)
            yield table

    table = concatenate_tables(iterate_tables())
    return np.concatenate(id_batches), table


@defer_collections()
def update_tokens() -> None:
    """Store the tokens of the resources that were added or changed since the last update."""
    mark, segments = create_mark(), TOKEN_ARTIFACT.load_segments()
    changed_ids = find_changed_ids(get_mark(segments))
    if changed_ids is None:
        TOKEN_ARTIFACT.save_base(_build_segment(load_ids(Resource.objects.all())), mark)
    elif changed_ids:
        TOKEN_ARTIFACT.save_changes(segments, np.array(changed_ids), mark, _build_segment)


def _build_segment(ascending_ids: Ids) -> Arrays:
    existing_ids, table = load_tokens(ascending_ids)
    return {"ids": existing_ids, **table.to_arrays()}


def _load_batch(ids: Ids, segments: list[Arrays], unverified_ids: Ids) -> tuple[Ids, TokenTable]:
    """Read the texts of those `ids` that are in `unverified_ids`, and tokenize those whose stored digest differs."""
    segment_rows, stored_digests = locate_rows(segments, ids), np.full(len(ids), -1)
    for segment, rows in zip(segments, segment_rows, strict=True):
        stored_digests[rows >= 0] = segment["digests"][rows[rows >= 0]]
    is_unverified = find_indices(unverified_ids, ids) >= 0
    digests_by_id = dict(zip(ids[is_unverified].tolist(), stored_digests[is_unverified].tolist(), strict=True))
    verified_ids, new_ids = [], []

    def iterate_new_texts() -> Iterator[RecordText]:
        for pk, *fields in iterate_rows(Resource.objects.values_list("pk", *RecordText._fields), ids[is_unverified]):
            if (text := RecordText(*fields)).compute_digest() == digests_by_id[pk]:
                verified_ids.append(pk)
            else:
                new_ids.append(pk)
                yield text

    tables = [tokenize_records(iterate_new_texts())]
    id_arrays, is_current = [np.array(new_ids, np.int64)], ~is_unverified | np.isin(ids, verified_ids)
    for segment, rows in zip(segments, segment_rows, strict=True):
        is_selected = is_current & (rows >= 0)
        id_arrays.append(ids[is_selected])
        tables.append(TokenTable.from_arrays(segment).select_records(rows[is_selected]))
    existing_ids, nonempty_tables = np.concatenate(id_arrays), list(filter(len, tables))
    if len(nonempty_tables) == 1:
        return existing_ids, nonempty_tables[0]
    order = np.argsort(existing_ids)
    return existing_ids[order], concatenate_tables(nonempty_tables).select_records(order)
