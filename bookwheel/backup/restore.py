"""Restoring a backup of this or an earlier release into an empty installation, on SQLite or PostgreSQL."""

import zipfile
from pathlib import Path

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from accounts.models.people import Person
from bookwheel.backup import archive
from bookwheel.backup.archive import BackupError, Manifest
from bookwheel.backup.tables import Table, list_tables
from jobs.queue import ProgressCallback, ignore_progress
from library.batch_writes import BULK_PRAGMAS
from library.changes.log import reset_log
from library.changes.triggers import drop_triggers
from library.models.resources import Resource
from library.search.index import repair_index


def restore_backup(path: Path, progress: ProgressCallback = ignore_progress) -> Manifest:
    """Migrate back to the schema of the backup at `path`, load its rows and migrate forward, in one transaction."""
    # SQLite changes a schema only with foreign key checks disabled, and cannot disable them inside a transaction.
    with archive.open_archive(path) as zip_file, connection.constraint_checks_disabled(), transaction.atomic():
        if Person.objects.exists() or Resource.objects.exists():
            raise BackupError("This installation has people or resources already. Restore into an empty one.")
        manifest = archive.read_manifest(zip_file)
        try:
            _load_tables(zip_file, manifest, _migrate_to_backup_state(manifest), progress)
            call_command("migrate", verbosity=0, skip_checks=True, backup_enabled=False)
            reset_log()
            repair_index()
        except DatabaseError as error:
            raise BackupError(f"The database refused the backup's data, and nothing was restored: {error}") from None
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "PRAGMA optimize")
    return manifest


def _migrate_to_backup_state(manifest: Manifest) -> list[Table]:
    """Empty all tables, unapply the migrations that `manifest` does not list, and return the resulting tables."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    backup_migrations = {(app, name) for app, name in manifest["migrations"]}
    if manifest["format"] > archive.FORMAT_VERSION or not backup_migrations <= set(loader.disk_migrations):
        raise BackupError("This backup was made by a later release of Bookwheel. Upgrade first, then restore it.")
    table_names = [table.name for table in list_tables(loader.project_state().apps)]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), table_names, reset_sequences=True))
    full_plan = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
    rollback_plan = [
        (migration, True)
        for migration, _ in reversed(full_plan)
        if (migration.app_label, migration.name) not in backup_migrations
    ]
    if rollback_plan:
        executor.migrate([], rollback_plan)
    return list_tables(loader.project_state(sorted(backup_migrations & set(loader.graph.nodes))).apps)


def _load_tables(
    zip_file: zipfile.ZipFile, manifest: Manifest, tables: list[Table], progress: ProgressCallback
) -> None:
    expected_columns = {table.name: list(table.column_types) for table in tables}
    if manifest["columns"] != expected_columns or not set(expected_columns) <= set(zip_file.namelist()):
        raise BackupError("The backup is damaged: its tables are not the ones that its migrations make.")
    drop_triggers()
    if connection.vendor == "sqlite":
        connection.cursor().execute(f"PRAGMA cache_size = {BULK_PRAGMAS['cache_size']}")
    for index, table in enumerate(tables):
        progress(index, len(tables))
        table.write_batches(archive.read_table(zip_file, table))
        if table.name in manifest["last_ids"]:
            table.set_last_id(manifest["last_ids"][table.name])
    connection.check_constraints()
