from django.db import models

from annotation.models.append_only import AppendOnly
from annotation.models.items import Item
from annotation.models.jobs import Job
from annotation.models.projects import Member, Project
from annotation.models.types import PropositionType


class ModelRun(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    model = models.CharField(max_length=500)
    seed = models.PositiveIntegerField()
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.model}, run {self.pk}"


class Prediction(AppendOnly):
    run = models.ForeignKey(ModelRun, models.PROTECT, related_name="predictions", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="predictions")
    mean = models.FloatField()
    max = models.FloatField()
    # [[start, end]] of the words that the decision rests on.
    evidence = models.JSONField(null=True)
    # Proposed spans, in the form of a judgment's.
    spans = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item"], name="one_prediction")]


class Routing(AppendOnly):
    """One applied choice of k for one type."""

    class Ensemble(models.TextChoices):
        MEAN = "mean"
        MAX = "max"

    run = models.ForeignKey(ModelRun, models.PROTECT, related_name="routings")
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="routings")
    k = models.FloatField()
    ensemble = models.CharField(max_length=4, choices=Ensemble)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
