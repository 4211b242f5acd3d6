from collections.abc import Iterable, Sequence
from itertools import count
from uuid import uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.text import slugify

from annotation.accounts.actions.accounts import check_first_admin_token, create_account
from annotation.accounts.actions.sign_on import Identity
from annotation.accounts.models import User
from annotation.common.errors import Refusal
from annotation.projects.models import Member, Project, Purpose, Role
from annotation.projects.queries import find_project
from annotation.projects.signals import project_created

MAX_NAME = 100


@transaction.atomic
def create_project(
    name: str,
    creator: User | None = None,
    *,
    purpose: str = Purpose.DATASET,
    is_sample: bool = False,
    schemes: Sequence[str] | None = None,
) -> Project:
    """Its creator gets every role. With empty `schemes`, the caller must add a question."""
    name = checked_name(name)
    try:
        project = Project.objects.create(
            name=name, slug=_free_slug(name), purpose=purpose, is_sample=is_sample
        )
    except IntegrityError:
        raise Refusal(f"Someone has just created a project called “{name}”.") from None
    project_created.send(Project, project=project, schemes=schemes)
    if creator is not None:
        add_member(project, creator, Role)
    return project


def checked_name(name: str, renamed: Project | None = None) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise Refusal(f"A project needs a name of 1 to {MAX_NAME} printable characters.")
    if find_project(name) not in (None, renamed):
        raise Refusal(f"There is already a project called “{name}”.")
    return name


def hide_project(project: Project) -> None:
    """From everyone. Its name and address are free for another project."""
    mark = uuid4().hex[:8]
    Project.objects.filter(pk=project.pk).update(
        deleted_at=timezone.now(), name=f"Deleted project {mark}", slug=f"deleted-{mark}"
    )


def show_project(project: Project, name: str) -> None:
    project.name, project.slug, project.deleted_at = checked_name(name), _free_slug(name), None
    project.save(update_fields=["name", "slug", "deleted_at"])


def find_or_create_project(name: str) -> Project:
    return find_project(name.strip()) or create_project(name)


@transaction.atomic
def add_member(project: Project, user: User, roles: Iterable[Role]) -> Member:
    """Give a person these roles, on top of any that they have."""
    member, _ = project.members.get_or_create(user=user, defaults={"name": user.username})
    granted = {*member.roles, *roles}
    member.roles = [role for role in Role.values if role in granted]
    member.save(update_fields=["roles"])
    return member


def _free_slug(name: str) -> str:
    stem = slugify(name)[:MAX_NAME] or "project"
    slugs = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


@transaction.atomic
def create_first_admin(token: str, username: str, credential: str | Identity) -> User:
    """They join every project that the command line made before there were accounts."""
    check_first_admin_token(token)
    user = create_account(username, credential, is_site_admin=True)
    for project in Project.objects.all():
        add_member(project, user, Role)
    return user
