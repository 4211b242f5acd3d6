import csv
import io
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from annotation.importing.actions.uploads import sources_of
from annotation.importing.models import Upload
from annotation.jobs.control import cancel_job
from annotation.jobs.runner import run_job
from argumark.sample import add_sample_league
from skill.debates.queries.names import debater_named
from skill.importing.actions.uploads import unpreviewed_uploads
from skill.league.queries import evaluation_of, league_of
from skill.ratings.queries.head_to_head import head_to_head
from tests.accessibility import violations
from tests.skill.leagues import (
    RESULTS,
    forecasts,
    load,
    ratings,
    site_debate,
    spoken,
    url,
    vote,
    work_off,
)

PHONE = {"width": 390, "height": 664}


def names_on(page):
    return re.findall(r'<th scope="row"><a dir="auto"[^>]*>([^<]+)</a></th>', page.text)


def test_every_empty_page_says_what_to_do(client):
    for name in ("skill", "skill-debates", "skill-head-to-head", "skill-evaluation"):
        assert "No rated debates yet" in client.get(url(name)).text


def test_the_leaderboard_searches_sorts_and_filters(rated, client):
    def shown(**query):
        return names_on(client.get(url("skill"), query))

    assert shown()[0] == "Ada"
    assert shown(sort="-name") == ["Dee", "Cy", "Ben", "Ada"]
    assert shown(search="E", sort="name") == ["Ben", "Dee"]
    assert shown(min_debates=3) == ["Ben"]
    assert shown(category="Politics", min_debates=2) == ["Ben"]
    assert "Ada" not in shown(category="Politics")
    for query in ({"sort": "key"}, {"min_debates": "x"}, {"search": "\0"}, {"category": "Art"}):
        assert client.get(url("skill"), query).status_code == 400


def test_the_csv_keeps_the_filters_and_runs_no_formula(project, client):
    load(project, RESULTS.replace("Ben", "=1+1"))
    work_off(project)
    download = client.get(url("skill-csv"), {"min_debates": 3})
    [row] = csv.DictReader(io.StringIO(b"".join(download.streaming_content).decode("utf-8-sig")))
    assert (row["debater"], row["debates"], row["wins"], row["ties"]) == ("'=1+1", "3", "1", "1")


def test_a_debates_page_shows_its_marks_forecast_and_rating_change(project, client):
    text = "Perhaps <i>tariffs work. Tariffs help."
    load(project, spoken("1", "Ada", "Ben", text, "Wages rise. Wages matter."))
    work_off(project)
    page = client.get(url("skill-debate", project.debates.get().pk)).text
    assert (
        '<mark class="hedge">Perhaps</mark> &lt;i&gt;<mark class="fightin side-0">tariffs' in page
    )
    assert '<mark class="fightin side-1">Wages</mark>' in page
    assert "50%" in page
    assert "1500 → 1516 (+16)" in page


def test_head_to_head_agrees_with_the_next_debates_forecast(rated, client):
    league, sides = league_of(rated), [[debater_named(rated, name)] for name in ("Ada", "Dee")]
    forecast = head_to_head(league, *sides)
    assert 0.5 + sum(step.effect for step in forecast.steps) == pytest.approx(forecast.p_instigator)
    page = client.get(url("skill-head-to-head"), {"instigator": "ada", "contender": "Dee"})
    assert f"{forecast.p_instigator:.0%}" in page.text
    load(rated, "id,instigator,contender,winner\nnext,Ada,Dee,\n")
    assert forecasts(rated)["next"] == pytest.approx(forecast.p_instigator, abs=0.05)
    assert forecasts(rated, "--model", "elo")["next"] == pytest.approx(forecast.p_elo)


@pytest.mark.parametrize(
    ("other", "message"), [("De", "Did you mean “Dee”?"), ("ada", "against themself")]
)
def test_head_to_head_explains_a_pair_that_it_cannot_forecast(rated, client, other, message):
    page = client.get(url("skill-head-to-head"), {"instigator": "Ada", "contender": other})
    assert message in page.text


def test_a_debate_is_entered_corrected_and_deleted_by_form(rated, client):
    entry = {"instigator": "Eve", "contender": "Ada", "winner": "Zed", "first": "I may win."}
    assert (
        "The winner “Zed” is not a participant" in client.post(url("skill-add-debate"), entry).text
    )
    page = client.post(url("skill-add-debate"), entry | {"winner": "eve"}, follow=True)
    assert "from before the latest change" in page.text
    assert ratings(rated)["Eve"]["wins"] == 1
    debate = rated.debates.latest("id")
    assert 'value="Eve"' in client.get(url("skill-correct-debate", debate.pk)).text
    client.post(url("skill-correct-debate", debate.pk), entry | {"winner": "Neg"})
    assert ratings(rated)["Eve"]["wins"] == 0
    client.post(url("skill-delete-debate", debate.pk))
    assert client.get(url("skill-debater", debate.instigator_id)).status_code == 200
    assert "Eve" not in ratings(rated)


def test_a_merged_debaters_page_leads_to_the_kept_one(rated, client):
    cy, dee = (debater_named(rated, name) for name in ("Cy", "Dee"))
    client.post(url("skill-merge", cy.pk), {"name": "Dee"})
    assert (
        "Also written <bdi>Dee</bdi>" in client.get(url("skill-debater", dee.pk), follow=True).text
    )


def test_an_upload_with_an_ambiguous_date_says_so_and_imports_once_told(project, client):
    file = SimpleUploadedFile("week.csv", b"Date,Aff,Neg,Win\n1/2/2024,Ada,Ben,Aff\n")
    preview = client.post(url("skill-import"), {"files": file}).url
    assert "week.csv, line 2: the date “1/2/2024” could be" in client.get(preview).text
    client.post(preview, {"date_order": "day-first", "confirm": ""})
    run_job(project.jobs.latest("id").pk)
    assert "1 added" in client.get(preview, follow=True).text
    assert project.debates.get().date.month == 2


def test_pieces_of_an_upload_must_join_up_and_stay_in_their_project(client, outsider, client_of):
    def send(sender, slug="study", **fields):
        address = reverse("skill-upload-piece", args=[slug])
        piece = SimpleUploadedFile("a.csv", b"abc")
        return sender.post(address, {"piece": piece, "number": 0, **fields}).json()

    token = send(client, offset=0)["token"]
    assert "missing" in send(client, token=token, offset=4)["error"]
    assert "no longer here" in send(client, token="../secret-key", offset=0)["error"]
    theirs = send(client_of(outsider), outsider.project.slug, token=token, offset=3)
    assert "no longer here" in theirs["error"]
    assert "missing" in send(client, token=token, number=2, offset=0)["error"]
    for _ in range(2):
        assert send(client, token=token, number=1, offset=0) == {"token": token}
    upload = Upload.objects.get()
    assert [each.path.read_bytes() for each in sources_of(upload)] == [b"abc", b"abc"]
    assert client.get(f"/p/study/import/uploads/{upload.pk}/").status_code == 404
    assert client.post(url("skill-import"), {"token": token}).url == url("skill-upload", upload.pk)
    unpreviewed_uploads.confirm(upload, upload.created_by)
    assert "has been confirmed" in send(client, token=token, offset=0)["error"]


def test_a_word_list_is_uploaded_and_given_up(project, client):
    file = SimpleUploadedFile("mine.txt", "Café\nsort of\n".encode("utf-16"))
    client.post(url("skill-word-list"), {"name": "hedges", "file": file})
    assert "starting with café, sort of" in client.get(url("skill-settings")).text
    client.post(url("skill-word-list"), {"name": "hedges", "open": ""})
    assert league_of(project).word_lists == {}


def test_the_evaluation_page_picks_up_where_a_command_left_off(project, client):
    load(project)
    cancel_job(project.jobs.get())
    ratings(project)
    for _ in range(2):
        assert "The ratings are on their way" in client.get(url("skill-evaluation")).text
    assert project.jobs.count() == 3
    work_off(project)
    assert evaluation_of(project).revision == 1


def test_a_thin_league_says_so_on_the_evaluation_page(rated, client):
    page = client.get(url("skill-evaluation")).text
    assert "Too little data" in page
    assert "chart-svg" not in page


def test_the_sample_league_is_marked_synthetic_and_fills_every_figure(project, client):
    add_sample_league(project)
    figures = evaluation_of(project).figures
    assert [name for name, figure in figures.items() if "too_thin" in figure] == ["types_gain"]
    assert figures["language_gain"]["verdict"] == "better"
    page = client.get(url("skill-evaluation"), {"feature": "links"}).text
    assert "<strong>Synthetic.</strong>" in page
    assert "Links over a career" in page
    assert page.count("Show as a table") == 12
    league = league_of(project)
    first, second = (each.debater for each in league.run.ratings.filter(category="")[:2])
    forecast = head_to_head(league, [first], [second])
    load(project, f"id,instigator,contender,winner\nnext,{first},{second},\n")
    assert forecasts(project, "--model", "full")["next"] == pytest.approx(forecast.p_full, abs=1e-3)


def test_in_a_browser_a_large_upload_goes_in_pieces_and_the_pages_are_accessible(
    project, admin, page_of, tmp_path
):
    lines = [
        spoken("1", "Ada", "Ben", "I think tax. Tax.", "Wages. Wages."),
        spoken("2", "Cy", "Ada"),
    ]
    (tmp_path / "large.jsonl").write_text((" " * 17 * 2**20).join(lines))
    (tmp_path / "again.jsonl").write_text(lines[1])
    page, pieces = page_of(admin), []
    page.on("request", lambda request: request.url.endswith("/piece/") and pieces.append(request))
    page.goto(url("skill-import"))
    page.set_input_files("#files", [tmp_path / "large.jsonl", tmp_path / "again.jsonl"])
    page.get_by_role("button", name="Preview").click()
    page.wait_for_selector(".job")
    preview = page.url
    page.goto("about:blank")
    work_off(project)
    page.goto(preview)
    page.get_by_label("A date like").select_option("day-first")
    page.wait_for_selector(".job")
    page.goto("about:blank")
    work_off(project)
    page.goto(preview)
    assert violations(page) == []
    page.get_by_role("button", name="Import", exact=True).click()
    page.wait_for_selector(".job")
    page.goto("about:blank")
    work_off(project)
    assert (len(pieces), project.debates.count()) == (3, 2)
    assert project.debate_imports.get().file_name == "large.jsonl, again.jsonl"

    page.goto(url("skill-head-to-head") + "?instigator=Ada")
    page.get_by_label("Contender").press_sequentially("b")
    page.wait_for_selector("#debater-names option[value=Ben]", state="attached")
    debate = project.debates.get(external_id="1")
    for address in (
        url("skill"),
        url("skill-debate", debate.pk),
        url("skill-debater", debate.instigator_id),
    ):
        page.goto(address)
        assert violations(page) == []


def test_on_a_phone_the_ratings_are_on_the_first_screen_and_nothing_scrolls_sideways(
    rated, admin, page_of
):
    debate = site_debate(vote("a voter with a long name", "kim", "pat"), title="")
    load(rated, json.dumps({"x": debate}), "debates.json")
    load(rated, "instigator,contender,winner\n" + "Ada,Ben,Ada\nAda,Ben,Ben\n" * 16)
    work_off(rated)
    debate, page = rated.debates.get(external_id="x"), page_of(admin, viewport=PHONE)
    page.goto(url("skill"))
    assert page.get_by_role("navigation", name="Skill").bounding_box()["height"] < 80
    expect(page.locator(".leaderboard tbody tr").first).to_be_in_viewport(ratio=1)
    for address in (
        *map(url, ["skill", "skill-debates", "skill-evaluation", "skill-import", "skill-settings"]),
        url("skill-head-to-head") + "?instigator=Ada&contender=Ben",
        url("skill-debater", debate.instigator_id),
        url("skill-correct-debate", debate.pk),
        url("skill-debate", debate.pk),
    ):
        page.goto(address)
        too_wide = "each => each.filter(box => box.scrollWidth > box.clientWidth).length"
        assert page.locator("html, .table").evaluate_all(too_wide) == 0, address


def test_a_debate_without_a_topic_is_listed_by_its_debaters(project, client):
    load(project, "instigator,contender,winner\nAda,Ben,Ada\n")
    page = client.get(url("skill-debates")).text
    assert ">Ada v Ben</a>" in page
    assert project.debates.get().external_id not in page
