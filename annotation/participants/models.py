from datetime import timedelta

from django.db import models
from django.utils import timezone

from annotation.projects.models import Member, Project

# Someone who has been silent for this long, and whose leases have ended, gives their place back.
AWAY_MINUTES = 30
TRIAL_TEXTS = 3


class Platform(models.TextChoices):
    PROLIFIC = "prolific", "Prolific"
    OTHER = "other", "A class, or another platform"


class Status(models.TextChoices):
    STARTED = "started", "At work"
    FINISHED = "finished", "Finished"
    RAN_DRY = "ran_dry", "Finished early: no work left"
    SCREENED_OUT = "screened_out", "Did not qualify"


COMPLETED = (Status.FINISHED, Status.RAN_DRY)


class StudyLink(models.Model):
    """An address at which people label without an account."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="study_links")
    # Kept as it is, unlike an invitation's: it is made to be published.
    token = models.CharField(max_length=32, unique=True)
    name = models.CharField(max_length=100)
    platform = models.CharField(max_length=8, choices=Platform)
    consent = models.TextField()
    # Texts for each participant, each with all the questions that are open on it.
    quota = models.PositiveIntegerField()
    places = models.PositiveIntegerField()
    starts_per_minute = models.PositiveIntegerField()
    # How many known answers the qualification asks, and how many of them must be right.
    questions = models.PositiveSmallIntegerField()
    pass_mark = models.PositiveSmallIntegerField()
    # Where one of the first two is blank, each participant gets a code of their own.
    completion_code = models.CharField(max_length=64, blank=True)
    screened_out_code = models.CharField(max_length=64, blank=True)
    no_consent_code = models.CharField(max_length=64, blank=True)
    id_parameter = models.CharField(max_length=40)
    # With {code} and {id} to be filled in.
    return_url = models.CharField(max_length=500, blank=True)
    is_closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def away_minutes(self) -> int:
        return max(AWAY_MINUTES, self.project.lease_minutes)

    @property
    def is_prolific(self) -> bool:
        return self.platform == Platform.PROLIFIC


class RealParticipants(models.Manager["Participant"]):
    def get_queryset(self) -> models.QuerySet["Participant"]:
        return super().get_queryset().filter(is_trial=False)


class Participant(models.Model):
    """Someone who agreed to take part. They have no account, and their member has no role, so
    nothing is open to them but the pages under their link.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="participants")
    link = models.ForeignKey(StudyLink, models.PROTECT, related_name="participants")
    member = models.OneToOneField(Member, models.PROTECT, related_name="participant")
    # What the platform or the class calls them. It is kept here alone, and proves nothing.
    platform_id = models.CharField(max_length=100)
    id_digest = models.CharField(max_length=64)
    study_id = models.CharField(max_length=100, blank=True)
    session_id = models.CharField(max_length=100, blank=True)
    # Of the secret in their browser and in their resume link, which is what proves who they are.
    digest = models.CharField(max_length=64, unique=True)
    # The text that they agreed to, at `started_at`.
    consent = models.TextField()
    has_read_guideline = models.BooleanField(default=False)
    # Drawn at the start, so that it cannot be drawn again: see `queries/qualification.py`.
    qualification = models.JSONField(default=list)
    pass_mark = models.PositiveSmallIntegerField(default=0)
    texts = models.PositiveIntegerField(default=0)
    status = models.CharField(max_length=12, choices=Status, default=Status.STARTED)
    code = models.CharField(max_length=64, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # An admin who tries the link out. They take no place, and give no label.
    is_trial = models.BooleanField(default=False)

    objects = RealParticipants()
    stored = models.Manager()  # noqa: DJ012 (the first manager is the default)

    class Meta:
        ordering = ["id"]
        constraints = [
            # Across links too: as two members, one person could answer an item twice.
            models.UniqueConstraint(fields=["project", "id_digest"], name="one_participant_per_id")
        ]

    def __str__(self) -> str:
        return self.member.name

    @property
    def quota(self) -> int:
        return min(self.link.quota, TRIAL_TEXTS) if self.is_trial else self.link.quota

    @property
    def has_ended(self) -> bool:
        return self.status != Status.STARTED

    @property
    def is_away(self) -> bool:
        silence = timezone.now() - self.seen_at
        return not self.has_ended and silence > timedelta(minutes=self.link.away_minutes)

    @property
    def asked(self) -> int:
        return sum("given" in each for each in self.qualification)

    @property
    def right(self) -> int:
        return sum(each.get("is_right", False) for each in self.qualification)

    @property
    def is_qualified(self) -> bool:
        is_through = self.has_read_guideline and self.asked == len(self.qualification)
        return is_through and self.right >= self.pass_mark
