from collections.abc import Iterable

from django.db import models

from annotation.jobs.models import Job
from annotation.projects.models import Project
from skill.debates.models import Debate, Debater, Transcript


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
