"""Marks for consumers of the change log that keep their results in database tables."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from jobs.storage.artifacts import Artifact
from library.arrays import Ids
from library.changes.log import create_mark, find_changed_ids


@contextmanager
def consume_changes(checkpoint: Artifact, configuration: str = "") -> Iterator[Ids | None]:
    """Yield the ids that changed since the last successful block with this `checkpoint` and `configuration`.

    Yield None if every resource must be processed.
    """
    mark, stored = create_mark(), checkpoint.load()
    previous_mark = int(stored["mark"]) if stored and stored["configuration"] == configuration else None
    changed_ids = find_changed_ids(previous_mark)
    yield None if changed_ids is None else np.array(changed_ids, np.int64)
    if changed_ids != []:
        checkpoint.save({"mark": np.array(mark), "configuration": np.array(configuration)})
