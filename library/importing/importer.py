"""Idempotent import of records into the catalogue, with one short transaction per batch."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, nullcontext

from library.batch_writes import tune_for_bulk_writes
from library.formats import limits
from library.formats.errors import ParseError
from library.formats.records import Entry, Record
from library.garbage_collection import defer_collections
from library.importing.batches import ImportState, import_batch
from library.importing.matching import BATCH_SIZE
from library.importing.report import ImportReport
from library.importing.signals import records_imported
from library.importing.stores import DatabaseStore, DryRunStore
from library.indexing.tasks import index_catalogue
from library.models.imports import UNNAMED_ORIGIN
from library.models.resources import Resource
from library.write_pacing import WritePacer


@defer_collections()
def import_records(
    entries: Iterable[Entry],
    progress: Callable[[int, int], None] | None = None,
    *,
    total: int = 0,
    prefix: str = "",
    origin: str = UNNAMED_ORIGIN,
    trust_keys: bool = False,
    seen_keys: set[str] | None = None,
    dry_run: bool = False,
) -> ImportReport:
    """Add or update a resource for each record in `entries`, which the source `origin` holds.

    `prefix` is prepended to keys that are not derived. `total` is the expected entry count, for `progress`.
    With `trust_keys`, a record may change in any way, unless only other sources hold its key.
    `seen_keys` receives the key of each holding that `entries` renew, which a dry run does not store.
    If `entries` raises `ParseError`, the earlier records are still imported, and the report's `failure` is set.
    """
    state = ImportState(prefix, origin, trust_keys)
    report, pacer = state.report, WritePacer()
    with tune_for_bulk_writes(), closing(DryRunStore()) if dry_run else nullcontext(DatabaseStore()) as store:
        for batch in _read_batches(entries, report, pacer):
            if not dry_run:
                pacer.pause_if_shared()
            renewed_keys = import_batch(batch, state, store)
            if seen_keys is not None:
                seen_keys.update(renewed_keys)
            if progress:
                progress(report.found, total and max(total, report.found))
    if not dry_run:
        records_imported.send(sender=Resource)
        index_catalogue.enqueue()
    return report


def _read_batches(entries: Iterable[Entry], report: ImportReport, pacer: WritePacer) -> Iterator[list[Entry]]:
    """Group `entries` into batches, ending each at the length that `pacer` allows or at MAX_RECORD_SIZE characters."""
    batch: list[Entry] = []
    size, max_length = 0, BATCH_SIZE
    try:
        for entry in entries:
            batch.append(entry)
            size += sum(map(len, map(str, entry.values.values()))) if isinstance(entry, Record) else 0
            if len(batch) == max_length or size > limits.MAX_RECORD_SIZE:
                yield batch
                batch, size, max_length = [], 0, pacer.limit_batch_size(BATCH_SIZE)
    except ParseError as error:
        report.failure = str(error)
    if batch:
        yield batch
