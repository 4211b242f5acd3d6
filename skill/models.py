from collections.abc import Iterable
from sys import intern

from django.db import models

from annotation.jobs.models import Job
from annotation.projects.models import Member, Project
from skill.formats.cells import Cells
from skill.formats.records import DROPPED, RESULTS, Outcome, Scores, Turn, Vote, merge_opening

OUTCOMES = [(outcome.value, outcome.value) for outcome in Outcome]
ORDER_OF_PLAY = ("moment", "position")
LATEST_FIRST = ("-moment", "-position")


class League(models.Model):
    """A project's settings for the skill tab, and where its ratings stand."""

    class Rule(models.TextChoices):
        """Each value names the column of Debate that holds the outcome under that rule."""

        WINNER = "by_winner", "The stated winner, or else the paper’s rule"
        POINTS = "by_points", "Total points"

    project = models.OneToOneField(Project, models.PROTECT, related_name="league")
    rule = models.CharField(max_length=9, choices=Rule, default=Rule.WINNER)
    # How many decided debates each debater needs for a debate to enter the experiments.
    least_career = models.PositiveSmallIntegerField(default=5)
    # The lists that replace the open ones, by name.
    word_lists = models.JSONField(default=dict, blank=True)
    # Rises with every change that ratings depend on.
    revision = models.PositiveIntegerField(default=0)
    run = models.ForeignKey("RatingRun", models.PROTECT, null=True, related_name="+")

    def __str__(self) -> str:
        return f"League of {self.project_id}"

    @property
    def is_current(self) -> bool:
        return (self.run.revision if self.run else 0) == self.revision


class Board(models.Model):
    """What a league shows to anyone who has the address."""

    class Names(models.TextChoices):
        INITIALS = "initials", "Initials: A. L."
        SHORT = "short", "First name and initial: Ada L. (a name of one word is shown whole)"
        FULL = "full", "Full names: Ada Lovelace"

    project = models.OneToOneField(Project, models.PROTECT, related_name="board")
    is_public = models.BooleanField(default=False)
    # The unguessable part of its address.
    token = models.CharField(max_length=32, unique=True)
    # Drawn anew with each change to the board, so that no cache can answer with what it was.
    version = models.CharField(max_length=32)
    title = models.CharField(max_length=100, blank=True)
    names = models.CharField(max_length=8, choices=Names, default=Names.INITIALS)
    least_debates = models.PositiveSmallIntegerField(default=5)
    shows_schools = models.BooleanField(default=False)
    shows_records = models.BooleanField(default=False)
    shows_debates = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Board of {self.project_id}"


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


class DebateImport(models.Model):
    """Until it is finished it has no project, and only holds the transcripts read so far."""

    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="debate_imports")
    file_name = models.CharField(max_length=255)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    result = models.JSONField(default=dict)
    # What taking it back restores: see `skill.importing.actions.taking_back`.
    undo = models.JSONField(default=dict)
    created_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    taken_back_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.file_name


class ImportedFile(models.Model):
    """What a file said, so that its next version changes only what has changed in the file."""

    debate_import = models.ForeignKey(DebateImport, models.PROTECT, related_name="files")
    name = models.CharField(max_length=255)
    # It holds just a few debates of a longer file, such as corrections.
    is_partial = models.BooleanField(default=False)
    # Made from the debates that version 0.1.0 stored, which kept no files.
    is_rebuilt = models.BooleanField(default=False)
    # One for each row. A debate that is deleted stays here, so that no version brings it back.
    debate_ids = models.JSONField()
    fields = models.JSONField()
    # The cells of each row by `fields`, with null for one that the row does not have.
    rows = models.JSONField()

    def __str__(self) -> str:
        return self.name

    @property
    def cells(self) -> list[Cells]:
        return [
            {
                name: intern(cell)
                for name, cell in zip(self.fields, row, strict=True)
                if cell is not None
            }
            for row in self.rows
        ]


class Transcript(models.Model):
    """The bulk of a debate, apart from it so that lists and ratings never read it."""

    debate_import = models.ForeignKey(
        DebateImport, models.PROTECT, null=True, related_name="transcripts"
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


class FeatureCounts(models.Model):
    """A cache of what `count_features` gives for a transcript."""

    transcript = models.OneToOneField(
        Transcript, models.CASCADE, primary_key=True, related_name="counts"
    )
    # Names the word lists and the version of the counting.
    recipe = models.CharField(max_length=30)
    values = models.JSONField()

    def __str__(self) -> str:
        return f"Features of {self.pk}"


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
        DebateImport, models.PROTECT, null=True, related_name="debates"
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
        return self.topic or f"{self.instigator} v {self.contender or 'nobody (a bye)'}"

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


class RatingRun(models.Model):
    """One pass over the league. It is seen only once it is whole and the League points to it."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="rating_runs")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField()
    summary = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Ratings {self.pk}"


class Rating(models.Model):
    """A line of the leaderboard. In a category's line the record, not the rating, is its own."""

    run = models.ForeignKey(RatingRun, models.PROTECT, related_name="ratings", db_index=False)
    category = models.CharField(max_length=200, blank=True)
    debater = models.ForeignKey(Debater, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=200)
    institution = models.CharField(max_length=200, blank=True, db_default="")
    key = models.TextField()
    rank = models.PositiveIntegerField()
    skill = models.FloatField()
    skill_sd = models.FloatField()
    elo = models.FloatField()
    margin_elo = models.FloatField()
    debates = models.PositiveIntegerField()
    wins = models.PositiveIntegerField()
    ties = models.PositiveIntegerField()
    # What the debater's own last debates did to their skill: the running sum from 0, and its end.
    trend = models.JSONField(default=list)
    change = models.FloatField()

    class Meta:
        indexes = [
            models.Index(fields=["run", "category", "rank"], name="leaderboard"),
            models.Index(fields=["run", "debater"], name="rating_of_debater"),
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.institution})" if self.institution else self.name

    @property
    def losses(self) -> int:
        return self.debates - self.wins - self.ties

    @property
    def is_new(self) -> bool:
        """The trend goes back to their first debate. A category's line cannot tell."""
        return not self.category and self.debates < len(self.trend)


class TeamRating(models.Model):
    """People who debated together. Their skill and Elo are the means of their own."""

    run = models.ForeignKey(RatingRun, models.PROTECT, related_name="teams", db_index=False)
    key = models.TextField()  # see `team_key`
    name = models.TextField()
    rank = models.PositiveIntegerField()
    skill = models.FloatField()
    # With the covariance of its people: results tell more of a team than of its parts.
    skill_sd = models.FloatField()
    elo = models.FloatField()
    debates = models.PositiveIntegerField()
    wins = models.PositiveIntegerField()
    ties = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["run", "key"], name="rating_of_team")]

    def __str__(self) -> str:
        return self.name

    @property
    def debater_ids(self) -> list[int]:
        return [int(pk) for pk in self.key.strip(",").split(",")]

    @property
    def losses(self) -> int:
        return self.debates - self.wins - self.ties


def team_key(debater_ids: Iterable[int]) -> str:
    """With a comma on both sides of each id, so that a person's teams can be searched for."""
    return f",{','.join(map(str, sorted(debater_ids)))},"


class Profile(models.Model):
    """A debater's features after their last debate. Lists are in the order of FEATURES."""

    run = models.ForeignKey(RatingRun, models.PROTECT, related_name="profiles", db_index=False)
    debater = models.ForeignKey(Debater, models.PROTECT, related_name="+", db_index=False)
    debates = models.PositiveIntegerField()
    growth = models.JSONField()
    mean = models.JSONField()
    # The share of debaters whose mean is lower, with equals counted as half.
    percentiles = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["run", "debater"], name="profile_of_debater")]

    def __str__(self) -> str:
        return f"Profile of {self.debater_id}"


class Forecast(models.Model):
    """What was expected of a debate, and what it did to the ratings."""

    run = models.ForeignKey(RatingRun, models.PROTECT, related_name="forecasts", db_index=False)
    # A debate can be deleted while a run that knows it is being written or shown.
    debate = models.ForeignKey(
        Debate, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    # The debate as the run saw it. After a correction, these figures may be of another debate.
    instigator_id = models.BigIntegerField(null=True)
    contender_id = models.BigIntegerField(null=True)
    result = models.FloatField(null=True)
    # The instigator's chance of ending above the contender, by predictor.
    chances = models.JSONField()
    # For each side: skill before, skill after, its deviation after, Elo before and Elo after.
    ratings = models.JSONField()
    # Unless it is one against one: for each side, each person's id and then the same five figures.
    people = models.JSONField(null=True)
    # Of a room: its result by `ranks_of`, and each side's chances of `first` and `top_two`.
    ranks = models.JSONField(null=True)
    places = models.JSONField(null=True)

    class Meta:
        indexes = [models.Index(fields=["run", "debate"], name="forecast_of_debate")]

    def __str__(self) -> str:
        return f"Forecast of {self.debate_id}"

    def move_of(self, debater_id: int) -> list[float] | None:
        """One person's five figures, if the run saw them in this debate."""
        if self.people:
            return next(
                (row[1:] for side in self.people for row in side if row[0] == debater_id), None
            )
        sides = zip((self.instigator_id, self.contender_id), self.ratings, strict=True)
        return dict(sides).get(debater_id)


class Evaluation(models.Model):
    project = models.OneToOneField(Project, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField()
    figures = models.JSONField()

    def __str__(self) -> str:
        return f"Evaluation of {self.project_id}"
