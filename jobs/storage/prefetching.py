"""A web process's thread that fetches newly published artifacts, so that no request waits for one."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import close_old_connections

from jobs.models import StoredFile
from jobs.storage import local_cache
from jobs.storage.artifacts import Artifact, artifact_registry, prefetch_events

POLL_INTERVAL_SECONDS = 5
"""An idle process polls too, as its copy of a model can hold the histories of since-erased users."""
RETRY_DELAY_SECONDS = 5

logger = logging.getLogger(__name__)


class Prefetcher:
    """Keeps this process's copy of every artifact current, and calls `warm_up` at first and after it replaces any."""

    def __init__(self, warm_up: Callable[[], None]) -> None:
        self.warm_up = warm_up
        self.wake_event = threading.Event()
        self._is_warm = False

    def start_thread(self) -> None:
        prefetch_events.append(self.wake_event)
        self.wake_event.set()
        threading.Thread(target=self._run_loop, name="prefetcher", daemon=True).start()

    def refresh_artifacts(self) -> bool:
        """Fetch each artifact that has changed, and evict each that is deleted. Return False if any fetch failed."""
        artifacts = dict(artifact_registry)
        stored_files = StoredFile.objects.in_bulk(artifacts, field_name="name")
        # These references last until the warm-up ends, so that this thread and no request unmaps the old copies.
        copies = {name: local_cache.get_mapped_artifact(name) for name in artifacts}
        results = [
            _fetch_or_evict(artifacts[name], stored_files.get(name))
            for name, copy in copies.items()
            if not _is_current(artifacts[name], copy, stored_files.get(name))
        ]
        if results or not self._is_warm:
            self._is_warm = True
            self.warm_up()
        return all(results)

    def _run_loop(self) -> None:
        while True:
            self.wake_event.wait(POLL_INTERVAL_SECONDS)
            self.wake_event.clear()
            try:
                close_old_connections()
                is_refreshed = self.refresh_artifacts()
            except Exception:
                logger.exception("Checking for new models failed")
                is_refreshed = False
            if not is_refreshed:
                time.sleep(RETRY_DELAY_SECONDS)


def _is_current(artifact: Artifact, copy: local_cache.CachedArtifact | None, stored_file: StoredFile | None) -> bool:
    if copy is None or stored_file is None:
        return copy is None and stored_file is None
    return (copy.digest, artifact.schema_version) == (stored_file.digest, stored_file.schema_version)


def _fetch_or_evict(artifact: Artifact, stored_file: StoredFile | None) -> bool:
    """Fetch `stored_file`. If that fails, evict the old copy, which must not be served indefinitely."""
    try:
        artifact.fetch_arrays(stored_file)
    except Exception:
        logger.exception("Fetching the model %r failed", artifact.name)
        local_cache.evict_artifact(artifact.name)
        return False
    return True
