from datetime import timedelta

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from accounts.requests import AuthenticatedRequest
from bookwheel import mail, status
from bookwheel.backup import automatic
from jobs import queue
from jobs.models import Job
from jobs.storage import artifacts
from library.embeddings import backlog, vectors

MAX_FAILED_JOBS_SHOWN = 50


@require_safe
@permission_required("jobs.view_job", raise_exception=True)
def show_status(request: AuthenticatedRequest) -> HttpResponse:
    workers_context = {
        "queues": status.get_queue_statuses(),
        "running_jobs": Job.objects.filter(status=Job.Status.RUNNING).order_by("pk"),
    }
    if request.htmx:
        return render(request, "admin/status/page.html#workers", workers_context)
    failed_jobs = Job.objects.filter(status=Job.Status.FAILED).order_by("-finished")
    missing_vector_count = vectors.count_missing_vectors() if settings.TEXT_MODEL else 0
    encoding_duration = backlog.estimate_duration(missing_vector_count) if missing_vector_count else None
    page_context = {
        "title": _("Status"),
        "problems": status.find_problems(),
        "failed_jobs": failed_jobs[:MAX_FAILED_JOBS_SHOWN],
        "failed_count": failed_jobs.count(),
        "artifacts": [
            (str(artifact.name).replace("-", " "), artifact) for artifact in artifacts.list_stored_artifacts()
        ],
        "text_model": settings.TEXT_MODEL,
        "missing_vector_count": missing_vector_count,
        "encoding_end_time": encoding_duration and timezone.now() + max(encoding_duration, timedelta(minutes=2)),
        "database_name": connection.display_name,
        "uses_redis": bool(settings.REDIS_URL),
        "backups_enabled": automatic.is_enabled(),
        "last_backup_time": status.get_last_backup_time(),
        "mail_enabled": settings.MAIL_ENABLED,
    }
    return render(request, "admin/status/page.html", admin.site.each_context(request) | workers_context | page_context)


@require_POST
@permission_required("jobs.change_job", raise_exception=True)
def retry_job(request: AuthenticatedRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    if queue.retry_failed_job(job):
        messages.success(request, _("“%(job)s” is back in the queue.") % {"job": job})
    return redirect("status")


@require_POST
@permission_required("jobs.change_job", raise_exception=True)
def send_test_mail(request: AuthenticatedRequest) -> HttpResponse:
    try:
        messages.success(request, mail.send_test_mail(request.user.email or settings.OPERATOR_EMAIL))
    except mail.MailDeliveryError as error:
        messages.error(request, str(error))
    return redirect("status")


urlpatterns = [
    path("admin/status/", admin.site.admin_view(show_status), name="status"),
    path("admin/status/jobs/<int:pk>/retry/", admin.site.admin_view(retry_job), name="retry-job"),
    path("admin/status/test-mail/", admin.site.admin_view(send_test_mail), name="test-mail"),
]
