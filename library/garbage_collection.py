"""Tuning of Python's cyclic garbage collector for work on the whole catalogue."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

BULK_THRESHOLD = 200_000
"""Net allocations between collections. A batch has fewer, and reference counting frees it."""
_DEFAULT_THRESHOLD = gc.get_threshold()[0]


@contextmanager
def defer_collections() -> Iterator[None]:
    """Collect garbage seldom. Otherwise a tenth of the time goes into traversing batches and caches."""
    gc.set_threshold(BULK_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(_DEFAULT_THRESHOLD)
