"""Double clicks, reloads, stale tabs and phones, in Chromium."""

import re
from pathlib import Path

from django.urls import reverse
from playwright.sync_api import expect

from annotation.accounts.models import Token, User
from annotation.jobs.control import start_job
from annotation.projects.actions.invitations import invite
from annotation.projects.actions.people import set_roles
from annotation.projects.models import Invitation, Project, Role
from annotation.projects.queries import open_invitations
from annotation.study.splits.actions import SplitPlan, split_corpus
from tests.accessibility import violations
from tests.live_site import PASSWORD
from tests.steps import add_texts

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def click_twice(page, name):
    """As a double click does: the server gets the form twice, and the first reply is not shown."""
    button = page.get_by_role("button", name=name)
    button.evaluate(
        """async ({form}) => {
            const body = new URLSearchParams(new FormData(form));
            await fetch(form.action, {method: "POST", body});
        }"""
    )
    with page.expect_navigation():
        button.click()


def test_create_project_and_invitation_clicked_twice_act_once(admin, page_of):
    page = page_of(admin)
    page.goto("/")
    page.get_by_label("Project name").fill("Second")
    click_twice(page, "Create project")
    assert page.url.endswith("/p/second/") and Project.objects.count() == 2
    page.goto("/p/study/people/")
    click_twice(page, "Create invitation link")
    expect(page.locator("#link")).to_contain_text("/invitation/")
    assert Invitation.objects.count() == 1
    page.reload()
    expect(page.locator("#link")).to_have_count(0)


def test_open_round_and_a_debates_save_clicked_twice_act_once(project, admin, page_of):
    add_texts(project, 40)
    split_corpus(project, SplitPlan(1, 0, 40, 0, round_size=5))
    page = page_of(admin)
    page.goto("/p/study/rounds/")
    page.locator("[name=size]").fill("5")
    click_twice(page, "Open round 2")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert project.rounds.count() == 2
    page.goto(reverse("skill-add-debate", args=["study"]))
    page.locator("[name=instigator]").fill("Ada")
    page.locator("[name=contender]").fill("Bo")
    page.locator("[name=instigator_score]").fill("3")
    page.locator("[name=contender_score]").fill("1")
    click_twice(page, re.compile("^Save$"))
    assert project.debates.count() == 1


def test_a_newcomer_who_clicks_twice_lands_in_the_project(admin, page_of):
    page = page_of(admin)
    page.context.clear_cookies()
    page.goto(f"/invitation/{invite(admin, [Role.ANNOTATOR])[1]}/")
    page.get_by_label("Username").fill("ada")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    click_twice(page, "Create account and join")
    expect(page.locator(".menu-account")).to_contain_text("ada")
    assert "/p/study/" in page.url and User.objects.count() == 2


def test_reloading_a_new_token_makes_no_other(admin, page_of):
    page = page_of(admin)
    page.goto(reverse("tokens"))
    page.get_by_label("What is it for?").fill("Laptop")
    page.get_by_role("button", name="Make token").dblclick()
    secret = page.locator("#secret").inner_text()
    page.reload()
    assert page.locator("#secret").inner_text() == secret and Token.objects.count() == 1


def test_roles_from_a_stale_page_are_refused_kept_and_can_be_sent_again(admin, first, page_of):
    page = page_of(admin)
    page.goto("/p/study/people/")
    set_roles(first, [Role.ADJUDICATOR])
    page.get_by_label("first is researcher").check()
    page.get_by_role("button", name="Save roles of first").click()
    expect(page.get_by_role("alert")).to_contain_text("the roles of first (now adjudicator)")
    expect(page.get_by_label("first is researcher")).to_be_checked()
    page.get_by_role("button", name="Save roles of first").click()
    expect(page.get_by_role("status")).to_have_text("first is now annotator and researcher.")


def test_removal_offers_to_withdraw_the_teams_link(project, admin, first, page_of):
    invite(admin, [Role.ANNOTATOR], note="the class", places=20)
    personal, _ = invite(admin, [Role.RESEARCHER], note="Bo")
    page = page_of(admin)
    page.goto("/p/study/people/")
    page.get_by_role("link", name="Remove first").click()
    expect(page.get_by_label("Annotator, for the class: 0 of 20 used")).to_be_checked()
    assert violations(page) == []
    page.get_by_role("button", name="Remove from the project").click()
    expect(page.get_by_role("status")).to_contain_text("first has left")
    assert open_invitations(project) == [personal]


def test_a_project_is_deleted_after_typing_its_name(project, admin, page_of):
    page, other_tab = page_of(admin), page_of(admin)
    other_tab.goto(reverse("job", args=["study", start_job(project, "import", {}).pk]))
    page.goto("/p/study/settings/")
    page.get_by_role("link", name="Delete the project").click()
    expect(page.get_by_text("This cannot be undone.")).to_be_visible()
    assert violations(page) == []
    page.get_by_label("Type the project's name").fill("Stud")
    page.get_by_role("button", name="Delete this project").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was deleted")
    page.get_by_label("Type the project's name").fill("Study")
    click_twice(page, "Delete this project")
    expect(page.get_by_role("status")).to_contain_text("“Study” is deleted")
    assert not Project.objects.exists()
    # A poll that was under way finds its job cancelled, and reloads the page.
    expect(other_tab.locator("main")).to_contain_text(
        re.compile("Its project was deleted|its project may have been deleted")
    )


def test_on_a_phone_the_menu_waits_behind_a_button(admin, page_of):
    invite(admin, [Role.ANNOTATOR, Role.ADJUDICATOR], note="the seminar", places=20)
    page = page_of(admin, **PHONE)
    page.goto(reverse("skill", args=["study"]))
    tabs = page.locator(".tabs").bounding_box()
    assert tabs["y"] + tabs["height"] < 844 / 3
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="People", exact=True).click()
    expect(page.get_by_role("heading", name="People")).to_be_visible()
    expect(page.get_by_role("button", name="Save roles")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_no_template_quotes_a_command_flag():
    templates = (Path(__file__).parents[2] / "templates").rglob("*.html")
    assert [each.name for each in templates if re.search(r"[ (>]--[a-z]", each.read_text())] == []
