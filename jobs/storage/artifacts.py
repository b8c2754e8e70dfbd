"""Trained models and other derived arrays: stored in the database, and read through the local cache.

`local_cache` and `serialization` are imported late, to keep numpy out of command start-up.
"""

import logging
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from jobs.models import StoredFile
from jobs.prepared_queries import PreparedQuery
from jobs.runner import load_tasks
from jobs.storage.files import delete_file, open_temporary_file, purge_files, save_file
from jobs.storage.uploads import UPLOAD_NAME_PREFIX

if TYPE_CHECKING:
    from numpy.typing import NDArray

type Arrays = Mapping[str, NDArray[Any]]

MAX_LOAD_ATTEMPTS = 3
"""Another process can replace an artifact during its download."""
MAX_BLOCKING_BYTES = 32 << 20
"""Where a `Prefetcher` runs, `load` does not wait for a larger artifact."""
MAX_EMBEDDED_BYTES = 32 << 20
"""A larger artifact is stored beside an embedded database. Copying it into that would block other writes."""

logger = logging.getLogger(__name__)
artifact_registry: dict[str, Artifact] = {}
prefetch_events: list[threading.Event] = []
"""The event that wakes this process's `Prefetcher`, if it runs one."""


@dataclass(frozen=True)
class Artifact:
    """A trained model, or other derived data, stored as named arrays."""

    name: str
    schema_version: int
    """Increment it whenever an array is added, renamed or changes its meaning."""
    rebuild_task: str
    """Name of the task that is enqueued when the stored arrays are corrupt or have another schema version."""

    def __post_init__(self) -> None:
        artifact_registry[self.name] = self

    def save(self, arrays: Arrays) -> None:
        """Replace the stored arrays atomically: a concurrent `load` returns the old ones or the new ones."""
        from jobs.storage import local_cache, serialization

        with open_temporary_file() as file:
            serialization.serialize_arrays(arrays, file)
            is_external = file.tell() > MAX_EMBEDDED_BYTES and not settings.DATABASE_URL
            file.seek(0)
            on_publish = partial(local_cache.move_into_cache, self.name, file)
            save_file(self.name, file, self.schema_version, on_publish, is_external=is_external)

    def load(self) -> Arrays | None:
        """Return the read-only arrays, as the same object until they are replaced, or None if none are usable.

        In a web process, that is the previous copy of a large artifact, or None, until the new one is in memory.
        """
        from jobs.storage import local_cache

        stored_file = self._get_stored_file()
        if not prefetch_events or stored_file is None or stored_file.size <= MAX_BLOCKING_BYTES:
            return self.fetch_arrays(stored_file)
        is_usable = stored_file.schema_version == self.schema_version
        artifact = local_cache.get_mapped_artifact(self.name) if is_usable else None
        if artifact is None or artifact.digest != stored_file.digest:
            for event in prefetch_events:
                event.set()
        return artifact.arrays if artifact else None

    def fetch_arrays(self, stored_file: StoredFile | None) -> Arrays | None:
        """Return the arrays of `stored_file`, or of the file that has replaced it, however long that takes."""
        from jobs.storage import local_cache

        for _ in range(MAX_LOAD_ATTEMPTS):
            if stored_file is None:
                break
            if stored_file.schema_version != self.schema_version:
                cause = f"has schema version {stored_file.schema_version}, not {self.schema_version}"
            elif cached_artifact := local_cache.load_artifact(self.name, stored_file):
                return cached_artifact.arrays
            else:
                cause = "fails its checksum"
            self._discard_stored_file(stored_file, cause)
            stored_file = self._get_stored_file()
        local_cache.evict_artifact(self.name)
        return None

    def delete(self) -> None:
        from jobs.storage import local_cache

        delete_file(self.name)
        local_cache.evict_artifact(self.name)

    def _get_stored_file(self) -> StoredFile | None:
        return next(iter(_fetch_stored_files(self.name)), None)

    def _discard_stored_file(self, stored_file: StoredFile, cause: str) -> None:
        """Delete `stored_file` and enqueue a rebuild, unless another process has already deleted or replaced it."""
        with transaction.atomic():
            if not StoredFile.objects.filter(pk=stored_file.pk, name=self.name).update(name=None):
                return
            logger.warning("The stored model %r %s. It was deleted and will be rebuilt.", self.name, cause)
            load_tasks()[self.rebuild_task].enqueue()
        purge_files([stored_file.pk])


@PreparedQuery
def _fetch_stored_files(name: str) -> QuerySet[StoredFile]:
    return StoredFile.objects.filter(name=name)


def list_stored_artifacts() -> QuerySet[StoredFile]:
    return StoredFile.objects.exclude(name=None).exclude(name__startswith=UPLOAD_NAME_PREFIX).order_by("name")
