"""Job execution: claiming a job, renewing its lease and recording its result."""

import contextlib
import logging
import threading
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Self

from django.conf import settings
from django.db import Error, IntegrityError, close_old_connections, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from jobs.models import Heartbeat, Job
from jobs.outages import find_outage
from jobs.queue import PermanentJobError, RetryableJobError, Task, compute_lease_expiry, publish_job, task_registry

MAX_ATTEMPTS = 4
RETRY_BACKOFF_SECONDS = 5
LEASE_RENEWAL_INTERVAL_SECONDS = 1

logger = logging.getLogger(__name__)


@cache
def load_tasks() -> dict[str, Task]:
    """Import the modules in `TASK_MODULES` and return the registered tasks by name."""
    for module_name in settings.TASK_MODULES:
        import_module(module_name)
    return task_registry


def run_job(job_id: int) -> None:
    """Claim and run the job `job_id` and record its result. Do nothing if it cannot be claimed."""
    job = claim_job(job_id)
    if job is None:
        return
    try:
        with Lease(job) as lease:
            load_tasks()[job.name].function(lease.report_progress, **job.arguments)
    except PermanentJobError as error:
        fail_job(job, str(error))
    except RetryableJobError as error:
        schedule_retry(job, str(error))
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.pk, job)
        close_old_connections()
        # Librarians can read `Job.error`, and the exception's message can contain personal data.
        message = _("An unexpected %(kind)s. The worker's log has the details.") % {"kind": type(error).__name__}
        schedule_retry(job, outage.kind.message if (outage := find_outage(error)) else message)
    except SystemExit:
        release_job(job)
        raise
    else:
        filter_leased_job(job).update(
            status=Job.Status.DONE, error="", finished=timezone.now(), done=job.total, total=job.total
        )
    # A job with the same key could not be claimed while this one was running.
    for blocked_job in Job.objects.filter(key=job.key, status=Job.Status.WAITING).exclude(pk=job.pk):
        publish_job(blocked_job)


def claim_job(job_id: int) -> Job | None:
    """Mark the job as running and return it. Return None if it is not waiting or a job with its key is running."""
    waiting_jobs = Job.objects.filter(pk=job_id, status=Job.Status.WAITING)
    with contextlib.suppress(IntegrityError), transaction.atomic():
        if waiting_jobs.update(status=Job.Status.RUNNING, attempts=F("attempts") + 1, due=compute_lease_expiry()):
            return Job.objects.get(pk=job_id)
    return None


def filter_leased_job(job: Job) -> QuerySet[Job]:
    """Return a queryset of the row of `job`, which is empty once this attempt has lost the lease."""
    return Job.objects.filter(pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts)


def schedule_retry(job: Job, error: str) -> None:
    """Requeue `job` with quadratic backoff, or fail it with `error` after `MAX_ATTEMPTS`."""
    if job.attempts >= MAX_ATTEMPTS:
        fail_job(job, error)
    else:
        delay = timedelta(seconds=RETRY_BACKOFF_SECONDS * (job.attempts - 1) ** 2)
        filter_leased_job(job).update(status=Job.Status.WAITING, error=error, due=timezone.now() + delay)


def release_job(job: Job) -> None:
    """Requeue `job` at worker shutdown, without counting the interrupted attempt."""
    filter_leased_job(job).update(status=Job.Status.WAITING, attempts=job.attempts - 1, due=timezone.now())


def fail_job(job: Job, error: str) -> None:
    """Mark `job` as failed and call its task's `on_failure`, unless this attempt has lost the lease."""
    if filter_leased_job(job).update(status=Job.Status.FAILED, error=error, finished=timezone.now()):
        task = load_tasks().get(job.name)
        if task and task.on_failure:
            job.refresh_from_db()
            task.on_failure(job)


def record_heartbeat(queue: str) -> None:
    heartbeat = Heartbeat(queue=queue, seen=timezone.now())
    Heartbeat.objects.bulk_create([heartbeat], update_conflicts=True, unique_fields=["queue"], update_fields=["seen"])


class Lease:
    """Renews a running job's lease and stores its progress, from a thread with its own database connection."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.stop_event = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.run_renewal_loop, daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stop_event.set()

    def report_progress(self, done: int, total: int) -> None:
        self.job.done, self.job.total = int(done), int(total)

    def run_renewal_loop(self) -> None:
        while not self.stop_event.wait(LEASE_RENEWAL_INTERVAL_SECONDS):
            try:
                with transaction.atomic():
                    filter_leased_job(self.job).update(
                        due=compute_lease_expiry(), done=self.job.done, total=self.job.total
                    )
                    record_heartbeat(self.job.queue)
            except Error:
                connection.close()
        connection.close()
