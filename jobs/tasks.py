from datetime import timedelta

from django.utils import timezone

from jobs import retention
from jobs.queue import SLOW_QUEUE, ProgressCallback, job


@job(name="jobs.delete_expired_records", queue=SLOW_QUEUE, interval=timedelta(hours=1))
def delete_expired_records(progress: ProgressCallback) -> None:
    retention.delete_expired_records(timezone.now())
