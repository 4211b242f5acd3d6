from django.conf import settings
from django.db import connection, models
from django.db.models import TextChoices
from django.utils import timezone

from annotation.common.errors import Refusal


class Role(TextChoices):
    ADMIN = "admin"
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    RESEARCHER = "researcher"


class Purpose(TextChoices):
    """What a project is for. It chooses the menu and the Overview, and closes no address."""

    DATASET = "dataset", "A labelled dataset"
    ESTIMATE = "estimate", "An estimate of shares, from a labelled sample"
    LEAGUE = "league", "A league: ratings of debaters from their results"


class PresentProjects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(deleted_at=None)


def only_the_speaker() -> list[str]:
    return ["speaker"]


class Project(models.Model):
    name = models.CharField(max_length=100, unique=True)
    slug = models.SlugField(max_length=110, unique=True)
    purpose = models.CharField(
        max_length=8, choices=Purpose, default=Purpose.DATASET, db_default="dataset"
    )
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    # A deleted project's row stays until a job has erased all that points to it.
    deleted_at = models.DateTimeField(null=True, blank=True)

    split_at = models.DateTimeField(null=True, blank=True)
    split_seed = models.PositiveIntegerField(null=True, blank=True)
    # How many people label each training and eval item, and which share of heldout gets as many.
    overlap = models.PositiveSmallIntegerField(default=2)
    heldout_overlap_share = models.FloatField(default=0.0)

    recall_target = models.FloatField(default=0.95)
    audit_share = models.FloatField(default=0.05)

    review_page_size = models.PositiveSmallIntegerField(default=20)
    check_share = models.FloatField(default=0.02)
    lease_minutes = models.PositiveSmallIntegerField(default=15)
    allow_self_adjudication = models.BooleanField(default=False)
    # What annotators see with each text. Any other column could hold a label.
    shown_columns = models.JSONField(default=only_the_speaker, blank=True)

    # Rises when answered items change with no new record: see `outdate_counts`.
    item_revision = models.PositiveIntegerField(default=0)
    # Rises whenever work is handed on or shared out, so that an older page cannot undo it unseen.
    work_moves = models.PositiveIntegerField(db_default=0)
    # Rises whenever a proposition is left out or put back.
    corpus_edits = models.PositiveIntegerField(db_default=0)

    objects = PresentProjects()

    def __str__(self) -> str:
        return self.name

    @property
    def is_league(self) -> bool:
        return self.purpose == Purpose.LEAGUE

    @property
    def annotates(self) -> bool:
        """A league does once it has sent sentences into annotation, or imported a corpus."""
        return not self.is_league or self.propositions(manager="stored").exists()

    def lock(self) -> None:
        """Take the project's write lock until the transaction ends.

        Whoever changes items, assignments or labels holds it, so that no item is assigned too
        often and no two writers deadlock. On SQLite the transaction itself is that lock.
        """
        if connection.features.has_select_for_update:
            row = Project.objects.select_for_update(no_key=True).filter(pk=self.pk).values("pk")
            if not row:
                raise Refusal("This project has been deleted.")


class Member(models.Model):
    """A person in a project. Annotators from a file, and simulated ones, have no account."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="members")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="memberships"
    )
    name = models.CharField(max_length=150)
    # Empty once the person has left: the row stays, because their judgments name it.
    roles = models.JSONField(default=list, blank=True)
    is_paused = models.BooleanField(default=False)
    paused_at = models.DateTimeField(null=True, blank=True)
    # Since when their answers count for nothing. They are paused meanwhile.
    set_aside_at = models.DateTimeField(null=True, blank=True)
    is_simulated = models.BooleanField(default=False)
    # Came through a study link. They have no account and no role, and a neutral name.
    is_participant = models.BooleanField(default=False, db_default=False)
    # Their number in pseudonymous files. It is drawn when one first needs it, and then stays.
    pseudonym = models.PositiveIntegerField(null=True, blank=True)
    # The last rank assigned to this person in each queue, where the search for the next starts.
    last_ranks = models.JSONField(default=dict, blank=True)
    # By type id, the newest guideline version under which they have answered.
    guidelines_read = models.JSONField(default=dict, blank=True)
    joined_at = models.DateTimeField(auto_now_add=True)
    # When a role, or all of them, was last taken away. Older invitations cannot restore it.
    lost_role_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.name

    def has_role(self, *roles: Role) -> bool:
        return any(role in self.roles for role in roles)

    def guideline_read(self, type_id: int) -> int:
        return self.guidelines_read.get(str(type_id), 1)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)

    @property
    def can_work(self) -> bool:
        is_away = self.is_paused or (self.user is not None and not self.user.is_active)
        return self.has_role(Role.ANNOTATOR) and not is_away


class Invitation(models.Model):
    """A link that lets people join a project. Only a digest of its secret is kept."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    roles = models.JSONField()
    note = models.CharField(max_length=100, blank=True)
    # How many people may join through the link, and how many have.
    places = models.PositiveSmallIntegerField(default=1)
    taken = models.PositiveSmallIntegerField(default=0)
    created_by = models.ForeignKey(Member, models.PROTECT, related_name="invitations")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    is_revoked = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Invitation {self.pk}"

    @classmethod
    def usable(cls) -> models.QuerySet["Invitation"]:
        return cls.objects.filter(
            is_revoked=False, expires_at__gt=timezone.now(), taken__lt=models.F("places")
        )
