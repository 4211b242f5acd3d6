from django.db import models

from annotation.projects.models import Project
from skill.formats.records import DROPPED, RESULTS, Outcome, Scores, Turn, Vote, merge_opening
from skill.formats.sides import versus

OUTCOMES = [(outcome.value, outcome.value) for outcome in Outcome]
ORDER_OF_PLAY = ("moment", "position")
LATEST_FIRST = ("-moment", "-position")


class Debater(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="debaters", db_index=False)
    name = models.CharField(max_length=200)
    key = models.TextField()  # see `person_key` and `side_key`
    institution = models.CharField(max_length=200, blank=True, db_default="")
    # Not a person: it only stands for several as a debate's instigator or contender.
    is_team = models.BooleanField(db_default=False)
    # Kept off the public board. It covers all who are merged with this one. A split copies it.
    is_hidden = models.BooleanField(db_default=False)
    # A merged spelling stays, so that later files which use it find the right debater.
    merged_into = models.ForeignKey("self", models.PROTECT, null=True, related_name="spellings")
    # What its merge moved, so that it can be undone: debates by side, and other spellings.
    moved = models.JSONField(null=True)
    # Whose name they shared until a split, and which of its debates are theirs: see `Share`.
    split_from = models.ForeignKey("self", models.PROTECT, null=True, related_name="splits")
    share = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_debater")]

    def __str__(self) -> str:
        return f"{self.name} ({self.institution})" if self.institution else self.name


class DistinctPeople(models.Model):
    """Two who were suggested as duplicates, and whom an admin knows to be two."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="distinct_people")
    # The one with the lower id is the first.
    first = models.ForeignKey(Debater, models.CASCADE, related_name="+", db_index=False)
    second = models.ForeignKey(Debater, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["first", "second"], name="one_dismissal")]

    def __str__(self) -> str:
        return f"{self.first} and {self.second}"


class Transcript(models.Model):
    """The bulk of a debate, apart from it so that lists and ratings never read it."""

    debate_import = models.ForeignKey(
        "DebateImport", models.PROTECT, null=True, related_name="transcripts"
    )
    stored_turns = models.JSONField(default=list)
    stored_votes = models.JSONField(default=list)
    # Version 0.1.0 merged a short opening before it stored the turns.
    is_stored_merged = models.BooleanField(default=False)
    digest = models.CharField(max_length=32, blank=True)  # see `text_digest`
    # The debate that had this text until an import replaced it, for taking that import back.
    former_debate_id = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Transcript {self.pk}"

    @property
    def turns(self) -> list[Turn]:
        return [Turn(*turn) for turn in self.stored_turns]

    @property
    def counted_turns(self) -> list[Turn]:
        """The turns in which features are counted."""
        return self.turns if self.is_stored_merged else merge_opening(self.turns)

    @property
    def votes(self) -> list[Vote]:
        return [Vote(*vote) for vote in self.stored_votes]


class Tournament(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="tournaments")
    name = models.CharField(max_length=200)
    starts = models.DateField(null=True)
    ends = models.DateField(null=True)
    # Those that are placed are played whole and by position, as far as dates allow.
    position = models.PositiveIntegerField()
    is_placed = models.BooleanField(db_default=False)

    def __str__(self) -> str:
        return self.name


class Debate(models.Model):
    project = models.ForeignKey(Project, models.PROTECT, related_name="debates", db_index=False)
    external_id = models.CharField(max_length=200)
    instigator = models.ForeignKey(Debater, models.PROTECT, related_name="+")
    # Nobody, in a bye.
    contender = models.ForeignKey(Debater, models.PROTECT, null=True, related_name="+")
    date = models.DateField(null=True)
    time = models.TimeField(null=True)
    # Its place among the rows of the files and the debates entered by hand.
    position = models.BigIntegerField(default=0)
    # Its date and time. An undated debate takes the latest of those in the places before it.
    moment = models.BigIntegerField()
    tournament = models.ForeignKey(Tournament, models.PROTECT, null=True, related_name="debates")
    event = models.CharField(max_length=200, blank=True)
    round = models.CharField(max_length=200, blank=True, db_default="")
    category = models.CharField(max_length=200, blank=True)
    topic = models.TextField(blank=True)

    stated = models.CharField(max_length=10, choices=OUTCOMES, blank=True)
    instigator_score = models.FloatField(null=True)
    contender_score = models.FloatField(null=True)
    instigator_points = models.FloatField(null=True)
    contender_points = models.FloatField(null=True)
    is_forfeit = models.BooleanField(default=False)
    lacks_ballot = models.BooleanField(default=False)
    by_winner = models.CharField(max_length=10, choices=OUTCOMES)
    by_points = models.CharField(max_length=10, choices=OUTCOMES)

    transcript = models.OneToOneField(Transcript, models.PROTECT, null=True, related_name="debate")
    has_text = models.BooleanField(default=False)
    opening_merged = models.BooleanField(default=False)
    is_synthetic = models.BooleanField(default=False)
    debate_import = models.ForeignKey(
        "DebateImport", models.PROTECT, null=True, related_name="debates"
    )
    # Of its row, if it was corrected under version 0.1.0: all that is known of what the file said.
    digest = models.CharField(max_length=32, blank=True)
    corrected_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "external_id"], name="one_debate_per_id")
        ]
        indexes = [models.Index(fields=["project", *ORDER_OF_PLAY], name="order_of_play")]

    def __str__(self) -> str:
        return self.topic or versus(self.debaters)

    @property
    def scores(self) -> Scores | None:
        return pair(self.instigator_score, self.contender_score)

    @property
    def points(self) -> Scores | None:
        return pair(self.instigator_points, self.contender_points)

    @property
    def debaters(self) -> tuple[Debater, ...]:
        return (self.instigator, self.contender) if self.contender else (self.instigator,)

    def result(self, rule: str) -> float | None:
        return RESULTS.get(getattr(self, rule))

    def why_dropped(self, rule: str) -> str:
        return DROPPED.get(getattr(self, rule), "")


def pair(first: float | None, second: float | None) -> Scores | None:
    return None if first is None or second is None else (first, second)


class Side(models.Model):
    """A debate that is only one name against another has none."""

    debate = models.ForeignKey(Debate, models.CASCADE, related_name="sides", db_index=False)
    # 0 is the instigator, 1 the contender.
    position = models.PositiveSmallIntegerField()
    # The rest is as in `SideRecord`.
    name = models.CharField(max_length=200)
    rank = models.PositiveSmallIntegerField(null=True)
    advances = models.BooleanField(null=True)
    loose_points = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["debate", "position"], name="one_side")]

    def __str__(self) -> str:
        return self.name


class Speaker(models.Model):
    """Every side has one at least: where no people are named, the debater of the side's name."""

    side = models.ForeignKey(Side, models.CASCADE, related_name="speakers")
    position = models.PositiveSmallIntegerField()
    person = models.ForeignKey(Debater, models.PROTECT, related_name="speeches")
    # As the file writes them, if it does. Merging, splitting and renaming leave them alone.
    name = models.CharField(max_length=200, blank=True)
    institution = models.CharField(max_length=200, blank=True)
    points = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.name


class Judge(models.Model):
    """One judge of one debate."""

    debate = models.ForeignKey(Debate, models.CASCADE, related_name="judges")
    position = models.PositiveSmallIntegerField()
    name = models.CharField(max_length=200)
    # The position of the side that they voted for.
    vote = models.PositiveSmallIntegerField(null=True)

    def __str__(self) -> str:
        return self.name


class SentDebate(models.Model):
    """A debate whose sentences were sent into annotation, and what the machine makes of them."""

    debate = models.OneToOneField(Debate, models.CASCADE, related_name="sent")
    # The number in its sentences' ids, if they were first sent for a debate since deleted.
    sent_as = models.BigIntegerField(null=True)
    sent_at = models.DateTimeField(auto_now_add=True)
    model_run_id = models.BigIntegerField(null=True)
    # For each side: how many sentences it has, and how many are of each type, by key.
    sentences = models.JSONField(default=list)
    type_counts = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"Sentences of {self.debate_id}"
