from django.db.models import QuerySet

from annotation.accounts.models import User
from annotation.common.errors import Refusal
from annotation.common.seen import State
from annotation.projects.models import Invitation, Member, Project


def find_project(name: str) -> Project | None:
    """A project by its name or, failing that, by the short name in its address."""
    return Project.objects.filter(name=name).first() or Project.objects.filter(slug=name).first()


def project_named(name: str) -> Project:
    project = find_project(name)
    if project is None:
        known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True))
        raise Refusal(f"There is no project “{name}”. Projects here: {known or 'none yet'}.")
    return project


def annotators(project: Project) -> list[Member]:
    """The people who can be assigned work now."""
    return [member for member in project.members.select_related("user") if member.can_work]


def heldout_team(project: Project) -> list[Member]:
    """The annotators among whom heldout is divided.

    A project's creator has every role. With colleagues, an admin who has never answered is taken
    to lead the study, and gets no share that would then wait for them.
    """
    everyone = annotators(project)
    team = [each for each in everyone if not each.is_admin or each.judgments.exists()]
    return team if any(each.user_id for each in team) else everyone


def memberships(user: User) -> list[Member]:
    members = user.memberships.select_related("project").order_by("project__name")
    return [member for member in members if member.roles]


def people(project: Project) -> list[Member]:
    """Everyone with an account who is in the project, or has been."""
    return list(
        project.members.exclude(user=None)
        .select_related("user")
        .prefetch_related("user__socialaccount_set")
    )


def from_files(project: Project) -> QuerySet[Member]:
    """Those for whom a name in a file may speak: nobody who answers here in person."""
    return project.members.filter(user=None, is_participant=False)


def has_open_link(project: Project) -> bool:
    """Whether participants can come, and take the work that belongs to nobody."""
    return project.study_links.filter(is_closed=False).exists()


def roles_state(member: Member) -> State:
    return {f"the roles of {member.name}": " and ".join(member.roles) or "none"}


def open_invitations(project: Project) -> list[Invitation]:
    invitations = Invitation.usable().filter(project=project, created_by__user__is_active=True)
    return list(invitations.select_related("created_by").order_by("-id"))
