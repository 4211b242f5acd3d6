"""The public board shows what its admin chose, and nothing else."""

import pytest
from django.test import Client

from annotation.accounts.actions.tokens import create_token
from annotation.common.seen import Stale, fingerprint
from annotation.study.deletion.actions import delete_project
from skill.board.actions import change_board, renew_address, set_hidden
from skill.board.queries.boards import board_of, board_state
from skill.board.queries.shown import shown_name
from skill.debates.actions.debaters import merge_debaters, rename_debater, undo_merge
from skill.debates.actions.splitting import Share, split_debater
from skill.importing.actions.taking_back import take_back_import
from tests.accessibility import violations
from tests.skill.leagues import load, url, work_off

SEASON = """id,event,round,aff,neg,winner,aff speaker 1,aff speaker 2,neg speaker 1,neg speaker 2,judge
1,Open,1,North LZ,South BC,aff,Ada Lovelace,Zora Quill,Ben Bolt,Cy Cole,Judge Dredd
2,Open,2,South BC,North LD,neg,Ben Bolt,Cy Cole,Ada Lovelace,Dee Dunn,Judge Dredd
3,Open,3,North LZ,South BC,neg,Ada Lovelace,Zora Quill,Ben Bolt,Cy Cole,Judge Dredd
4,Secret Cup,1,North LD,South BC,,Ada Lovelace,Dee Dunn,Ben Bolt,Cy Cole,
"""  # noqa: E501
EVERYTHING = {"names": "full", "shows_schools": True, "shows_records": True, "shows_debates": True}


@pytest.fixture
def season(project):
    load(project, SEASON)
    work_off(project)
    change_board(project, is_public=True, least_debates=1)
    return project


def get(project, page="", **headers):
    return Client().get(f"/b/{board_of(project).token}/{page}", headers=headers)


def person(project, name):
    return project.debaters.get(name=name)


def whole_board(project):
    pages = ["", "pairs/", "head-to-head/"]
    for pk in project.debaters.values_list("pk", flat=True):
        pages += [f"people/{pk}/", f"head-to-head/?a={pk}"]
    return "".join(get(project, page).text for page in pages)


def test_it_is_off_until_published_and_the_preview_is_not(rated, client):
    assert "The board is off" in client.get(url("skill-board")).text
    chosen = {"names": "full", "least_debates": 1}
    assert "Ada" in client.post(url("skill-board"), chosen | {"preview": ""}, follow=True).text
    assert get(rated).status_code == 404
    client.post(url("skill-board"), chosen | {"names": "initials", "publish": ""})
    assert ">A.<" in get(rated).text
    assert board_of(rated).token in client.get(url("skill-board")).text
    client.post(url("skill-board-off"))
    assert get(rated).status_code == 404


def test_the_admin_chooses_how_names_show_by_the_leagues_own(rated, client):
    set_hidden(person(rated, "Ben"), True)
    page = client.get(url("skill-board"))
    assert all(it in page.text for it in ("Initials: A., ", "Full names: Ada, ", "have one word"))
    assert page.context["form"]["names"].value() is None
    client.post(url("skill-board"), {"least_debates": 1, "publish": ""})
    assert get(rated).status_code == 404


def test_by_default_only_initials_and_ratings_show(season):
    text = whole_board(season)
    assert "A. L." in text
    assert [it for it in ("Lovelace", "North", "Open", "2–1", "/p/") if it in text] == []
    assert "Nobody matches" in get(season, "?q=Lovelace").text
    change_board(season, least_debates=3)
    assert "Z. Q." not in whole_board(season)


def test_at_its_most_open_it_has_no_judge_code_or_pairing(season):
    change_board(season, **EVERYTHING)
    text = whole_board(season)
    assert all(it in text for it in ("Zora Quill", "Open", "2–1", "Won", "Lost"))
    assert [it for it in ("Dredd", "North LZ", "Secret Cup") if it in text] == []


def test_head_to_head_takes_people_who_never_played_together(season):
    ada, ben, cy, dee = (
        season.debaters.get(name__startswith=it, is_team=False).pk for it in "ABCD"
    )
    one = get(season, f"head-to-head/?a={ada},{ben}&b={cy},{dee}").context["chances"]
    other = get(season, f"head-to-head/?b={ada},{ben}&a={cy},{dee}").context["chances"]
    assert 0 < one.opening < 1
    assert one.opening == pytest.approx(1 - other.answering)


def test_a_hidden_person_stays_hidden_through_every_change(season):
    change_board(season, **EVERYTHING)
    zora = person(season, "Zora Quill")

    def check(*others):
        for _ in ("before the ratings are renewed", "after"):
            text = whole_board(season)
            assert [it for it in ("Zora", "Quill", "North LZ", *others) if it in text] == []
            assert f"people/{zora.pk}/" not in text
            work_off(season)

    assert "Zora" in get(season).text
    set_hidden(zora, True)
    check()
    assert [line.rank for line in get(season).context["page"]][-1] <= 4
    assert len(get(season, f"people/{person(season, 'Ben Bolt').pk}/").context["debates"]) == 1
    rename_debater(zora, "Zora Newname")
    check("Newname")
    merge_debaters(zora, person(season, "Dee Dunn"))
    check("Dunn")
    undo_merge(zora)
    split_debater(zora, Share(debates=[season.debates.get(external_id="1").pk]), "Twin")
    check("Twin")
    take_back_import(season.debate_imports.get())
    load(season, SEASON)
    load(season, "aff,neg,winner\nNorth LZ,Zora Quill & Eve,aff\n", "no-entries.csv")
    check()
    assert "Dee Dunn" in get(season).text
    set_hidden(zora, False)
    assert "Zora Newname" in get(season).text


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda project: None, 304),
        (lambda project: set_hidden(person(project, "Cy Cole"), True), 200),
        (lambda project: rename_debater(person(project, "Cy Cole"), "Cy Dole"), 200),
        (lambda project: change_board(project, is_public=False, seen="old"), 404),
        (renew_address, 404),
        (lambda project: delete_project(project, project.name), 404),
    ],
)
def test_no_cache_outlives_a_change(rated, change, status):
    rename_debater(person(rated, "Cy"), "Cy Cole")
    address = f"/b/{change_board(rated, is_public=True, least_debates=1).token}/"
    tag = Client().get(address)["ETag"]
    change(rated)
    reply = Client().get(address, headers={"If-None-Match": tag})
    assert reply.status_code == status
    assert ("C. C." in reply.text, dict(reply.cookies)) == (False, {})
    assert reply["Cache-Control"] == "private, no-cache"
    assert "noindex" in reply["X-Robots-Tag"]
    assert reply["Referrer-Policy"] == "no-referrer"


def test_any_query_string_costs_the_same_few_queries(season, django_assert_max_num_queries):
    get(season)
    odd = ("9" * 5000, "%00", "-1", "²", "1," * 2000, "<b>")
    for page in (f"{at}?q={it}&page={it}&a={it}" for it in odd for at in ("", "head-to-head/")):
        with django_assert_max_num_queries(3):
            assert get(season, page).status_code == 200


def test_an_old_page_cannot_publish_what_it_did_not_show(project):
    seen = fingerprint(board_state(board_of(project)))
    change_board(project, names="full")
    with pytest.raises(Stale, match="how names are shown"):
        change_board(project, is_public=True, seen=seen)


def test_on_a_phone_a_long_name_pushes_nothing_aside(season, admin, page_of):
    ada, ben = person(season, "Ada Lovelace"), person(season, "Ben Bolt")
    rename_debater(ada, "Ada" + "W" * 197)
    home = f"/b/{change_board(season, **EVERYTHING).token}/"
    page = page_of(admin, viewport={"width": 390, "height": 800})
    public = ("pairs/", f"people/{ada.pk}/", f"head-to-head/?a={ada.pk}&b={ben.pk}")
    for address in (url("skill-board"), *(home + each for each in public)):
        page.goto(address)
        too_wide = "each => each.filter(box => box.scrollWidth > box.clientWidth).length"
        assert page.locator("html, .table").evaluate_all(too_wide) == 0, address
        assert violations(page) == []


def test_by_api(rated, admin):
    token = create_token(admin.user, "Test")
    api, at = Client(headers={"Authorization": f"Bearer {token}"}), "/api/v1/projects/study/board/"
    assert api.get(at).json()["path"] is None
    body = {"is_public": True, "names": "full", "least_debates": 1}
    path = api.patch(at, body, "application/json").json()["path"]
    (ada,) = api.get(f"{at}people/?search=ada").json()["results"]
    assert "Ada" in Client().get(path).text
    assert api.patch(f"{at}people/{ada['id']}/", {"hidden": True}, "application/json").json()[
        "hidden"
    ]
    assert "Ada" not in Client().get(path).text
    assert api.post(f"{at}new-address/").json()["path"] != path


@pytest.mark.parametrize(
    ("name", "initials", "short"),
    [
        ("Ada King Lovelace", "A. K. L.", "Ada K. L."),
        ("Lovelace, Ada", "A. L.", "Ada L."),
        ("Bolt & Cole", "B. C.", "B. C."),
        ("ada_lovelace99", "A.", "ada_lovelace99"),
    ],
)
def test_names_are_shortened(name, initials, short):
    assert [shown_name(name, style) for style in ("initials", "short")] == [initials, short]
