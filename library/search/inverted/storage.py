"""Stores the inverted index as two segments: a base, and a delta of the resources that have changed since."""

from collections.abc import Iterator

import numpy as np

from jobs.storage.artifacts import Arrays
from library.arrays import Ids
from library.batch_reads import iterate_rows, load_ids
from library.changes.log import create_mark, find_changed_ids
from library.changes.segments import SegmentedArtifact, get_mark, mask_current_rows
from library.garbage_collection import defer_collections
from library.models.resources import Resource
from library.search.inverted.segments import ROW_FIELDS, Row, build_segment_arrays

INDEX_ARTIFACT = SegmentedArtifact.declare("search-index", 3, rebuild_task="library.index_catalogue")
"""Increment the schema version also when the words, exact keys or field weights of a resource change."""


def load_rows(ascending_ids: Ids) -> Iterator[Row]:
    return iterate_rows(Resource.objects.values_list(*ROW_FIELDS, named=True), ascending_ids)


@defer_collections()
def update_segments() -> None:
    """Index the resources that were added, changed or deleted since the last update. Others keep their postings."""
    mark, segments = create_mark(), INDEX_ARTIFACT.load_segments()
    if (logged_ids := find_changed_ids(get_mark(segments))) is None:
        INDEX_ARTIFACT.save_base(build_segment_arrays(load_rows(load_ids(Resource.objects.all()))), mark)
        return
    changed_ids = np.array(logged_ids, np.int64)

    def merge_segments(ids: Ids) -> Arrays:
        kept_ids = np.setdiff1d(ids, changed_ids, assume_unique=True)
        kept = [(segment, mask & np.isin(segment["ids"], kept_ids)) for segment, mask in mask_current_rows(segments)]
        return build_segment_arrays(load_rows(changed_ids), kept)

    if logged_ids:
        INDEX_ARTIFACT.save_changes(segments, changed_ids, mark, merge_segments)
