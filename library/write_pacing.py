"""Pacing of the transactions of a bulk write, so that requests get SQLite's single write lock."""

import time

from django.db import connection

PAUSE_SECONDS = 0.11
"""A waiting SQLite connection tries the lock every 0.1 s, so it can miss a shorter pause again and again."""
ACTIVITY_TIMEOUT_SECONDS = 60
SHARED_BATCH_DIVISOR = 10


class WritePacer:
    """Shrinks batches and pauses between them, if another connection has written in ACTIVITY_TIMEOUT_SECONDS.

    PostgreSQL locks only rows, so there it does neither.
    """

    def __init__(self) -> None:
        self._data_version, self._shared_until = _get_data_version(), 0.0

    def limit_batch_size(self, max_size: int) -> int:
        return max(max_size // SHARED_BATCH_DIVISOR, 1) if self._is_shared() else max_size

    def pause_if_shared(self) -> None:
        if self._is_shared():
            time.sleep(PAUSE_SECONDS)

    def _is_shared(self) -> bool:
        if (data_version := _get_data_version()) != self._data_version:
            self._data_version, self._shared_until = data_version, time.monotonic() + ACTIVITY_TIMEOUT_SECONDS
        return time.monotonic() < self._shared_until


def _get_data_version() -> int | None:
    """Return a number that changes whenever another connection commits to SQLite, or None on PostgreSQL."""
    if connection.vendor != "sqlite":
        return None
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA data_version")
        return cursor.fetchone()[0]
