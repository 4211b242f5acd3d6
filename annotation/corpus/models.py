from functools import cache
from typing import TypeVar

from django.db import connection, models
from django.db.models import Q, TextChoices
from django.db.models.sql import Query

from annotation.projects.models import Member, Project

Row = TypeVar("Row", bound=models.Model)


class Split(TextChoices):
    TRAINING = "training"
    EVAL = "eval"
    HELDOUT = "heldout"


class Arrived(models.Manager["CorpusImport"]):
    def get_queryset(self) -> models.QuerySet["CorpusImport"]:
        return super().get_queryset().filter(arrival=None)


class CorpusImport(models.Model):
    """Files that were applied to a project, all at once."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="imports")
    file_name = models.CharField(max_length=255)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    formats = models.JSONField(default=list)
    # The keys that it gave to `Proposition.extra`, in the files' order.
    columns = models.JSONField(default=list)
    counts = models.JSONField(default=dict)
    rejected = models.JSONField(default=list)
    warnings = models.JSONField(default=list)
    # What a file of raw judgments set up besides its rows, for taking that back.
    study = models.JSONField(default=dict)
    # As `importing.contents.Contents`.
    contents = models.JSONField(default=dict)
    # What is kept of its plan: see `importing.summaries.outcome_of`.
    outcome = models.JSONField(default=dict)
    taken_back_at = models.DateTimeField(null=True)

    objects = Arrived()

    def __str__(self) -> str:
        return self.file_name


class Arrival(models.Model):
    """An import that is being saved. It and the rows with these ids are not there yet.

    Deleting this row shows them all at once. Only one at a time has any ids, and only on SQLite.
    """

    corpus_import = models.OneToOneField(CorpusImport, models.PROTECT, related_name="arrival")
    first_proposition = models.BigIntegerField(db_default=0)
    last_proposition = models.BigIntegerField(db_default=0)
    first_item = models.BigIntegerField(db_default=0)
    last_item = models.BigIntegerField(db_default=0)
    first_judgment = models.BigIntegerField(db_default=0)
    last_judgment = models.BigIntegerField(db_default=0)
    # The ids of the annotators that its judgments brought. They go if it is never finished.
    new_members = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Arrival of import {self.corpus_import_id}"


def has_arrived(row_id: str, table: str = "proposition") -> str:
    """SQL. It needs only the id, which every index of SQLite's has, so it changes no plan."""
    if connection.vendor != "sqlite":
        return "TRUE"
    first, last = (
        f"(SELECT COALESCE(MAX({end}_{table}), 0) FROM annotation_arrival)"
        for end in ("first", "last")
    )
    return f"(+{row_id} > {last} OR +{row_id} < {first})"


class ArrivedRows(models.Manager[Row]):
    """The propositions, items or judgments that meet `where`, and that no `Arrival` hides."""

    where = Q()

    def get_queryset(self) -> models.QuerySet[Row]:
        rows = super().get_queryset()
        rows.query = _query_of(self.model, self.where).chain()
        return rows


@cache
def _query_of(model: type[models.Model], where: Q) -> Query:
    """Built once, since most requests start from it dozens of times."""
    rows = model._base_manager.filter(where)
    if connection.vendor == "sqlite":
        template = has_arrived("%(expressions)s", str(model._meta.model_name))
        rows = rows.filter(models.Func("id", template=template, output_field=models.BooleanField()))
    return rows.query


class LeftOut(TextChoices):
    """Why a proposition is no part of the corpus."""

    BY_ADMIN = "by_admin", "left out by an admin"
    MERGED = "merged", "merged with a neighbour"
    SPLIT = "split", "split"
    REWORDED = "reworded", "reworded"
    NOT_A_PROPOSITION = "not_a_proposition", "ruled not a proposition"
    # It was never part of a file, so it is listed and counted nowhere.
    UNDONE = "undone", "made by an edit that was undone"


class InCorpus(ArrivedRows["Proposition"]):
    where = Q(left_out="")


class Proposition(models.Model):
    """A unit of text. The text never changes, because spans are code-point offsets into it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="propositions")
    external_id = models.CharField(max_length=255)
    text = models.TextField()
    speaker = models.CharField(max_length=255, blank=True)
    group = models.CharField(max_length=255, blank=True)
    # The file's other columns, by their headers.
    extra = models.JSONField(default=dict, blank=True)
    split = models.CharField(max_length=8, choices=Split, blank=True)
    # First met in an argument map, so a table may space its text differently.
    from_map = models.BooleanField(db_default=False)
    corpus_import = models.ForeignKey(
        CorpusImport, models.PROTECT, null=True, related_name="propositions"
    )
    # Why it is no part of the corpus. Its row stays, so that no import brings it back.
    left_out = models.CharField(max_length=20, choices=LeftOut, blank=True, db_default="")
    # Its order in the corpus, where that is not its id.
    position = models.FloatField(null=True)
    # In a round: its chance of being drawn for that one, given that no earlier round had it.
    chance = models.FloatField(null=True)

    # As `project.propositions` too. Only `stored` has those that are left out.
    objects = InCorpus()
    stored = ArrivedRows["Proposition"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "external_id"], name="one_text_per_id")
        ]
        indexes = [
            models.Index(fields=["project", "split", "left_out"], name="propositions_by_split"),
            models.Index(
                fields=["project", "position"],
                condition=models.Q(position__isnull=False),
                name="moved_propositions",
            ),
        ]

    def __str__(self) -> str:
        return self.external_id

    @property
    def place(self) -> tuple[float, int]:
        """Sorts in corpus order."""
        return self.pk if self.position is None else self.position, self.pk

    @property
    def why_left_out(self) -> str:
        if not self.left_out:
            return ""
        return f"This text is no longer in the corpus: it was {self.get_left_out_display()}."


class Derivation(models.Model):
    """A proposition that was made from another, by merging, splitting or rewording it."""

    proposition = models.ForeignKey(Proposition, models.PROTECT, related_name="origins")
    origin = models.ForeignKey(Proposition, models.PROTECT, related_name="successors")

    def __str__(self) -> str:
        return f"{self.proposition_id} from {self.origin_id}"


class ReplacedDetails(models.Model):
    """A proposition's details before a later import changed them, for taking that back."""

    corpus_import = models.ForeignKey(CorpusImport, models.PROTECT, related_name="replaced")
    proposition = models.ForeignKey(Proposition, models.PROTECT, related_name="+")
    speaker = models.CharField(max_length=255, blank=True)
    group = models.CharField(max_length=255, blank=True)
    extra = models.JSONField(default=dict, blank=True)
    position = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Details of {self.proposition_id}"


class LinksInCorpus(models.Manager["Link"]):
    def get_queryset(self) -> models.QuerySet["Link"]:
        return super().get_queryset().filter(premise__left_out="", claim__left_out="")


class Link(models.Model):
    class Kind(models.TextChoices):
        SUPPORT = "support"
        ATTACK = "attack"
        REPHRASE = "rephrase"

    premise = models.ForeignKey(
        Proposition, models.PROTECT, related_name="links_to_claims", db_index=False
    )
    claim = models.ForeignKey(Proposition, models.PROTECT, related_name="links_from_premises")
    kind = models.CharField(max_length=8, choices=Kind)
    corpus_import = models.ForeignKey(CorpusImport, models.PROTECT, null=True, related_name="links")

    objects = LinksInCorpus()
    stored = models.Manager()  # noqa: DJ012 (the first manager is the default)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["premise", "claim", "kind"], name="one_link_per_pair")
        ]

    def __str__(self) -> str:
        return f"{self.premise_id} {self.kind} {self.claim_id}"
