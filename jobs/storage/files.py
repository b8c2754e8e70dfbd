"""Named, checksummed files that every machine can read, and the temporary files that transfer them.

The content is in the database, as chunks, or else in the data directory that holds an embedded database.
"""

import hashlib
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from django.conf import settings
from django.db import connection, transaction

from jobs.models import Chunk, StoredFile

CHUNK_BYTES = 1 << 20
MAX_PAUSE_SECONDS = 0.025
TEMPORARY_FILE_PREFIX = "scratch-"
EXTERNAL_DIRECTORY_NAME = "stored"


def save_file(
    name: str,
    file: IO[bytes],
    schema_version: int = 1,
    on_publish: Callable[[], None] = lambda: None,
    *,
    is_external: bool = False,
) -> None:
    """Store `file`, which is at its start, as `name`, atomically replacing any file with that name.

    `on_publish` is called as soon as the new file is visible, before the slow deletion of the replaced one.
    With `is_external`, `file` is from `open_temporary_file`, and stays in the data directory. Backups then omit it.
    """
    stored_file = StoredFile.objects.create(schema_version=schema_version)
    digest = hashlib.sha256()
    while data := file.read(CHUNK_BYTES):
        if not is_external:
            with _share_write_lock():
                Chunk.objects.create(file=stored_file, data=data)
        digest.update(data)
        stored_file.size += len(data)
    if is_external:
        _link_external_file(stored_file.pk, file)
    with transaction.atomic():
        replaced_ids = _unpublish_file(name)
        stored_file.name, stored_file.digest = name, digest.hexdigest()
        stored_file.save()
    on_publish()
    purge_files(replaced_ids)


def download_file(stored_file: StoredFile, destination: IO[bytes]) -> bool:
    """Write the content of `stored_file` to `destination`, and return whether it matches its checksum."""
    digest = hashlib.sha256()
    for data in _read_content(stored_file):
        destination.write(data)
        digest.update(data)
    destination.flush()
    return digest.hexdigest() == stored_file.digest


def delete_file(name: str) -> None:
    purge_files(_unpublish_file(name))


def purge_files(file_ids: Collection[int]) -> None:
    """Delete the unnamed files `file_ids`, with a transaction for each chunk."""
    for chunk_id in list(Chunk.objects.filter(file__in=file_ids).values_list("pk", flat=True)):
        with _share_write_lock():
            Chunk.objects.filter(pk=chunk_id).delete()
    for file_id in file_ids:
        _get_external_path(file_id).unlink(missing_ok=True)
        StoredFile.objects.filter(pk=file_id).delete()


def _link_external_file(file_id: int, file: IO[bytes]) -> None:
    path = _get_external_path(file_id)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)  # An id is used again after a rollback.
    path.hardlink_to(file.name)


def _read_content(stored_file: StoredFile) -> Iterator[bytes | memoryview]:
    if stored_file.chunks.exists():
        yield from stored_file.chunks.order_by("pk").values_list("data", flat=True).iterator(chunk_size=1)
        return
    with suppress(FileNotFoundError), _get_external_path(stored_file.pk).open("rb") as file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


def _get_external_path(file_id: int) -> Path:
    return settings.DATA_DIR / EXTERNAL_DIRECTORY_NAME / str(file_id)


@transaction.atomic(savepoint=False)
def _unpublish_file(name: str) -> list[int]:
    """Remove `name` from the file that has it, and return that file's id in a list."""
    file_ids = list(StoredFile.objects.select_for_update().filter(name=name).values_list("pk", flat=True))
    StoredFile.objects.filter(pk__in=file_ids).update(name=None)
    return file_ids


@contextmanager
def _share_write_lock() -> Iterator[None]:
    """On SQLite, pause for as long as the block took. Writers poll for the lock, so a tight loop starves them."""
    start_time = time.monotonic()
    yield
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(time.monotonic() - start_time, MAX_PAUSE_SECONDS))


@contextmanager
def open_temporary_file() -> Iterator[IO[bytes]]:
    """Yield a new file in `DATA_DIR`, and delete it on exit unless the caller has renamed it."""
    with tempfile.NamedTemporaryFile(prefix=TEMPORARY_FILE_PREFIX, dir=settings.DATA_DIR, delete=False) as file:
        try:
            yield file
        finally:
            Path(file.name).unlink(missing_ok=True)


def delete_orphaned_files(cutoff: datetime) -> None:
    """Delete the unnamed stored files, and the temporary and external files without a row, that predate `cutoff`."""
    purge_files(list(StoredFile.objects.filter(name=None, created__lt=cutoff).values_list("pk", flat=True)))
    external_paths = set(settings.DATA_DIR.glob(f"{EXTERNAL_DIRECTORY_NAME}/*"))
    external_paths -= set(map(_get_external_path, StoredFile.objects.values_list("pk", flat=True)))
    for path in (*settings.DATA_DIR.glob(f"{TEMPORARY_FILE_PREFIX}*"), *external_paths):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < cutoff.timestamp():
                path.unlink()
