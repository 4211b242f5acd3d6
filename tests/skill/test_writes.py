"""Changes that are sent twice, from a stale tab, or by two people."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from annotation.common.errors import Refusal
from skill.debates.actions.debaters import merge_debaters
from skill.debates.actions.debates import (
    DebateDetails,
    correct_debate,
    delete_debate,
)
from skill.debates.queries.names import debater_named
from skill.league.actions.settings import change_settings, use_word_list
from skill.league.queries import IMPORT_JOB, SEND_JOB, league_of
from tests.api.client import CheckedClient
from tests.sending import hidden_fields
from tests.skill.leagues import RESULTS, load, source, spoken, url, work_off


@pytest.fixture
def debate(rated):
    return rated.debates.get(external_id="1")


def give_to_ben(debate):
    correct_debate(debate, DebateDetails("Ada", "Ben", "Ben", debate.date, category="Science"))


def press(client, page, address, containing, meanwhile, **fields):
    """Open a page, let something happen, and then send one of its forms."""
    form = hidden_fields(client.get(page), containing)
    meanwhile()
    return client.post(address, form | fields, headers={"Referer": page}, follow=True).text


def test_a_double_click_on_save_enters_one_debate(project, admin, page_of):
    page = page_of(admin)
    page.goto(url("skill-add-debate"))
    page.get_by_label("Instigator", exact=True).fill("Ada")
    page.get_by_label("Contender", exact=True).fill("Ben")
    posts = []

    def deliver_twice(route):
        """A real second click sends a request only if it beats the first reply."""
        posts.append(route.fetch(max_redirects=0).status)
        route.continue_()

    page.route("**/debates/new/", deliver_twice, times=1)
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada v Ben")
    assert (posts, project.debates.count()) == ([302], 1)


def test_a_correction_from_a_stale_tab_is_refused_and_keeps_what_was_typed(debate, admin, page_of):
    page = page_of(admin)
    page.goto(url("skill-correct-debate", debate.pk))
    page.get_by_label("Topic").fill("Zoos")
    give_to_ben(debate)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("the winner (now Ben)")
    debate.refresh_from_db()
    assert (debate.by_winner, debate.topic) == ("contender", "")
    page.get_by_label("Winner").fill("Ben")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoos")


def test_the_correction_of_a_deleted_debate_can_be_entered_anew(debate, admin, page_of):
    page, project = page_of(admin), debate.project
    page.goto(url("skill-correct-debate", debate.pk))
    page.get_by_label("Topic").fill("Zoos")
    delete_debate(debate)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("deleted after you opened it")
    assert project.debates.count() == 3
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Zoos")


def test_a_debate_that_was_corrected_meanwhile_is_not_deleted_unseen(debate, client):
    page, address = url("skill-correct-debate", debate.pk), url("skill-delete-debate", debate.pk)
    assert "(now Ben)" in press(client, page, address, "Delete", lambda: give_to_ben(debate))
    assert debate.project.debates.count() == 4
    said = press(client, page, address, "Delete", lambda: delete_debate(debate))
    assert "deleted after you opened it" in said


def test_an_action_on_a_debate_that_was_deleted_at_that_moment_is_refused(debate):
    delete_debate(debate.project.debates.get(pk=debate.pk))
    for action in (give_to_ben, delete_debate):
        with pytest.raises(Refusal, match="was deleted"):
            action(debate)


def test_a_correction_that_changes_nothing_outdates_nothing(debate, client):
    same = {"instigator": "Ada", "contender": "Ben", "winner": "Aff", "category": "Science"}
    address = url("skill-correct-debate", debate.pk)
    page = client.post(address, same | {"date": "2024-03-01"}, follow=True)
    assert "nothing changed" in page.text
    debate.refresh_from_db()
    assert (debate.corrected_at, league_of(debate.project).is_current) == (None, True)


def test_stale_settings_do_not_undo_a_colleagues_rule(rated, admin, page_of):
    page = page_of(admin)
    page.goto(url("skill-settings"))
    page.get_by_label("Debates that each").fill("3")
    change_settings(rated, "by_points")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("who wins a debate (now total points)")
    expect(page.get_by_label("Debates that each")).to_have_value("3")
    assert (league_of(rated).rule, league_of(rated).least_career) == ("by_points", 5)


def test_a_colleagues_word_list_is_not_given_up_unseen(project, client):
    def use(words):
        use_word_list(project, "hedges", source(words, "list.txt"))

    use("erm")
    pages = url("skill-settings"), url("skill-word-list")
    assert "this word list" in press(client, *pages, '"hedges"', lambda: use("well"), open="")
    assert league_of(project).word_lists == {"hedges": ["well"]}


def test_taking_back_does_not_delete_a_correction_unseen(debate, client):
    pages = url("skill-import"), url("skill-take-back", debate.debate_import_id)
    assert "their corrections" in press(client, *pages, "Take back", lambda: give_to_ben(debate))
    assert "Debates deleted: 4." in press(client, *pages, "Take back", lambda: None)


def test_sending_all_takes_only_the_debates_that_were_counted(project, client):
    def add(id):
        load(project, spoken(id, "Ada", "Ben", "We open.", "We answer."))

    add("1")
    pages = url("skill-debates"), url("skill-send")
    said = press(client, *pages, "From all 1", lambda: add("2"), all="")
    assert "which debates these filters find" in said
    assert not project.jobs.filter(kind=SEND_JOB).exists()
    press(client, *pages, "From all 2", lambda: None, all="")
    assert len(project.jobs.get(kind=SEND_JOB).arguments["debates"]) == 2


def test_a_merge_does_not_follow_an_earlier_one_to_a_third_debater(rated, client):
    load(rated, "instigator,contender,winner\nEve,Ben,Eve\n")
    cy, dee, eve = (debater_named(rated, name) for name in ("Cy", "Dee", "Eve"))
    pages = url("skill-debater", eve.pk), url("skill-merge", eve.pk)
    said = press(client, *pages, "Merge", lambda: merge_debaters(dee, cy), name="Dee")
    assert "“Dee” has been merged into “Cy”" in said
    assert debater_named(rated, "Cy") == cy


def test_an_upload_that_is_sent_twice_is_imported_once(project, client):
    form = hidden_fields(client.get(url("skill-import")), "Upload")
    for _ in range(2):
        file = SimpleUploadedFile("results.csv", RESULTS.encode())
        client.post(url("skill-import"), form | {"files": file})
    address = url("skill-upload", project.uploads.get().pk)
    for form in [hidden_fields(client.get(address), "Discard") for _ in range(2)]:
        client.post(address, form | {"confirm": ""})
    assert project.jobs.filter(kind=IMPORT_JOB).count() == 1


def test_through_the_api_a_repeated_upload_or_sending_adds_nothing(project, admin):
    api, text = CheckedClient(admin), spoken("", "Ada", "Ben", "We open.", "We answer.").encode()
    for _ in range(2):
        api.upload("debates/import/", SimpleUploadedFile("debates.jsonl", text))
    work_off(project)
    numbers = [project.debates.get().pk]
    assert len({api.post("debates/send/", numbers=numbers)["id"] for _ in range(2)}) == 1
    work_off(project)
    api.post("debates/send/", numbers=numbers)
    work_off(project)
    assert project.propositions.count() == 2


def test_the_api_refuses_a_stale_change_and_accepts_a_repeated_one(debate, admin):
    api, path = CheckedClient(admin), f"debates/{debate.pk}/"
    seen, league_seen = api.get(path)["seen"], api.get("league/")["seen"]
    for _ in range(2):
        latest = api.patch(path, winner="Ben", seen=seen)["seen"]
        api.patch("league/", least_career=3, seen=league_seen)
    refused = {
        "the winner (now Ben)": api.client.patch(api.root + path, {"topic": "Zoos", "seen": seen}),
        "after you opened it": api.client.delete(f"{api.root}{path}?seen={seen}"),
        "minimum (now 3)": api.client.patch(
            api.root + "league/", {"rule": "by_points", "seen": league_seen}
        ),
    }
    for cause, reply in refused.items():
        assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
    api.delete(f"{path}?seen={latest}")
    assert debate.project.debates.count() == 3
