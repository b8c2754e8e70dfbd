"""Writing a backup while the installation is running."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from bookwheel.backup import archive
from bookwheel.backup.archive import BackupError
from bookwheel.backup.derived import ROW_CONDITIONS
from bookwheel.backup.tables import list_tables
from jobs.queue import ProgressCallback, ignore_progress

INCOMPLETE_FILE_PREFIX = ".unfinished"


def write_backup(path: Path, progress: ProgressCallback = ignore_progress) -> None:
    """Write a consistent snapshot of the database, in the schema of its applied migrations, to `path`."""
    try:
        _validate_destination(path)
        with (
            _open_atomic_writer(path) as file,
            zipfile.ZipFile(file, "w", compresslevel=1) as zip_file,
            _open_snapshot(),
        ):
            _write_archive(zip_file, progress)
    except OSError as error:
        raise BackupError(f"The backup cannot be written to {path}: {error.strerror}.") from None


def _write_archive(zip_file: zipfile.ZipFile, progress: ProgressCallback) -> None:
    loader = MigrationLoader(connection)
    applied_migrations = sorted(loader.applied_migrations)
    if not applied_migrations:
        raise BackupError("This installation has no database to back up. Check BOOKWHEEL_DATA_DIR and DATABASE_URL.")
    for key in applied_migrations:
        if key[0] in loader.migrated_apps and key not in loader.disk_migrations:
            raise BackupError(f"The database is from a later release ({'.'.join(key)}). Back it up with that one.")
    tables = list_tables(loader.project_state([key for key in applied_migrations if key in loader.graph.nodes]).apps)
    for index, table in enumerate(tables):
        progress(index, len(tables))
        archive.write_table(zip_file, table, ROW_CONDITIONS.get(table.name, "TRUE"))
    manifest = archive.Manifest(
        format=archive.FORMAT_VERSION,
        made=timezone.now().isoformat(timespec="seconds"),
        migrations=[key for key in applied_migrations if key in loader.disk_migrations],
        columns={table.name: list(table.column_types) for table in tables},
        last_ids={table.name: last_id for table in tables if (last_id := table.get_last_id())},
        omits_derived_data=True,
    )
    archive.write_manifest(zip_file, manifest)


def _validate_destination(path: Path) -> None:
    """Raise BackupError unless `path` is absent, empty or a backup, so that a typo cannot overwrite the database."""
    if path.is_dir():
        raise BackupError(f"{path} is a directory. Give the name of the file to write.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or archive.is_backup(path))):
        raise BackupError(f"{path} exists and is not a backup, so it is left as it is. Give another name.")


@contextmanager
def _open_atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file with mode 0600. If the block succeeds, fsync it and rename it to `path`."""
    with tempfile.NamedTemporaryFile(prefix=f"{INCOMPLETE_FILE_PREFIX}-", dir=path.parent, delete=False) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)


@contextmanager
def _open_snapshot() -> Iterator[None]:
    """Run the block in a read transaction with snapshot isolation, which blocks no writer."""
    if connection.vendor == "sqlite":
        connection.cursor().execute("BEGIN DEFERRED")  # `atomic` would take the write lock.
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
