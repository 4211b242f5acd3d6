from django.db import models

from annotation.common.append_only import AppendOnly
from annotation.projects.models import Member, Project
from annotation.questions.kinds import spec_of
from annotation.questions.kinds.yes_no import YesNo
from annotation.questions.spec import Spec

UNANIMITY = "unanimity"
MOST_ANSWERS = 50


class VoteMethod(models.TextChoices):
    NONE = "", "Unanimity"
    MAJORITY = "majority", "Majority"
    DAWID_SKENE = "dawid-skene", "Dawid-Skene"


class PropositionType(models.Model):
    """One question that is asked of every proposition."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="types")
    key = models.SlugField(max_length=50, db_index=False)
    name = models.CharField(max_length=100)
    question = models.CharField(max_length=300)
    # Read and set these two through `spec`.
    kind = models.CharField(max_length=20, default=YesNo.kind)
    definition = models.JSONField(default=dict)
    # The highest number that an option's key has had, so that a removed one's is not used again.
    last_option_number = models.PositiveIntegerField(db_default=0, default=0)
    # Whether its covered items are finished by audit: see `labelling/audits/`.
    is_audited = models.BooleanField(default=False, db_default=False)
    # How its disputes are settled: see `labelling/votes/`.
    vote_method = models.CharField(
        max_length=11, choices=VoteMethod, blank=True, default="", db_default=""
    )
    min_confidence = models.FloatField(default=0, db_default=0)
    # Up to so many answers are asked for while an item is in doubt. 0 asks for no more.
    most_answers = models.PositiveSmallIntegerField(default=0, db_default=0)
    # Whether that was ever so. Hard items then have more answers, which agreement must allow for.
    has_asked_more = models.BooleanField(default=False, db_default=False)
    is_retired = models.BooleanField(default=False)
    guideline_version = models.PositiveIntegerField(default=1)
    # Labels made under this guideline version or a later one still hold.
    holds_from_version = models.PositiveIntegerField(default=1)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_type_per_key")]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> Spec:
        return spec_of(self.kind, self.definition)

    @spec.setter
    def spec(self, spec: Spec) -> None:
        self.kind, self.definition = spec.kind, spec.to_json()

    @property
    def vote_rule(self) -> str:
        """In words."""
        rule = self.get_vote_method_display()
        if self.min_confidence:
            rule += f" from {100 * self.min_confidence:g}%"
        elif self.vote_method:
            rule += " for every dispute"
        return rule + (f", up to {self.most_answers} answers" if self.most_answers else "")

    @property
    def has_spans(self) -> bool:
        return bool(self.spec.span_labels)


class Guideline(AppendOnly):
    """A frozen version of a type's guideline, in Markdown."""

    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="guidelines")
    version = models.PositiveIntegerField()
    body = models.TextField()
    earlier_labels_hold = models.BooleanField(default=True)
    published_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    published_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["type", "version"], name="one_per_version")]
