import socket
from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.projects.models import Member, Project


class Job(models.Model):
    """A piece of background work. This row holds its state, and a Celery message only its id."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"  # for its parts
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING)

    project = models.ForeignKey(Project, models.PROTECT, related_name="jobs")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="parts")
    kind = models.CharField(max_length=50)
    lane = models.CharField(max_length=20)
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=9, choices=Status, default=Status.QUEUED, db_index=True)
    # Rises with every claim, so that the worker of an earlier attempt can no longer write.
    attempt = models.PositiveIntegerField(default=0)
    # The process that runs the latest attempt: see `Worker.name_of`.
    worker = models.CharField(max_length=255, blank=True, default="")
    lost_workers = models.PositiveSmallIntegerField(default=0)
    # False once stopping would leave its work half done.
    can_cancel = models.BooleanField(default=True)
    progress = models.FloatField(default=0.0)
    # For a part: how much of its parent's progress it makes up.
    weight = models.FloatField(default=0.0)
    message = models.CharField(max_length=300, blank=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    woken_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    def this_attempt(self) -> models.QuerySet["Job"]:
        """The job's row, or no row once this attempt has ended or been replaced."""
        return Job.objects.filter(pk=self.pk, attempt=self.attempt, status=self.Status.RUNNING)

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def title(self) -> str:
        kind = settings.JOB_KINDS.get(self.kind)
        return kind.title if kind else self.kind

    @property
    def seconds(self) -> float | None:
        if self.started_at is None or self.finished_at is None:
            return None
        return (self.finished_at - self.started_at).total_seconds()


class Worker(models.Model):
    """A Celery worker's latest heartbeat."""

    SILENCE = timedelta(seconds=10)

    name = models.CharField(max_length=255)
    lane = models.CharField(max_length=20)
    seen_at = models.DateTimeField()
    # It lives and is idle, yet leaves a job waiting: see `StallWatch`.
    is_stalled = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "lane"], name="one_worker")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_alive(self) -> bool:
        return self.seen_at >= timezone.now() - self.SILENCE

    @staticmethod
    def name_of(process_id: int) -> str:
        return f"{process_id}@{socket.gethostname()}"

    @classmethod
    def alive(cls) -> models.QuerySet["Worker"]:
        return cls.objects.filter(seen_at__gte=timezone.now() - cls.SILENCE)
