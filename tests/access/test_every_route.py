"""Every page and API operation, as every kind of visitor, on real records."""

import re

import pytest
from django.core.files.base import ContentFile
from django.test import Client

from annotation.accounts.actions.tokens import create_token
from annotation.accounts.models import User
from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.leases import Workload, claim
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.models import Item, Queue
from annotation.labelling.review.actions import claim_pages
from annotation.participants.actions.links import new_secret
from annotation.participants.actions.taking_part import read_guideline, start
from annotation.projects.actions.projects import add_member
from annotation.projects.models import Role
from annotation.questions.queries import active_types
from mlworker.llm.models import WrittenExample
from skill.board.actions import change_board
from skill.importing.actions.uploads import debate_uploads
from tests.access.markup import INLINE_OR_FOREIGN, add_markup
from tests.access.routes import ANYONE, OPERATIONS, PAGES
from tests.access.walking import Visit, routes
from tests.crawling import crawl
from tests.participants.taking_part import make_link
from tests.steps import join


@pytest.fixture
def visits(owner, outsider):
    project = owner.project
    users = {role: join(project, role, role).user for role in Role.values}
    users["former member"] = join(project, "former").user
    users["site admin"] = User.objects.create_user("root", is_superuser=True)
    users |= {"outsider": outsider.user, "signed out": None}
    values = _records(owner, add_member(project, users["annotator"], []))
    link, secret = make_link(project, questions=0), new_secret()
    participant = start(link, "anna", secret, seen="")
    read_guideline(participant)
    values |= {"study": link.token, "secret": secret}
    values |= {"link_id": link.pk, "participant_id": participant.pk}
    visits = {who: Visit(user, values) for who, user in (users | {"participant": None}).items()}
    # This client sends a cookie to every address, which a browser would not.
    visits["participant"].browser.cookies["participant"] = secret
    visits["participant"].script.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    return visits


def _records(owner, annotator):
    """A value for each route parameter. A new parameter needs a record of its kind here."""
    project, types = owner.project, active_types(owner.project)
    Item.objects.filter(owner=owner).update(owner=annotator)
    assignment = claim(annotator, Queue.ANNOTATE, types)[0]
    record_judgment(annotator, assignment.pk, Submission.of("no"))
    final = project.items.filter(state="final").earliest("id")
    tournament = project.tournaments.create(name="Open", position=1)
    project.debates.update(event="Open", tournament=tournament)
    results = ContentFile(b"aff,neg,winner\nAda,Ben,Ada\n", "results.csv")
    return {
        "slug": project.slug,
        "key": "normative",
        "number": 1,
        "version": 1,
        "token": "made-up",
        "token_id": 0,
        "user_id": annotator.user_id,
        "member_id": annotator.pk,
        "known_id": KnownAnswer.objects.create(item=final, type=final.type).pk,
        "assignment_id": assignment.pk,
        "page_id": claim_pages(Workload(annotator), {each.pk for each in types})[0].pk,
        "item_id": project.items.filter(state="disputed").earliest("id").pk,
        "proposition_id": assignment.item.proposition_id,
        "job_id": project.jobs.earliest("id").pk,
        "run_id": project.runs.earliest("id").pk,
        "import_id": project.imports.earliest("id").pk,
        "upload_id": project.uploads.earliest("id").pk,
        "release_id": project.releases.earliest("id").pk,
        "invitation_id": project.invitations.earliest("id").pk,
        "debate_id": project.debates.earliest("id").pk,
        "people": "-".join(str(each.pk) for each in project.debaters.order_by("id")[:2]),
        "debater_id": project.debaters.earliest("id").pk,
        "board_token": change_board(project, is_public=True, least_debates=1).token,
        "tournament_id": tournament.pk,
        "debate_import_id": project.debate_imports.earliest("id").pk,
        "debate_upload_id": debate_uploads.receive(owner, [results]).pk,
        "group_id": project.groups.create(name="A group").pk,
        "example_id": WrittenExample.objects.create(
            type=project.types.first(), guideline_version=1, job=project.jobs.first()
        ).pk,
        "machine_id": project.machines.create(name="A machine", kind="imported").pk,
    }


def expected_refusal(route, who):
    if route.pattern.startswith("s/"):
        return 403
    if who in ("signed out", "participant"):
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
    assert not wrong, str(wrong)
    never_opened = [each for each, has_opened in opened.items() if not has_opened]
    assert not never_opened, str(never_opened)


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


def test_markup_stays_text_under_a_strict_content_policy(owner, client_of):
    owner.user.is_superuser = True
    owner.user.save()
    create_token(owner.user, "Script")
    add_markup()
    client = client_of(owner)

    def fetch(address):
        reply = client.get(address, follow=True)
        assert reply.status_code == 200, address
        if "text/html" not in reply.headers["Content-Type"]:
            return None
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy, address
        assert "unsafe" not in policy, address
        return reply.content.decode()

    pages = dict(crawl(fetch, ["/"], most_of_one_path=3))
    assert sum("&lt;img src=x" in page for page in pages.values()) > 40
    assert [address for address, page in pages.items() if "<img src=x" in page] == []
    found = {address: INLINE_OR_FOREIGN.search(page) for address, page in pages.items()}
    assert {address: match[0] for address, match in found.items() if match} == {}
