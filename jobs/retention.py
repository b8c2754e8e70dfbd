"""Deletion of finished jobs and orphaned files."""

from datetime import datetime, timedelta

from jobs.models import Job
from jobs.storage.files import delete_orphaned_files

DONE_JOB_RETENTION = timedelta(days=8)
FAILED_JOB_RETENTION = timedelta(days=30)
ORPHANED_FILE_RETENTION = timedelta(days=1)


def delete_expired_records(now: datetime) -> None:
    """Delete the finished jobs and orphaned files whose retention period has ended by `now`."""
    Job.objects.filter(status=Job.Status.DONE, finished__lt=now - DONE_JOB_RETENTION).delete()
    Job.objects.filter(status=Job.Status.FAILED, finished__lt=now - FAILED_JOB_RETENTION).delete()
    delete_orphaned_files(now - ORPHANED_FILE_RETENTION)
