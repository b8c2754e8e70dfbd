import re

import pytest
from django.conf import settings

from bookwheel.cli import PROJECT_APPS
from jobs.runner import claim_job, load_tasks
from tests.helpers import execute_job
from tests.jobs.sample_tasks import do_nothing, failed_jobs, raise_error
from tests.services import ROOT

pytestmark = pytest.mark.django_db


def test_task_modules_lists_every_module_that_declares_a_task():
    declaring_modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for app in (*PROJECT_APPS, "jobs")
        for path in (ROOT / app).rglob("*.py")
        if re.search(r"^@(\w+\.)*job\(", path.read_text(), re.MULTILINE)
    }
    assert sorted(settings.TASK_MODULES) == sorted(declaring_modules)
    assert declaring_modules <= {task.function.__module__ for task in load_tasks().values()}


def test_jobs_with_equal_keys_never_run_concurrently():
    assert claim_job(do_nothing.enqueue().pk)
    assert execute_job(do_nothing.enqueue()).status == "waiting"


def test_permanent_error_fails_job_without_retry():
    job = execute_job(raise_error.enqueue(error_type="permanent"))
    assert (job.status, job.error, failed_jobs[-1].error) == ("failed", "sample message", "sample message")


@pytest.mark.parametrize("error_type", ["retryable", "unexpected"])
def test_other_errors_fail_job_once_after_max_attempts(error_type):
    failed_jobs.clear()
    job = raise_error.enqueue(error_type=error_type)
    assert [execute_job(job).status for _ in range(5)] == ["waiting"] * 3 + ["failed"] * 2
    assert failed_jobs == [job]


def test_unexpected_error_message_is_not_stored():
    """The message can contain personal data."""
    assert execute_job(raise_error.enqueue(error_type="retryable")).error == "sample message"
    error = execute_job(raise_error.enqueue(error_type="unexpected")).error
    assert "KeyError" in error
    assert "sample message" not in error
