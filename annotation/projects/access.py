"""Access checks. A page or API route gets its project only through `membership`."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.views.decorators.http import require_http_methods

from annotation.accounts.access import View, signed_in_user
from annotation.accounts.models import User
from annotation.common.prepared import prepared
from annotation.projects.models import Member, Role
from annotation.projects.queries import memberships

EVERYONE = tuple(Role)
# Those who may see other people's answers and the machine's, outside adjudication.
READERS = (Role.ADMIN, Role.RESEARCHER)


def membership(user: User, slug: str, *roles: Role) -> Member:
    """An outsider is not even told that the project exists."""
    member = next(iter(_memberships(user.pk, slug)), None)
    if member is None or not member.roles:
        raise Http404("No such project. It may have been deleted, or you may not be in it.")
    if not member.has_role(*roles):
        raise PermissionDenied(f"This is for the project's {' or '.join(roles)} role.")
    member.user = user
    return member


@prepared
def _memberships(user_id: int, slug: str) -> QuerySet[Member]:
    return Member.objects.select_related("project").filter(user=user_id, project__slug=slug)


def project_view(*roles: Role) -> Callable[[View], View]:
    """Turn a route's `slug` into the visitor's membership, which must have one of the roles."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            member = membership(signed_in_user(request), slug, *roles)
            request.member = member  # type: ignore[attr-defined]
            return view(request, member, **arguments)

        return checked

    return decorate


def _view_taking(methods: list[str], *roles: Role) -> Callable[[View], View]:
    return lambda view: require_http_methods(methods)(project_view(*roles)(view))


# `project_view` for a page that only shows, a button's target, and a page that posts to itself.
project_page = partial(_view_taking, ["GET"])
project_button = partial(_view_taking, ["POST"])
project_form = partial(_view_taking, ["GET", "POST"])


def may_create_projects(user: User) -> bool:
    return user.is_superuser or any(member.is_admin for member in memberships(user))


def check_may_create(user: User) -> None:
    if not may_create_projects(user):
        raise PermissionDenied("Only an admin can create a project.")
