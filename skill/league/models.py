from django.db import models

from annotation.projects.models import Project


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


class Evaluation(models.Model):
    project = models.OneToOneField(Project, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField()
    figures = models.JSONField()

    def __str__(self) -> str:
        return f"Evaluation of {self.project_id}"
