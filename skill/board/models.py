from django.db import models

from annotation.projects.models import Project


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
