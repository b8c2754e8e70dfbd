"""The periodic sweep: recovers lost jobs and enqueues scheduled tasks. It runs every few seconds."""

from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from jobs.models import Job
from jobs.queue import compute_lease_expiry, publish_job
from jobs.runner import load_tasks, record_heartbeat, schedule_retry

ONE_DAY = timedelta(days=1)
NIGHTLY_RUN_HOUR = 1
MIN_MAINTENANCE_INTERVAL = timedelta(hours=1)


def sweep_queue(queue: str) -> None:
    """Requeue the jobs of `queue` whose lease has expired, republish its overdue jobs and enqueue its due tasks."""
    record_heartbeat(queue)
    jobs = Job.objects.filter(queue=queue).order_by("pk")
    for job in jobs.filter(status=Job.Status.RUNNING, due__lte=timezone.now()):
        schedule_retry(job, _("The worker stopped while running this job."))
    for job in jobs.filter(status=Job.Status.WAITING, due__lte=timezone.now()):
        Job.objects.filter(pk=job.pk, status=Job.Status.WAITING).update(due=compute_lease_expiry())
        publish_job(job)
    enqueue_scheduled_tasks(queue, timezone.now())


def enqueue_scheduled_tasks(queue: str, now: datetime) -> None:
    """Enqueue the periodic tasks of `queue` that have no unfinished job and none that finished in the current period.

    Maintenance tasks take turns, most frequent first, so that an import or a request waits for at most one of them.
    """
    tasks = {task.compute_key(): task for task in load_tasks().values() if task.queue == queue}
    intervals = {key: task.interval for key, task in tasks.items() if task.interval}
    rows = Job.objects.filter(key__in=intervals).values_list("key", "finished")
    current_keys = {
        key for key, finished in rows if finished is None or finished >= compute_period_start(intervals[key], now)
    }
    has_maintenance_job = any(finished is None and intervals[key] >= MIN_MAINTENANCE_INTERVAL for key, finished in rows)
    for key in sorted(intervals, key=intervals.__getitem__):
        is_maintenance = intervals[key] >= MIN_MAINTENANCE_INTERVAL
        if key not in current_keys and not (is_maintenance and has_maintenance_job):
            # Every sweep reads these rows, and a task that runs each minute would accumulate thousands.
            Job.objects.filter(key=key, status=Job.Status.DONE).delete()
            tasks[key].enqueue()
            has_maintenance_job |= is_maintenance


def compute_period_start(interval: timedelta, now: datetime) -> datetime:
    """Return the time since which a task with `interval` must have finished, or else be due at `now`.

    Intervals of a day or longer are aligned to `NIGHTLY_RUN_HOUR`, local time.
    """
    if interval < ONE_DAY:
        return now - interval
    run_time = timezone.localtime(now).replace(hour=NIGHTLY_RUN_HOUR, minute=0, second=0, microsecond=0)
    return (run_time if run_time <= now else run_time - ONE_DAY) - (interval - ONE_DAY)
