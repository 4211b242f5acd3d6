from django.db import models

from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType
from annotation.questions.spans import spans_from_json
from mlworker.llm.exchange.records import is_loopback

MAX_ADDRESS = 500
MAX_MODEL = 200


class Endpoint(models.Model):
    """The site's one LLM. Without this row, nothing is ever sent."""

    address = models.CharField(max_length=MAX_ADDRESS)
    model = models.CharField(max_length=MAX_MODEL)
    # The key itself is in no table, and so in no dump or backup: see `key_file`.
    has_key = models.BooleanField(default=False)
    side_by_side = models.PositiveSmallIntegerField(default=4)
    requests_per_minute = models.PositiveIntegerField(default=0)
    timeout_seconds = models.PositiveIntegerField(default=120)
    reply_tokens = models.PositiveIntegerField(default=300)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_endpoint")]

    def __str__(self) -> str:
        return f"{self.model} at {self.address}"

    @property
    def is_unencrypted(self) -> bool:
        return self.address.startswith("http:") and not is_loopback(self.address)


class Consent(models.Model):
    """An admin's agreement that a project's texts go to one model at one address, up to a cap."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="llm_consents")
    address = models.CharField(max_length=MAX_ADDRESS)
    model = models.CharField(max_length=MAX_MODEL)
    # Null from the command line.
    given_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    given_at = models.DateTimeField(auto_now_add=True)
    ended_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)
    # False where it ended because the endpoint changed.
    is_withdrawn = models.BooleanField(default=False)

    # In tokens. A request counts at its most until the server has said what it used.
    cap = models.PositiveBigIntegerField()
    spent = models.PositiveBigIntegerField(default=0)
    # The part of `spent` that no server has confirmed.
    assumed = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=models.Q(ended_at=None), name="one_consent"
            )
        ]

    def __str__(self) -> str:
        return f"Consent {self.pk}"

    @property
    def left(self) -> int:
        return max(self.cap - self.spent, 0)


class WrittenExample(models.Model):
    """A text that the LLM wrote and labelled. It is no proposition: only training reads it."""

    type = models.ForeignKey(
        PropositionType, models.CASCADE, related_name="written_examples", db_index=False
    )
    text = models.TextField()
    # Of the text apart from case and spacing.
    digest = models.CharField(max_length=64)
    # As a judgment's.
    value = models.CharField(max_length=9)
    spans = models.JSONField(null=True)
    # It was asked to look like another option.
    is_hard = models.BooleanField(default=False)
    guideline_version = models.IntegerField()
    model = models.CharField(max_length=MAX_MODEL)
    # Its arguments record the prompt.
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["type", "digest", "guideline_version"], name="one_written_example"
            )
        ]

    def __str__(self) -> str:
        return self.text

    @property
    def option(self) -> str:
        spec = self.type.spec
        return spec.name_of(self.value) if self.value in spec.ranks else "a removed option"

    @property
    def quotes(self) -> list[tuple[str, str]]:
        names = {each.key: each.name for each in self.type.spec.span_labels}
        spans = spans_from_json(self.spans or ())
        return [(names[key], self.text[start:end]) for key, start, end in spans if key in names]
