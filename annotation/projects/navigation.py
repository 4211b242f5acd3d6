"""The menus, and what every page's template is given."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from annotation.accounts.access import signed_in_user
from annotation.accounts.queries import uses_password
from annotation.projects.access import EVERYONE, READERS
from annotation.projects.models import Member, Role


@dataclass(frozen=True)
class MenuItem:
    group: str
    label: str
    route: str
    roles: tuple[Role, ...]


MENU = (
    MenuItem("", "Overview", "project", READERS),
    MenuItem("Work", "My queues", "queues", (Role.ANNOTATOR,)),
    MenuItem("Work", "Adjudicate", "adjudicate", (Role.ADJUDICATOR,)),
    MenuItem("Work", "Guidelines", "guidelines", EVERYONE),
    MenuItem("Study", "Questions", "types", (Role.ADMIN,)),
    MenuItem("Study", "Import", "imports", (Role.ADMIN,)),
    MenuItem("Study", "Propositions", "propositions", READERS),
    MenuItem("Study", "Rounds", "rounds", (Role.ADMIN,)),
    MenuItem("Study", "Checks", "checks", (Role.ADMIN,)),
    MenuItem("Study", "Voting", "votes", (Role.ADMIN,)),
    MenuItem("Study", "Machine", "machine", (Role.ADMIN,)),
    MenuItem("Results", "Quality", "quality", READERS),
    MenuItem("Results", "Machines and people", "machines", READERS),
    MenuItem("Results", "Analyses", "analyses", READERS),
    MenuItem("Results", "Export", "export", READERS),
    MenuItem("Results", "Skill", "skill", READERS),
    MenuItem("Manage", "Team progress", "team", (Role.ADMIN,)),
    MenuItem("Manage", "People", "people", (Role.ADMIN,)),
    MenuItem("Manage", "Participants", "study-links", (Role.ADMIN,)),
    MenuItem("Manage", "Jobs", "jobs", (Role.ADMIN,)),
    MenuItem("Manage", "Settings", "settings", (Role.ADMIN,)),
)

# Outside a project: label, route, and whether it is for site admins only.
SITE_MENU = (
    ("Projects", "projects", False),
    ("Password", "password", False),
    ("Single sign-on", "connection", False),
    ("API tokens", "tokens", False),
    ("Accounts", "accounts", True),
    ("LLM", "site-llm", True),
    ("Health", "health", True),
)


def page_context(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    if member is None:
        return {
            "menu": lambda: _marked(_site_links(request), request.path),
            "sign_on_name": settings.SIGN_ON and settings.SIGN_ON.name,
        }
    menu = _marked(_project_links(member), request.path)
    return {"member": member, "project": member.project, "menu": menu}


def _site_links(request: HttpRequest) -> list[dict[str, Any]]:
    user = signed_in_user(request)
    applies = {"password": uses_password(user), "connection": bool(settings.SIGN_ON)}
    return [
        {"label": label, "url": reverse(route)}
        for label, route, is_restricted in SITE_MENU
        if (user.is_superuser or not is_restricted) and applies.get(route, True)
    ]


def _project_links(member: Member) -> list[dict[str, Any]]:
    slug = member.project.slug
    return [
        {"group": entry.group, "label": entry.label, "url": reverse(entry.route, args=[slug])}
        for entry in MENU
        if member.has_role(*entry.roles)
    ]


def _marked(links: list[dict[str, Any]], path: str) -> list[dict[str, Any]]:
    above = [link for link in links if path.startswith(link["url"])]
    if above:
        max(above, key=lambda link: len(link["url"]))["is_current"] = True
    return links
