"""Arrays with a row for each resource, stored as a large base and a small delta, so that an update writes little."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jobs.storage.artifacts import Arrays, Artifact
from library.arrays import Ids, find_indices
from library.changes.log import Mark

MAX_DELTA_FRACTION = 0.05


@dataclass(frozen=True)
class SegmentedArtifact:
    """Every segment has ascending `ids` and a `mark`. The delta supersedes the base for its `replaced_ids`."""

    base: Artifact
    delta: Artifact
    metadata: Arrays = field(default_factory=dict)
    """Arrays that are saved with every segment."""

    @classmethod
    def declare(cls, name: str, schema_version: int, rebuild_task: str) -> SegmentedArtifact:
        return cls(
            Artifact(name, schema_version, rebuild_task), Artifact(f"{name}-changes", schema_version, rebuild_task)
        )

    def with_metadata(self, **arrays: NDArray[Any]) -> SegmentedArtifact:
        return replace(self, metadata=arrays)

    def load_segments(self) -> list[Arrays]:
        """Return the stored segments, oldest first."""
        if (base := self.base.load()) is None:
            return []
        delta = self.delta.load()
        return [base, delta] if delta and delta["base_mark"] == base["mark"] else [base]

    def save_changes(
        self, segments: list[Arrays], changed_ids: Ids, mark: Mark, build_segment: Callable[[Ids], Arrays]
    ) -> None:
        """Store a new delta, or a new base if the delta would exceed MAX_DELTA_FRACTION of it.

        `build_segment(ids)` returns the current arrays for `ids`, without the resources that no longer exist.
        """
        base = segments[0]
        replaced_ids = np.union1d(changed_ids, segments[-1].get("replaced_ids", changed_ids))
        if len(replaced_ids) > MAX_DELTA_FRACTION * len(base["ids"]):
            self.save_base(build_segment(np.union1d(base["ids"], replaced_ids)), mark)
        else:
            metadata = {"replaced_ids": replaced_ids, "mark": np.array(mark), "base_mark": base["mark"]}
            self.delta.save({**build_segment(replaced_ids), **self.metadata, **metadata})

    def replace_rows(self, segments: list[Arrays], changed_ids: Ids, mark: Mark, new_rows: Arrays) -> None:
        """Like `save_changes`, for arrays that all have an element for each of their `ids`, which may repeat.

        `new_rows` replaces the rows of `changed_ids`.
        """

        def merge_rows(ids: Ids) -> Arrays:
            kept_ids = np.setdiff1d(ids, changed_ids, assume_unique=True)
            masks = [np.isin(part["ids"], kept_ids) & mask for part, mask in mask_current_rows(segments)]
            parts = [*zip(segments, masks, strict=True), (new_rows, np.ones(len(new_rows["ids"]), bool))]
            order = np.argsort(np.concatenate([part["ids"][mask] for part, mask in parts]), kind="stable")
            return {name: np.concatenate([part[name][mask] for part, mask in parts])[order] for name in new_rows}

        self.save_changes(segments, changed_ids, mark, merge_rows)

    def save_base(self, arrays: Arrays, mark: Mark) -> None:
        if len(arrays["ids"]):
            self.base.save({**arrays, **self.metadata, "mark": np.array(mark)})
        else:
            self.base.delete()
        self.delta.delete()


def get_mark(segments: list[Arrays]) -> Mark | None:
    """Return the mark up to which `segments` are current, or None if there are none."""
    return int(segments[-1]["mark"]) if segments else None


def mask_current_rows(segments: list[Arrays]) -> list[tuple[Arrays, NDArray[np.bool_]]]:
    """Return each of `segments`, and whether each of its rows is current: not superseded by the delta."""
    return [
        (segment, ~np.isin(segment["ids"], segments[-1]["replaced_ids"] if segment is not segments[-1] else []))
        for segment in segments
    ]


def locate_rows(segments: list[Arrays], resource_ids: Ids) -> list[NDArray[np.intp]]:
    """Return, for each of `segments`, the row of each of `resource_ids`, or -1 if it is absent or superseded."""
    rows = [find_indices(segment["ids"], resource_ids) for segment in segments]
    if len(segments) > 1:
        rows[0][find_indices(segments[1]["replaced_ids"], resource_ids) >= 0] = -1
    return rows
