from django.db import models
from django.utils import timezone

from annotation.common.append_only import AppendOnly
from annotation.corpus.models import CorpusImport, Proposition
from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from annotation.questions.answer import Answer
from annotation.questions.models import PropositionType

MAX_NAME = 100
MAX_REASON = 500


class Machine(models.Model):
    """A source of answers that is no person. They never become labels, and it is no Member."""

    class Kind(models.TextChoices):
        IMPORTED = "imported", "Imported"
        LLM = "llm", "LLM"

    project = models.ForeignKey(Project, models.PROTECT, related_name="machines", db_index=False)
    name = models.CharField(max_length=MAX_NAME)
    kind = models.CharField(max_length=8, choices=Kind)
    # {"model", "prompt", "settings"}. Releases publish it, so it holds no address and no key.
    record = models.JSONField(default=dict)
    # Left out of comparisons, exports and releases. Its answers stay.
    is_hidden = models.BooleanField(default=False)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_machine")]

    def __str__(self) -> str:
        return self.name


class MachineAnswer(AppendOnly):
    """A machine's newest row on a proposition and a question stands."""

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="answers", db_index=False)
    proposition = models.ForeignKey(Proposition, models.PROTECT, related_name="machine_answers")
    type = models.ForeignKey(
        PropositionType, models.PROTECT, related_name="machine_answers", db_index=False
    )
    # An option's key. Blank where it was asked and gave no usable answer.
    value = models.CharField(max_length=9, blank=True)
    # As a judgment's.
    spans = models.JSONField(null=True)
    choice = models.CharField(max_length=6, blank=True, db_default="")
    # 1 - P(default option), where the machine gave one.
    probability = models.FloatField(null=True)
    # For an LLM: "logprobs", or "stated" where it rests on the confidence that the reply states.
    probability_from = models.CharField(max_length=8, blank=True, db_default="")
    reason = models.TextField(blank=True, db_default="")
    guideline_version = models.IntegerField()
    corpus_import = models.ForeignKey(
        CorpusImport, models.PROTECT, null=True, related_name="machine_answers", db_index=False
    )
    job = models.ForeignKey(
        Job, models.PROTECT, null=True, related_name="machine_answers", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["machine", "type", "proposition", "id"], name="machine_answers")
        ]

    @property
    def answer(self) -> Answer:
        return Answer.in_row(self)
