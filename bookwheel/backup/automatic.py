"""Automatic backups of a SQLite installation: nightly, and before a migration."""

import time
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from bookwheel.backup.archive import BackupError
from bookwheel.backup.dump import INCOMPLETE_FILE_PREFIX, write_backup
from jobs.queue import ProgressCallback, ignore_progress

NIGHTLY, BEFORE_MIGRATION = "nightly", "before-migration"
RETENTION_DAYS = {BEFORE_MIGRATION: 30, INCOMPLETE_FILE_PREFIX: 1}
"""By file name prefix. Backups contain the data of since-erased users, so every kind must expire."""
SECONDS_PER_DAY = 86400


def is_enabled() -> bool:
    return connection.vendor == "sqlite" and settings.BACKUPS_KEPT > 0


def create_backup(prefix: str, progress: ProgressCallback = ignore_progress) -> Path:
    """Write a backup named with `prefix` and a timestamp to `BACKUP_DIR`, and return its path."""
    path = settings.BACKUP_DIR / f"{prefix}-{timezone.now():%Y%m%dT%H%M%SZ}.zip"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BackupError(f"The directory {path.parent} cannot be created: {error.strerror}.") from None
    write_backup(path, progress)
    return path


def list_backups(prefix: str) -> list[Path]:
    """Return the paths in `BACKUP_DIR` that are named with `prefix`, oldest first."""
    return sorted(settings.BACKUP_DIR.glob(f"{prefix}-*"))


def rotate_backups() -> None:
    """Delete all but the newest `BACKUPS_KEPT` nightly backups, and the files older than their `RETENTION_DAYS`."""
    expired_paths = list_backups(NIGHTLY)[: -settings.BACKUPS_KEPT]
    for prefix, days in RETENTION_DAYS.items():
        cutoff = time.time() - days * SECONDS_PER_DAY
        expired_paths += [path for path in list_backups(prefix) if path.stat().st_mtime < cutoff]
    for path in expired_paths:
        path.unlink()
