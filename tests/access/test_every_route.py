"""Every page and API operation, as every kind of visitor, on real records."""

import re
import shutil
from copy import deepcopy
from dataclasses import dataclass

import pytest
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver

from annotation.actions.assignments import Hand, claim
from annotation.actions.judgments import Answer, record_judgment
from annotation.actions.projects import add_member
from annotation.actions.review_pages import deal_pages
from annotation.actions.tokens import create_token
from annotation.models import Item, Queue, Role, User
from annotation.queries.projects import active_types
from tests.access.conftest import undone
from tests.access.routes import ANYONE, OPERATIONS, PAGES
from tests.study import join

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# Where the right is checked after the body, a body that passes.
BODIES = {"create_project": '{"name": "New"}'}


@dataclass(frozen=True)
class Route:
    name: str
    method: str
    pattern: str
    is_operation: bool

    @property
    def audience(self):
        table = OPERATIONS if self.is_operation else PAGES
        return table.get(f"{self.name}:{self.method}", table.get(self.name))

    def address(self, values):
        return "/" + PARAMETER.sub(lambda found: str(values[found[1]]), self.pattern)


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, pattern)
        elif operations := getattr(getattr(each.callback, "cls", None), "operations", None):
            for verb, operation in operations.items():
                yield Route(operation.handler.__name__, verb.upper(), pattern, True)
        elif pattern != "api/v1/":  # the API's own "no such route"
            yield from (Route(each.name, method, pattern, False) for method in ("GET", "POST"))


class Visit:
    """One visitor. Each request is undone, so that none changes what the next one finds."""

    def __init__(self, user, values):
        self.browser, self.script = (Client(raise_request_exception=False) for _ in range(2))
        self.values = dict(values)
        if user is not None:
            self.browser.force_login(user)
            self.script.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(user, 'Test')}"
            self.values["token_id"] = user.tokens.get().pk

    def outcome(self, route, **values):
        address, cookies = route.address(self.values | values), deepcopy(self.browser.cookies)
        with undone():
            if route.is_operation:
                body = "" if route.method == "GET" else BODIES.get(route.name, "{}")
                reply = self.script.generic(route.method, address, body, "application/json")
            else:
                reply = self.browser.generic(route.method, address)
        self.browser.cookies = cookies  # signing out is undone too
        is_sent_to_sign_in = reply.headers.get("Location", "").startswith("/sign-in/?next=")
        return 401 if is_sent_to_sign_in else reply.status_code


@pytest.fixture
def visits(sample_site, db, outsider):
    owner, home = sample_site
    shutil.copytree(home, settings.ARGUMARK_HOME, dirs_exist_ok=True)
    project = owner.project
    users = {role: join(project, role, role).user for role in Role.values}
    users["former member"] = join(project, "former").user
    users["site admin"] = User.objects.create_user("root", is_superuser=True)
    users |= {"outsider": outsider.user, "signed out": None}
    values = _records(owner, add_member(project, users["annotator"], []))
    return {who: Visit(user, values) for who, user in users.items()}


def _records(owner, annotator):
    """A value for each route parameter. A new parameter needs a record of its kind here."""
    project, types = owner.project, active_types(owner.project)
    Item.objects.filter(owner=owner).update(owner=annotator)
    assignment = claim(annotator, Queue.ANNOTATE, types)[0]
    record_judgment(annotator, assignment.pk, Answer("no"))
    return {
        "slug": project.slug,
        "key": "normative",
        "number": 1,
        "version": 1,
        "token": "made-up",
        "token_id": 0,
        "user_id": annotator.user_id,
        "member_id": annotator.pk,
        "assignment_id": assignment.pk,
        "page_id": deal_pages(Hand(annotator), {each.pk for each in types})[0].pk,
        "item_id": project.items.filter(state="disputed").earliest("id").pk,
        "proposition_id": assignment.item.proposition_id,
        "job_id": project.jobs.earliest("id").pk,
        "run_id": project.runs.earliest("id").pk,
        "import_id": project.imports.earliest("id").pk,
        "upload_id": project.uploads.earliest("id").pk,
        "release_id": project.releases.earliest("id").pk,
        "invitation_id": project.invitations.earliest("id").pk,
        "group_id": project.groups.create(name="A group").pk,
    }


def expected_refusal(route, who):
    if who == "signed out":
        return 401
    is_in_a_project = re.match("(p|api/v1/projects)/<slug:slug>/", route.pattern)
    return 404 if is_in_a_project and who not in Role.values else 403


def test_every_route_is_classified():
    found = {(route.is_operation, route.name) for route in routes()}
    listed = {(True, name) for name in OPERATIONS}
    listed |= {(False, name.partition(":")[0]) for name in PAGES}
    assert found - listed == set(), "Say who may use these in tests/access/routes.py"
    assert listed - found == set()


def test_each_route_opens_to_its_audience_and_to_nobody_else(visits):
    assert set(visits) == ANYONE
    wrong, opened = [], {}
    for route in filter(lambda route: route.audience, routes()):
        outcomes = {who: visit.outcome(route) for who, visit in visits.items()}
        is_unused_method = all(outcomes[who] == 405 for who in route.audience)
        for who, status in outcomes.items():
            if who not in route.audience:
                is_right = status == expected_refusal(route, who)
            else:
                is_right = status < 500 and status not in (401, 403)
                opened[route.name, who] = opened.get((route.name, who)) or status not in (404, 405)
            if not is_right and not (is_unused_method and status == 405):
                wrong.append((route.method, route.name, who, status))
    assert wrong == []
    assert [each for each, has_opened in opened.items() if not has_opened] == []


def test_no_record_is_reached_through_another_projects_address(visits, outsider):
    through_their_own = {
        (route.method, route.name): visits["outsider"].outcome(route, slug=outsider.project.slug)
        for route in routes()
        if "<slug:slug>" in route.pattern and "_id>" in route.pattern
    }
    assert len(through_their_own) > 40
    # 400 and 422: refused for its empty body, or with "that was not handed to you".
    refusals = (400, 404, 405, 422)
    assert {k: status for k, status in through_their_own.items() if status not in refusals} == {}


def test_a_session_opens_no_operation_and_a_post_needs_its_csrf_token(visits):
    admin = visits["admin"]
    assert admin.browser.get("/api/v1/projects/").status_code == 401
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = admin.browser.cookies
    posts = [each for each in routes() if each.method == "POST" and not each.is_operation]
    statuses = {each.name: forged.post(each.address(admin.values)).status_code for each in posts}
    assert {name: status for name, status in statuses.items() if status not in (403, 405)} == {}
