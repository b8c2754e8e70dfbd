from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Job(models.Model):
    """One enqueued run of a task, with its state, lease and progress."""

    class Status(models.TextChoices):
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("running")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")

    name = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    key = models.CharField(max_length=64, db_index=True, help_text="Equal for jobs that would do the same work.")
    queue = models.CharField(max_length=10)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    due = models.DateTimeField(default=timezone.now, help_text="When the sweep next looks: the end of the lease.")
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(status="running"), name="one_running_job_a_key")
        ]

    def __str__(self) -> str:
        return self.name.rpartition(".")[2].replace("_", " ")

    @property
    def percent(self) -> int:
        return 100 if self.status == self.Status.DONE else 100 * self.done // max(self.total, 1)


class Heartbeat(models.Model):
    """The time of the latest heartbeat from any worker of a queue."""

    queue = models.CharField(max_length=10, primary_key=True)
    seen = models.DateTimeField()


class StoredFile(models.Model):
    """An artifact or an upload. `name` is null until all its content is written."""

    name = models.CharField(max_length=200, unique=True, null=True)  # noqa: DJ001
    schema_version = models.PositiveSmallIntegerField(default=1, help_text="Of a trained model's arrays.")
    digest = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)


class Chunk(models.Model):
    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="chunks")
    data = models.BinaryField()
