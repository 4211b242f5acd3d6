from django.db import models
from django.db.models import Q, TextChoices
from django.utils import timezone

from annotation.common.append_only import AppendOnly, AppendOnlyQuerySet
from annotation.corpus.models import ArrivedRows, CorpusImport, Proposition, Split
from annotation.projects.models import Member, Project
from annotation.questions.answer import Answer
from annotation.questions.models import PropositionType


class Queue(TextChoices):
    TRAINING = "training"
    EVAL = "eval"
    ANNOTATE = "annotate"
    REVIEW = "review"
    # Never worked here: marks a judgment from a file that names no queue.
    IMPORTED = "imported"


class State(TextChoices):
    WAITING = "waiting", "Not in a queue"
    OPEN = "open", "In a queue"
    DISPUTED = "disputed", "With the adjudicator"
    FINAL = "final", "Final"


# While a proposition is left out, the state of its items and the status of their answered
# assignments. It is not among the choices, so nothing that counts those meets it.
LEFT_OUT = "left_out"


class Origin(TextChoices):
    """How a final label came to be."""

    IMPORTED = "imported", "Imported"
    SINGLE = "single", "One annotator"
    AGREED = "agreed", "Annotators agreed"
    VOTED = "voted", "Settled by vote"
    ADJUDICATED = "adjudicated", "Adjudicated"
    # The default answer, which nobody has seen: see `audits/`.
    MACHINE = "machine", "The machine, after an audit"


class Dispute(TextChoices):
    """Why an item is with the adjudicator."""

    ANNOTATORS = "annotators", "Annotators disagree"
    MACHINE = "machine", "The machine disagrees"
    UNSURE = "unsure", "An answer is unsure"
    RAISED = "raised", "Raised by an annotator"
    DETAILS = "details", "Spans or their choice differ"


# Multiplying by this odd number shuffles ids without collisions, in Python and in SQL alike.
RANK_MULTIPLIER = 2_654_435_761
RANK_RANGE = 2**32


def rank_of(proposition_id: int) -> int:
    return proposition_id * RANK_MULTIPLIER % RANK_RANGE


class Round(models.Model):
    """A batch of training propositions, labelled between two discussions."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rounds")
    number = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    opened_at = models.DateTimeField(auto_now_add=True)
    # How many propositions it was drawn from. None in a round from before chances were recorded.
    pool = models.PositiveIntegerField(null=True)
    # Whether likely positives had a higher chance. Figures then need weights: see `chances.py`.
    is_enriched = models.BooleanField(default=False, db_default=False)
    # The ids of the propositions that it took from heldout, to which closing it returns them.
    from_heldout = models.JSONField(default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_round")]

    def __str__(self) -> str:
        return f"Round {self.number}"


SAMPLED = Q(sample_chance__isnull=False)
# Only the sample has queued it, so to rounds, eval and splits it is as good as waiting.
ONLY_SAMPLED = SAMPLED & Q(queue=Queue.ANNOTATE, routing=None)
UNPLACED = Q(state=State.WAITING) | ONLY_SAMPLED
# A dispute that a vote has settled, and one for which it wants another answer.
SETTLED = Q(state=State.FINAL.value, origin=Origin.VOTED.value)
ASKED_AGAIN = Q(state=State.OPEN.value, answered__gte=models.F("wanted"))


class ItemsInCorpus(ArrivedRows["Item"]):
    where = ~Q(state=LEFT_OUT)


class Item(models.Model):
    """The unit of work: one proposition, one type. A pair with no row yet is waiting.

    Most foreign keys here have no index of their own: each would slow every import.
    """

    project = models.ForeignKey(Project, models.PROTECT, related_name="items", db_index=False)
    proposition = models.ForeignKey(
        Proposition, models.PROTECT, related_name="items", db_index=False
    )
    type = models.ForeignKey(PropositionType, models.PROTECT, related_name="items", db_index=False)
    split = models.CharField(max_length=8, choices=Split, blank=True, db_default="")
    # The order of work, shared by the items of one proposition: see `rank_of`.
    rank = models.BigIntegerField()

    # Where the item is sent. With no owner, any annotator may take it.
    queue = models.CharField(max_length=8, choices=Queue, blank=True, db_default="")
    owner = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+", db_index=False)
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+", db_index=False)
    wanted = models.SmallIntegerField(db_default=0)
    # Judgments under an older guideline version than this no longer count.
    min_guideline_version = models.IntegerField(db_default=0)

    # The machine's opinion, which people's answers are compared with.
    # `probability` is 1 - P(default option), and so 1 where there is no default.
    probability = models.FloatField(null=True)
    # For a choice or a scale: its likeliest option, and the chance that this is no dispute.
    machine_option = models.CharField(max_length=9, blank=True, db_default="")
    confidence = models.FloatField(null=True)
    run = models.ForeignKey("ModelRun", models.PROTECT, null=True, related_name="+", db_index=False)
    routing = models.ForeignKey(
        "Routing", models.PROTECT, null=True, related_name="+", db_index=False
    )
    is_audit = models.BooleanField(db_default=False)
    # If it was drawn for the estimates: its chance in that draw. Annotators are never told.
    sample_chance = models.FloatField(null=True)
    # If its question is finished by audit: its place in the random order and, while the audit is
    # accepted and has not drawn it, the guideline version under which it takes the default answer.
    audit_place = models.BigIntegerField(null=True)
    accepted_under = models.IntegerField(null=True)

    # Leases that are out, and how many more people may take the item.
    held = models.SmallIntegerField(db_default=0)
    unassigned = models.SmallIntegerField(db_default=0)

    # Copies of what `annotation.labelling.outcome.derive` says, kept so that they can be indexed.
    state = models.CharField(max_length=8, choices=State, db_default=State.WAITING.value)
    answered = models.SmallIntegerField(db_default=0)
    # The final option's key, and whether that is positive: any but the default option.
    # The machine's default answer has no `label`, which keeps it out of training and figures.
    option = models.CharField(max_length=9, blank=True, db_default="")
    label = models.BooleanField(null=True)
    origin = models.CharField(max_length=11, choices=Origin, blank=True, db_default="")
    dispute = models.CharField(max_length=10, choices=Dispute, blank=True, db_default="")
    guideline_version = models.IntegerField(null=True)

    # Only `stored` has the items of what is left out. Those have no label and none is unassigned,
    # so a search for either may use `stored` to stay inside an index that lacks `state`.
    objects = ItemsInCorpus()
    stored = ArrivedRows["Item"]()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["proposition", "type"], name="one_item")]
        indexes = [
            models.Index(
                fields=[
                    *("project", "split", "queue", "state", "type", "label", "owner"),
                    *("wanted", "guideline_version", "option"),
                ],
                name="item_counts",
            ),
            # With `unassigned` in it, counting a queue never has to read the table.
            models.Index(
                fields=["type", "queue", "owner", "rank", "unassigned"],
                condition=Q(unassigned__gt=0),
                name="free_items_of_type",
            ),
            models.Index(
                fields=["project", "queue", "owner", "rank"],
                condition=Q(unassigned__gt=0),
                name="free_items",
            ),
            models.Index(
                fields=["project", "queue", "rank"],
                condition=Q(unassigned__gt=0, sample_chance__isnull=False),
                name="free_sampled_items",
            ),
            models.Index(
                fields=["project"],
                condition=Q(unassigned__gt=0, unassigned__lt=models.F("wanted")),
                name="partly_taken_items",
            ),
            # Holds all that the adjudicator's queue is filtered and sorted by.
            models.Index(
                fields=[
                    *("project", "proposition", "type", "rank", "state", "split"),
                    *("dispute", "probability", "confidence", "min_guideline_version"),
                ],
                condition=Q(state=State.DISPUTED.value),
                name="disputed_items",
            ),
            models.Index(fields=["type", "state"], condition=SAMPLED, name="sampled_items"),
            models.Index(fields=["type", "answered"], condition=SETTLED, name="voted_items"),
            models.Index(fields=["type", "answered"], condition=ASKED_AGAIN, name="asked_again"),
            models.Index(
                fields=["type", "state", "label"], condition=Q(is_audit=True), name="audit_items"
            ),
            models.Index(
                fields=["type", "audit_place", "probability", "state", "wanted", "accepted_under"],
                condition=Q(audit_place__isnull=False),
                name="audited_items",
            ),
            models.Index(
                fields=["type", "label", "proposition", "option"],
                condition=Q(label__isnull=False),
                name="final_labels",
            ),
        ]

    def __str__(self) -> str:
        return f"Item {self.pk}"

    @property
    def option_name(self) -> str:
        return self.type.spec.name_of(self.option)


class Assignment(models.Model):
    """An item given to one person, and how it was shown to them."""

    class Status(models.TextChoices):
        HELD = "held"
        RELEASED = "released"
        DONE = "done"

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.PROTECT, related_name="assignments", db_index=False)
    member = models.ForeignKey(Member, models.PROTECT, related_name="assignments", db_index=False)
    queue = models.CharField(max_length=8, choices=Queue)
    routing = models.ForeignKey(
        "Routing", models.PROTECT, null=True, related_name="+", db_index=False
    )
    status = models.CharField(max_length=8, choices=Status, default=Status.HELD)
    handed_at = models.DateTimeField()
    lease_until = models.DateTimeField()
    # When an admin took the item from this person. An answer that is given later does not count.
    revoked_at = models.DateTimeField(null=True)
    # What they have entered and not yet sent, or have undone: the fields of an answer.
    draft = models.JSONField(null=True)
    # They have seen the machine's spans, so any answer but yes is no longer blind.
    saw_proposal = models.BooleanField(db_default=False)
    # The item's answer is known, so this takes none of its places. Annotators are never told.
    is_check = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_assignment")]
        indexes = [
            models.Index(fields=["member", "status", "queue"], name="assignments_by_member"),
            models.Index(
                fields=["project", "lease_until"], condition=Q(status="held"), name="held_leases"
            ),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


class StoredAnswer(AppendOnly):
    """What a judgment and an adjudication share. A person's latest row on an item stands."""

    # An option's key, or a status.
    value = models.CharField(max_length=9)
    # [{"label", "start", "end"}], in code points, end exclusive.
    spans = models.JSONField(null=True)
    choice = models.CharField(max_length=6, blank=True, db_default="")
    seconds = models.FloatField(null=True)
    guideline_version = models.IntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    # Chosen by the sender, so that one which is sent twice is stored once.
    token = models.CharField(max_length=64, blank=True, db_default="")

    class Meta:
        abstract = True

    @property
    def answer(self) -> Answer:
        return Answer.in_row(self)


class SomeJudgments(ArrivedRows["Judgment"]):
    _queryset_class = AppendOnlyQuerySet

    def __init__(self, **where: bool) -> None:
        super().__init__()
        self.where = Q(**where)


class CountedJudgments(SomeJudgments):
    """Django makes `item.judgments` from the default manager's class, with no arguments."""

    def __init__(self) -> None:
        super().__init__(is_check=False, is_set_aside=False)


class Judgment(StoredAnswer):
    item = models.ForeignKey(Item, models.PROTECT, related_name="judgments")
    # No member: a final label from a file.
    member = models.ForeignKey(
        Member, models.PROTECT, null=True, related_name="judgments", db_index=False
    )
    queue = models.CharField(max_length=8, choices=Queue)
    routing = models.ForeignKey(
        "Routing", models.PROTECT, null=True, related_name="+", db_index=False
    )
    # Whether the machine's label on screen was positive; none when the answer was blind.
    shown_label = models.BooleanField(null=True)
    spans_proposed = models.BooleanField(db_default=False)
    note = models.TextField(blank=True, db_default="")
    is_raised = models.BooleanField(db_default=False)
    corpus_import = models.ForeignKey(
        CorpusImport, models.PROTECT, null=True, related_name="judgments", db_index=False
    )
    # The answer to a check, which says something of the person and nothing of the item.
    is_check = models.BooleanField(default=False, db_default=False)
    # A copy of whether its author is set aside, and the one column that ever changes.
    is_set_aside = models.BooleanField(default=False, db_default=False)

    # Those that count. Raw SQL must check for itself.
    objects = CountedJudgments()  # type: ignore[misc]
    # Also those that are set aside, which may count again.
    given = SomeJudgments(is_check=False)
    stored = SomeJudgments()

    class Meta:
        indexes = [
            models.Index(
                fields=["member", "id"],
                condition=models.Q(member__isnull=False),
                name="judgments_by_member",
            )
        ]


class Adjudication(StoredAnswer):
    item = models.ForeignKey(Item, models.PROTECT, related_name="adjudications")
    member = models.ForeignKey(Member, models.PROTECT, related_name="adjudications")
    reason = models.TextField(blank=True)
    # The item's newest judgment at the time. A newer one makes this decision stale.
    last_judgment = models.ForeignKey(Judgment, models.PROTECT, related_name="+")
    corpus_import = models.ForeignKey(
        CorpusImport, models.PROTECT, null=True, related_name="adjudications", db_index=False
    )


class Mark(models.Model):
    """An annotator's word that a text is not a proposition. It is no answer to any item."""

    class Status(models.TextChoices):
        OPEN = "open"
        WITHDRAWN = "withdrawn"
        UPHELD = "upheld"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.PROTECT, related_name="marks", db_index=False)
    proposition = models.ForeignKey(Proposition, models.PROTECT, related_name="marks")
    member = models.ForeignKey(Member, models.PROTECT, related_name="marks")
    status = models.CharField(max_length=9, choices=Status, default=Status.OPEN)
    note = models.TextField(blank=True)
    # Chosen by the sender, so that one which is sent twice is stored once.
    token = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ruled_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    ruled_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["project", "status"], name="marks_by_status")]

    def __str__(self) -> str:
        return f"Mark {self.pk}"
