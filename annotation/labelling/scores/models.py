from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import models

from annotation.common.append_only import AppendOnly
from annotation.jobs.models import Job
from annotation.labelling.machines.models import Machine
from annotation.labelling.models import Item
from annotation.projects.models import Member, Project
from annotation.questions.kinds import spec_of
from annotation.questions.models import PropositionType
from annotation.questions.spec import Spec


class Ensemble(models.TextChoices):
    """How the fold models' probabilities become one. Each is a field of Prediction."""

    MEAN = "mean"
    MAX = "max"


class ModelRun(models.Model):
    """One training. Its folder holds the examples, their folds and the weights."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="runs")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    model = models.CharField(max_length=500)
    seed = models.PositiveIntegerField()
    # A name, not a path, so that the data folder can move.
    folder_name = models.UUIDField(default=uuid4)
    # Another project's run, whose folder and figures this one shares. The run itself, once that
    # project is deleted: it is still not this project's own.
    borrowed_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    # Propositions learnt from, and how many of them are heldout.
    examples = models.PositiveIntegerField(default=0)
    heldout_examples = models.PositiveIntegerField(default=0)
    # The stand-ins that it also learnt from. No figure rests on them.
    machine_labelled = models.PositiveIntegerField(default=0, db_default=0)
    model_written = models.PositiveIntegerField(default=0, db_default=0)
    # Otherwise it has no folder, and its scores are `machine`'s answers up to the id `last_answer`.
    is_trained = models.BooleanField(default=True, db_default=True)
    machine = models.ForeignKey(Machine, models.SET_NULL, null=True, related_name="runs")
    last_answer = models.PositiveBigIntegerField(default=0, db_default=0)
    folds = models.PositiveSmallIntegerField(default=5)
    # Those that it reads beside each text.
    columns = models.JSONField(default=list)
    revision = models.CharField(max_length=200, blank=True)
    versions = models.JSONField(default=dict)
    seconds = models.FloatField(null=True)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    scored_at = models.DateTimeField(null=True)
    # The folder is gone; the figures and predictions stay.
    pruned_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.model}, run {self.pk}"

    @property
    def stand_ins(self) -> int:
        return self.machine_labelled + self.model_written

    @property
    def folder(self) -> Path:
        return settings.ARGUMARK_HOME / "models" / self.folder_name.hex


class TypeResult(models.Model):
    """What a run made of one type. The figures are out of fold, and none if it was not learnt."""

    run = models.ForeignKey(ModelRun, models.PROTECT, related_name="results", db_index=False)
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="results")
    is_learnt = models.BooleanField()
    # The question as it stood then. Read and set these two through `spec`.
    kind = models.CharField(max_length=20, blank=True)
    definition = models.JSONField(default=dict)
    # Of a borrowed run: this project's key for each option or span label of the model's.
    own_keys = models.JSONField(null=True)
    # The labels that the figures rest on.
    items = models.PositiveIntegerField()
    positives = models.PositiveIntegerField()
    # Of positive against default. With no default, the mean over the options.
    precision = models.FloatField(null=True)
    recall = models.FloatField(null=True)
    f1 = models.FloatField(null=True)
    auc = models.FloatField(null=True)
    accuracy = models.FloatField(null=True)
    macro_f1 = models.FloatField(null=True)
    # The accuracy of always giving the commonest option.
    baseline = models.FloatField(null=True)
    # The share of the labels that the machine would have sent to the adjudicator.
    disputed = models.FloatField(null=True)
    # For a choice or a scale, by key: {"is_learnt", "items", "precision", "recall", "f1"}.
    options = models.JSONField(default=dict)
    # By ensemble: a `thresholds.Tally` of those labels.
    tallies = models.JSONField(default=dict)
    # It was learnt on top of the starter. While k is the starter's too, that one's tallies.
    is_started = models.BooleanField(default=False, db_default=False)
    starter_tallies = models.JSONField(default=dict, db_default={})
    # [proposition's external id, mean] of the positives that score lowest, and so decide k.
    lowest_positives = models.JSONField(default=list)
    # The project's own seconds per item at the time, where enough were recorded.
    annotate_seconds = models.FloatField(null=True)
    review_seconds = models.FloatField(null=True)

    class Meta:
        ordering = ["type_id"]
        constraints = [models.UniqueConstraint(fields=["run", "type"], name="one_result")]

    def __str__(self) -> str:
        return f"Run {self.run_id}, type {self.type_id}"

    @property
    def only_proposes(self) -> bool:
        """It has learnt spans, but seen too few noes to judge an answer or to cover an item."""
        return self.is_learnt and not self.tallies and self.type.has_spans

    @property
    def is_unmeasured(self) -> bool:
        """It was learnt from stand-ins, with too few people's labels to tell how well."""
        has_figures = self.accuracy is not None or bool(self.starter_tallies)
        return self.is_learnt and not has_figures and self.run.stand_ins > 0

    @property
    def spec(self) -> Spec:
        """A result that came in a file has none of its own."""
        return spec_of(self.kind, self.definition) if self.kind else self.type.spec

    @spec.setter
    def spec(self, spec: Spec) -> None:
        self.kind, self.definition = spec.kind, spec.to_json()


class Prediction(AppendOnly):
    run = models.ForeignKey(ModelRun, models.PROTECT, related_name="predictions", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="predictions", db_index=False)
    mean = models.FloatField()
    max = models.FloatField()
    # See `Item.machine_option`.
    option = models.CharField(max_length=9, blank=True, db_default="")
    confidence = models.FloatField(null=True)
    # [[start, end]] of the words that the decision rests on, strongest first.
    evidence = models.JSONField(null=True)
    # Proposed spans, in the form of a judgment's.
    spans = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "run"], name="one_prediction")]


class Routing(AppendOnly):
    """One applied choice of k for one type. With no run, k is 0 and all is annotated."""

    run = models.ForeignKey(ModelRun, models.PROTECT, null=True, related_name="routings")
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="routings")
    k = models.FloatField()
    ensemble = models.CharField(max_length=4, choices=Ensemble)
    audit_share = models.FloatField(default=0.0)
    # No choice of k, but the end of the type's earlier ones: see `standing_routings`.
    takes_back = models.BooleanField(default=False, db_default=False)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="routings")
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
