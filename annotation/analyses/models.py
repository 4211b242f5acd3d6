from django.db import models

from annotation.labelling.scores.models import ModelRun
from annotation.projects.models import Member, Project
from annotation.questions.models import PropositionType


class Group(models.Model):
    """A named part of the corpus for the analyses, such as a party or a forum."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="groups", db_index=False)
    name = models.CharField(max_length=100)
    # {column: [value]}. A proposition belongs if any column has one of its values.
    members = models.JSONField(default=dict)
    # Its propositions are left out of every comparison, whatever else they belong to.
    is_left_out = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_group")]

    def __str__(self) -> str:
        return self.name


class Wave(models.Model):
    """One draw of a sample for one question, with all that an estimate needs to know of it."""

    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="waves", db_index=False)
    # Counted through the project. The waves of one draw share it.
    number = models.PositiveIntegerField()
    # How many were asked for, how many were drawn, and out of how many.
    size = models.PositiveIntegerField()
    drawn = models.PositiveIntegerField()
    pool = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    # The column whose small groups had a higher chance, or the names of such saved groups.
    favoured_column = models.TextField(blank=True)
    favoured_groups = models.JSONField(default=list)
    # None if all had the same chance. The scores are kept here, so a later run changes nothing.
    run = models.ForeignKey(ModelRun, models.SET_NULL, null=True, related_name="+")
    # Packed, along the pool: `ids` of propositions, `chances`, `is_drawn` and perhaps `scores`.
    arrays = models.BinaryField()
    # The option's key for each column of the scores. Empty for the chance of a yes.
    options = models.JSONField(default=list)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number", "type_id"]
        constraints = [models.UniqueConstraint(fields=["type", "number"], name="one_wave")]

    def __str__(self) -> str:
        return f"Draw {self.number}, type {self.type_id}"


class ScoreChunk(models.Model):
    """A run's scores of some propositions for one question. Unlike predictions, they need no items,
    and so no split, and they hold every option.
    """

    run = models.ForeignKey(ModelRun, models.CASCADE, related_name="+")
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="+")
    # As a wave's: `ids` and `scores`.
    arrays = models.BinaryField()
    options = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Scores of run {self.run_id}, type {self.type_id}"


class KeptReading(models.Model):
    """A cache, which no backup holds: see `queries/kept.py`."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="kept_readings")
    digest = models.CharField(max_length=64)
    value = models.BinaryField()

    def __str__(self) -> str:
        return self.digest
