from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from jobs.models import Heartbeat, Job, StoredFile
from jobs.queue import QUICK_QUEUE
from jobs.retention import delete_expired_records
from jobs.runner import claim_job, fail_job, load_tasks
from jobs.sweeper import compute_period_start, enqueue_scheduled_tasks, sweep_queue
from tests.helpers import execute_job
from tests.jobs.sample_tasks import do_nothing, raise_error

pytestmark = pytest.mark.django_db


def test_worker_with_expired_lease_cannot_fail_job():
    stale_job = claim_job(do_nothing.enqueue().pk)
    Job.objects.update(due=timezone.now())
    sweep_queue(QUICK_QUEUE)
    assert claim_job(stale_job.pk)
    fail_job(stale_job, "stale error")
    assert Job.objects.get(pk=stale_job.pk).status == "running"


def test_repeated_lease_expiry_fails_job():
    job = do_nothing.enqueue()
    while claim_job(job.pk):
        Job.objects.update(due=timezone.now())
        sweep_queue(QUICK_QUEUE)
    job.refresh_from_db()
    assert (job.status, job.attempts, job.error) == ("failed", 4, "The worker stopped while running this job.")


def list_periodic_tasks():
    return [task for task in load_tasks().values() if task.interval and task.queue == "slow"]


def finish_periodic_tasks():
    for _task in list_periodic_tasks():
        sweep_queue("slow")
        Job.objects.filter(status="waiting").update(status="done", finished=timezone.now())


def test_sweeps_enqueue_periodic_tasks_once_and_record_heartbeat():
    finish_periodic_tasks()
    assert sorted(Job.objects.values_list("name", flat=True)) == sorted(task.name for task in list_periodic_tasks())
    assert Heartbeat.objects.get().queue == "slow"


def test_only_one_maintenance_task_is_queued_at_a_time():
    for _ in range(2):
        enqueue_scheduled_tasks("slow", timezone.now())
    queued_names = set(Job.objects.values_list("name", flat=True))
    frequent_names = {task.name for task in list_periodic_tasks() if task.interval < timedelta(hours=1)}
    assert frequent_names < queued_names
    assert len(queued_names - frequent_names) == 1


def test_due_periodic_task_replaces_its_done_jobs_and_keeps_failed_ones():
    finish_periodic_tasks()
    task_count = Job.objects.update(finished=timezone.now() - timedelta(days=2))
    Job.objects.filter(name="jobs.delete_expired_records").update(status="failed")
    finish_periodic_tasks()
    assert sorted(Job.objects.values_list("status", flat=True)) == [*["done"] * task_count, "failed"]
    assert not Job.objects.filter(status="done", finished__lt=timezone.now() - timedelta(days=1)).exists()


def test_idle_scheduling_takes_one_query(django_assert_num_queries):
    enqueue_scheduled_tasks("slow", timezone.now())
    with django_assert_num_queries(1):
        enqueue_scheduled_tasks("slow", timezone.now())


@pytest.mark.parametrize(
    ("interval", "day_and_hour", "expected_day_and_hour"),
    [
        (timedelta(hours=6), (10, 15), (10, 9)),
        (timedelta(days=1), (10, 15), (10, 0)),
        (timedelta(days=1), (9, 23), (9, 0)),
        (timedelta(days=7), (10, 15), (4, 0)),
    ],
)
def test_daily_periods_start_at_1am_local_time(interval, day_and_hour, expected_day_and_hour):
    with timezone.override("Europe/Berlin"):
        period_start = compute_period_start(interval, datetime(2030, 1, *day_and_hour, tzinfo=UTC))
    assert period_start == datetime(2030, 1, *expected_day_and_hour, tzinfo=UTC)


def test_expired_jobs_and_orphaned_files_are_deleted(settings):
    done_job = execute_job(do_nothing.enqueue())
    failed_job = execute_job(raise_error.enqueue(error_type="permanent"))
    StoredFile.objects.create()
    orphan_path = settings.DATA_DIR / "scratch-orphan"
    orphan_path.touch()
    delete_expired_records(timezone.now())
    assert set(Job.objects.all()) == {done_job, failed_job}
    assert (StoredFile.objects.count(), orphan_path.exists()) == (1, True)
    delete_expired_records(timezone.now() + timedelta(days=9))
    assert set(Job.objects.all()) == {failed_job}
    assert (StoredFile.objects.count(), orphan_path.exists()) == (0, False)
