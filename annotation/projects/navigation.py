"""The menus, and what every page's template is given."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

from annotation.accounts.access import signed_in_user
from annotation.accounts.queries import uses_password
from annotation.projects.access import EVERYONE, READERS
from annotation.projects.models import Member, Project, Purpose, Role

ADMIN = (Role.ADMIN,)
DATASET, ESTIMATE, LEAGUE = Purpose
STUDY = (DATASET, ESTIMATE)
ANY = tuple(Purpose)


@dataclass(frozen=True)
class MenuItem:
    group: str
    label: str
    route: str
    roles: tuple[Role, ...]
    # The purposes on whose path the page lies. For any other it is folded away under "More".
    purposes: tuple[Purpose, ...] = ()


# Only in a league. Elsewhere these pages are reached through Skill.
LEAGUE_MENU = (
    MenuItem("", "Overview", "skill-overview", READERS, ANY),
    MenuItem("League", "Import debates", "skill-import", ADMIN, ANY),
    MenuItem("League", "Duplicates", "skill-duplicates", ADMIN, ANY),
    MenuItem("League", "Ratings", "skill", READERS, ANY),
    MenuItem("League", "Tournaments", "skill-tournaments", READERS, ANY),
    MenuItem("League", "Public board", "skill-board", ADMIN, ANY),
    MenuItem("", "Annotation", "stages", READERS),
)

MENU = (
    MenuItem("", "Overview", "project", READERS, STUDY),
    MenuItem("Work", "My queues", "queues", (Role.ANNOTATOR,), STUDY),
    MenuItem("Work", "Adjudicate", "adjudicate", (Role.ADJUDICATOR,), STUDY),
    MenuItem("Work", "Guidelines", "guidelines", EVERYONE, STUDY),
    MenuItem("Study", "Questions", "types", ADMIN, STUDY),
    MenuItem("Study", "Import", "imports", ADMIN, STUDY),
    MenuItem("Study", "Propositions", "propositions", READERS, STUDY),
    MenuItem("Study", "Rounds", "rounds", ADMIN, (DATASET,)),
    MenuItem("Study", "Machine", "machine", ADMIN, (DATASET,)),
    MenuItem("Study", "Sample", "estimates-plan", ADMIN, (ESTIMATE,)),
    MenuItem("Study", "Checks", "checks", ADMIN),
    MenuItem("Study", "Voting", "votes", ADMIN),
    MenuItem("Results", "Estimates", "estimates", READERS, (ESTIMATE,)),
    MenuItem("Results", "Quality", "quality", READERS, STUDY),
    MenuItem("Results", "Machines and people", "machines", READERS),
    MenuItem("Results", "Analyses", "analyses", READERS),
    MenuItem("Results", "Export", "export", READERS, STUDY),
    MenuItem("Results", "Skill", "skill", READERS),
    MenuItem("Manage", "Team progress", "team", ADMIN, STUDY),
    MenuItem("Manage", "People", "people", ADMIN, ANY),
    MenuItem("Manage", "Participants", "study-links", ADMIN),
    MenuItem("Manage", "Jobs", "jobs", ADMIN),
    MenuItem("Manage", "Settings", "settings", ADMIN, ANY),
)
WITHOUT_ANNOTATION = ("people", "jobs", "settings")
# On the path once the project has a study link.
WITH_A_CROWD = ("study-links", "checks", "votes")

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
    menu = partial(_project_menu, member, request.path)  # only a page with a menu reads it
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
    project = member.project
    # Someone who only labels has a few entries, and they are why that person is here.
    is_short = not member.has_role(*READERS)
    has_crowd = member.has_role(*ADMIN) and project.study_links.exists()
    return [
        {
            "group": entry.group,
            "label": entry.label,
            "url": reverse(entry.route, args=[project.slug]),
            "is_folded": not (is_short or _is_on_path(entry, project, has_crowd)),
        }
        for entry in (MENU if is_short else _entries(project))
        if member.has_role(*entry.roles)
    ]


def _entries(project: Project) -> list[MenuItem]:
    if not project.is_league:
        return list(MENU)
    if project.annotates:
        return [*LEAGUE_MENU, *(each for each in MENU if each.route not in ("project", "skill"))]
    own = [each for each in LEAGUE_MENU if each.purposes]
    return [*own, *(each for each in MENU if each.route in WITHOUT_ANNOTATION)]


def _is_on_path(entry: MenuItem, project: Project, has_crowd: bool) -> bool:
    if entry.route in WITH_A_CROWD:
        return has_crowd and not project.is_league
    return project.purpose in entry.purposes or (
        entry.route == "skill" and project.debates.exists()
    )


def _project_menu(member: Member, path: str) -> dict[str, Any]:
    links = _marked(_project_links(member), path)
    more = [link for link in links if link["is_folded"]]
    return {
        "links": [link for link in links if not link["is_folded"]],
        "more": more,
        "is_in_more": any(link.get("is_current") for link in more),
    }


def _marked(links: list[dict[str, Any]], path: str) -> list[dict[str, Any]]:
    above = [link for link in links if path.startswith(link["url"])]
    if above:
        max(above, key=lambda link: len(link["url"]))["is_current"] = True
    return links
