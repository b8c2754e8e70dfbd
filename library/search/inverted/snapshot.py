"""The catalogue as one search sees it: the stored segments, and a segment of the resources changed since."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from operator import is_
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from jobs.storage.artifacts import Arrays
from library.analysis.analyzers import DEFAULT_LANGUAGE
from library.analysis.detection import get_base_language
from library.arrays import Ids, Indices, find_indices
from library.changes.log import find_changed_ids, get_mark_time
from library.changes.segments import get_mark
from library.models.resources import Resource
from library.search.facet_index import FacetIndex
from library.search.facets import FACETS, Filters
from library.search.inverted.segments import NO_YEAR, Row, Segment, build_segment_arrays
from library.search.inverted.storage import INDEX_ARTIFACT, load_rows

MAX_PENDING_ROWS = 1000
"""The number of changed resources that a search indexes in memory, until the next update of the stored segments."""
MAX_CANDIDATE_ROWS = 100
"""The number that it indexes if more have changed. They depend on the query, so every search pays for them."""
MAX_MAIN_LANGUAGES = 8

type Mask = NDArray[np.bool_]

_latest_snapshot: list[Snapshot] = []


class PendingChanges(NamedTuple):
    """The resources that have changed since the stored segments. `rows` lacks the deleted ones."""

    ids: list[int]
    rows: list[Row]
    is_complete: bool


class Snapshot:
    """Segments whose documents are numbered consecutively. A resource's latest document supersedes the others."""

    def __init__(self, stored: Sequence[Arrays], changes: PendingChanges) -> None:
        self.stored, self.changes, self.is_complete = stored, changes, changes.is_complete
        pending = {**build_segment_arrays(changes.rows), "replaced_ids": np.array(changes.ids, np.int64)}
        self.segments = [Segment(arrays) for arrays in (*stored, pending)]
        self.offsets = np.cumsum([0, *(len(segment.arrays["ids"]) for segment in self.segments)])[:-1].tolist()
        self.ids, self.years, self.lengths = map(self._concatenate, ("ids", "years", "lengths"))
        self.is_available: Mask = self._concatenate("available")
        self.group_values: list[tuple[str, ...]] = []
        """The combinations of FACETS values. `groups` has an index into them for each document."""
        self.groups = self._concatenate("groups")
        for offset, segment in zip(self.offsets, self.segments, strict=True):
            arrays = segment.arrays
            self.is_available[:offset] &= ~np.isin(self.ids[:offset], arrays.get("replaced_ids", arrays["ids"]))
            self.groups[offset : offset + len(arrays["ids"])] += len(self.group_values)
            self.group_values += map(tuple, arrays["group_values"].tolist())
        self.available_count = int(np.count_nonzero(self.is_available))
        self.mean_length = max(int(self.lengths[self.is_available].sum()), 1) / max(self.available_count, 1)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def group_languages(self) -> list[str]:
        """The base language of each of `group_values`, or DEFAULT_LANGUAGE where it is unknown."""
        column = FACETS.index("language")
        return [get_base_language(values[column]) or DEFAULT_LANGUAGE for values in self.group_values]

    @cached_property
    def group_language_indices(self) -> Indices:
        """Equal for those of `group_values` that have the same base language."""
        return np.searchsorted(self._language_codes, self.group_languages).astype(np.int16)

    @cached_property
    def _language_codes(self) -> list[str]:
        return sorted(set(self.group_languages))

    @cached_property
    def facet_index(self) -> FacetIndex:
        return FacetIndex(self.group_values)

    @cached_property
    def group_counts(self) -> Indices:
        """The number of available documents with each of `group_values`."""
        return self.count_groups(self.groups[self.is_available])

    @cached_property
    def languages(self) -> list[str]:
        """The languages of the available documents, most frequent first."""
        counts = Counter[str]()
        for language, group_count in zip(self.group_languages, self.group_counts.tolist(), strict=True):
            counts[language] += group_count
        return sorted(+counts, key=lambda language: (-counts[language], language))

    @property
    def main_languages(self) -> list[str]:
        return self.languages[:MAX_MAIN_LANGUAGES]

    def count_groups(self, groups: Indices) -> Indices:
        """Return how often each index into `group_values` occurs in `groups`."""
        return np.bincount(groups, minlength=len(self.group_values))

    def select_languages(self, languages: Collection[str]) -> Mask:
        """Return whether each of `group_values` has one of `languages`."""
        return np.array([language in languages for language in self._language_codes], bool)[self.group_language_indices]

    def select_years(self, filters: Filters) -> Mask:
        """Return whether each document passes the year filters of `filters`."""
        if not filters.has_year_range:
            return np.ones(len(self), bool)
        year_from = NO_YEAR if filters.year_from is None else filters.year_from
        year_to = -NO_YEAR if filters.year_to is None else filters.year_to
        return (self.years != NO_YEAR) & (self.years >= year_from) & (self.years <= year_to)

    def scatter_values(self, resource_ids: Ids, values: NDArray[Any]) -> NDArray[Any]:
        """Return the value of each available document's resource, or 0 if it is not among `resource_ids`."""
        document_values = np.zeros(len(self), values.dtype)
        for offset, segment in zip(self.offsets, self.segments, strict=True):
            rows = find_indices(segment.arrays["ids"], resource_ids)
            documents = offset + rows[rows >= 0]
            document_values[documents] = values[rows >= 0] * self.is_available[documents]
        return document_values

    def select_ids(self, resource_ids: Sequence[int]) -> Mask:
        """Return whether each document is available and has one of `resource_ids`."""
        return self.scatter_values(np.array(resource_ids, np.int64), np.ones(len(resource_ids), bool))

    def select_keys(self, keys: Iterable[int]) -> Mask:
        """Return whether each document is available and has one of the exact `keys`."""
        has_key = np.zeros(len(self), bool)
        for key in keys:
            for offset, segment in zip(self.offsets, self.segments, strict=True):
                has_key[offset + segment.find_by_key(key)] = True
        return has_key & self.is_available

    def count_documents(self, word: str) -> int:
        """Return the number of documents that have exactly `word`, including superseded and withdrawn ones."""
        return sum(int(segment.count_postings(segment.vocabulary.find_word(word)).sum()) for segment in self.segments)

    def find_documents(self, word: str, field_flag: int = 0) -> Indices:
        """Return the available documents that have exactly `word`, in the field of `field_flag` if it is not 0."""
        document_arrays = []
        for offset, segment in zip(self.offsets, self.segments, strict=True):
            documents, values = segment.read_postings(segment.vocabulary.find_word(word))
            document_arrays.append(offset + documents[values & field_flag == field_flag])
        documents = np.concatenate(document_arrays)
        return documents[self.is_available[documents]]

    def _concatenate(self, array_name: str) -> NDArray[Any]:
        return np.concatenate([segment.arrays[array_name] for segment in self.segments])


def load_snapshot(find_candidate_ids: Callable[[QuerySet[Resource], int], list[int]]) -> Snapshot:
    """Return a snapshot of the catalogue, reusing the previous one if nothing has changed.

    With more than MAX_PENDING_ROWS changed resources, the snapshot is incomplete: of those it has only the ones that
    `find_candidate_ids(changed_resources, limit)` returns.
    """
    stored = INDEX_ARTIFACT.load_segments()
    if (mark := get_mark(stored)) is None:
        pending = Resource.objects.all()
        pending_ids: list[int] | None = list(pending.values_list("pk", flat=True)[: MAX_PENDING_ROWS + 1])
    else:
        pending = Resource.objects.filter(changed__gte=get_mark_time(mark))
        pending_ids = find_changed_ids(mark, limit=MAX_PENDING_ROWS)
    is_complete = pending_ids is not None and len(pending_ids) <= MAX_PENDING_ROWS
    if pending_ids is None or not is_complete:
        pending_ids = find_candidate_ids(pending, MAX_CANDIDATE_ROWS)
    pending_ids.sort()
    changes = PendingChanges(pending_ids, list(load_rows(np.array(pending_ids, np.int64))), is_complete)
    for snapshot in _latest_snapshot[:]:
        has_same_segments = len(stored) == len(snapshot.stored) and all(map(is_, stored, snapshot.stored, strict=True))
        if has_same_segments and changes == snapshot.changes:
            return snapshot
    snapshot = Snapshot(stored, changes)
    _latest_snapshot[:] = [snapshot]
    return snapshot
