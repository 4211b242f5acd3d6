import csv
import io
from xml.etree import ElementTree

import pytest
from django.core.management import call_command

from annotation.analyses.actions import add_to_group
from annotation.importing.actions.imports import add_records
from tests.accessibility import violations
from tests.analyses.conftest import record
from tests.sending import hidden_fields

PAGES = "/p/study/analyses/"
TABS = ["", "groups/", "claims/", "build/"]


@pytest.fixture
def client(client_of, researcher):
    return client_of(researcher)


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


@pytest.mark.parametrize("tab", TABS[:3])
def test_an_empty_page_says_what_is_missing(client, tab):
    assert "No label is final yet" in client.get(PAGES + tab).text


@pytest.mark.parametrize("tab", TABS)
def test_an_annotator_cannot_read_the_analyses(corpus, client_of, first, tab):
    assert client_of(first).get(PAGES + tab).status_code == 403


def test_small_counts_are_marked_and_a_speakers_name_stays_text(corpus, client):
    page = client.get(PAGES).text
    assert '<span class="badge warn">Small counts</span>' in page
    assert "&lt;b&gt;Cy" in page and "<b>Cy" not in page


@pytest.mark.parametrize("tab", TABS[:3])
def test_each_chart_downloads_as_a_standalone_svg(corpus, client, tab):
    response = client.get(PAGES + tab, {"download": "chart"})
    assert response["Content-Disposition"].startswith("attachment")
    assert "Normative" in ElementTree.fromstring(response.content).itertext()


def test_counts_download_for_the_chosen_speakers_with_no_formula(corpus, client):
    rows = rows_of(client.get(PAGES, {"download": "counts", "value": ["=<b>Cy</b>", "Bo"]}))
    normative = [(row["name"], row["yes"]) for row in rows if row["type"] == "normative"]
    assert normative == [("'=<b>Cy</b>", "1"), ("Bo", "0")]


def test_tests_and_pairs_download_as_tables(corpus, client):
    tests = rows_of(client.get(PAGES + "groups/", {"download": "tests"}))
    assert len(tests) == 3 * 4
    assert (tests[0]["first"], tests[0]["second"], tests[0]["higher"]) == ("tv", "web one", "tv")
    assert float(tests[0]["p"]) < float(tests[0]["corrected_p"])
    pairs = rows_of(client.get(PAGES + "claims/", {"download": "counts"}))
    assert sum(int(row["pairs"]) for row in pairs) == 4


@pytest.mark.parametrize(("yeses", "is_doubted"), [((30, 3, 3, 3), True), ((24,) * 4, False)])
def test_a_group_is_not_plainly_higher_for_one_speakers_sake(project, client, yeses, is_doubted):
    speakers = [*(("tv", count) for count in yeses), *[("web", 3)] * 4]
    records = [
        record(f"{who}-{row}", f"Speaker {who}", forum, ["normative"] * (row < count))
        for who, (forum, count) in enumerate(speakers)
        for row in range(30)
    ]
    add_records(project, records, "Corpus")
    page, printed = client.get(PAGES + "groups/", {"by": "2016"}).text, io.StringIO()
    call_command("analyse", project.name, "--by", "2016", stdout=printed)
    assert ("<strong><bdi>tv</bdi> higher</strong>" in page) != is_doubted
    for text in (page, printed.getvalue()):
        assert ("perhaps only among these speakers" in text) == is_doubted


@pytest.mark.parametrize(
    "address",
    ["propositions/?value=Ann", "pairs/", "?" + "value=Bo&" * 21],
)
def test_a_bad_address_is_refused(corpus, client, address):
    assert client.get(PAGES + address).status_code == 400


@pytest.mark.parametrize(
    "form", [{"name": " ", "value": "Ann"}, {"name": "A"}, {"name": "A", "value": "Z"}]
)
def test_a_bad_group_is_not_saved(corpus, client, form):
    assert client.post(PAGES + "build/add/", {"by": "speaker", **form}).status_code == 400
    assert not corpus.groups.exists()


def test_a_group_can_be_trimmed_left_out_and_deleted(corpus, client):
    group = add_to_group(corpus, "Both", "speaker", ["Ann", "Bo"])
    address = f"{PAGES}build/{group.pk}/"
    client.post(address, {"by": "speaker", "remove": "Bo"})
    client.post(address, {"left_out": "yes"})
    assert corpus.groups.values_list("members", "is_left_out").get() == ({"speaker": ["Ann"]}, True)
    client.post(address, {"delete": ""})
    assert not corpus.groups.exists()


def test_a_researcher_builds_groups_and_opens_cells(page_of, corpus, researcher):
    page = page_of(researcher)
    page.goto(PAGES + "build/")
    with page.expect_navigation():
        page.get_by_label("Column").select_option("2016")
    for words in ("web", "tv"):
        page.get_by_label("Tick all that contain").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        with page.expect_navigation():
            page.get_by_role("button", name="Save group").click()
    assert violations(page) == []
    page.get_by_role("link", name="Compare the groups").click()
    page.get_by_role("group", name="Counts").get_by_role("link", name="2 of 3").click()
    page.get_by_role("heading", name="Normative: Tv").wait_for()
    assert page.locator(".text").all_inner_texts() == ["Text a1", "Text a2"]

    page.goto(PAGES + "claims/")
    assert violations(page) == []
    page.locator("svg:visible a[href$='claim=desire&premise=other']").click()
    page.get_by_text("1 support pair.").wait_for()
    assert page.locator(".text").all_inner_texts() == ["Text b1", "Text b2"]


@pytest.mark.parametrize(
    "address", ["?value=Zed", "groups/?by=Zed", "propositions/?group=Zed&row=Zed&type=desire"]
)
def test_an_address_of_what_is_gone_opens_the_usual_comparison(corpus, client, address):
    page = client.get(PAGES + address, follow=True)
    assert "no longer has “Zed”" in page.text and len(page.context["counts"]) == 3


def test_a_bookmark_to_a_deleted_group_compares_the_rest(page_of, corpus, researcher):
    for name in ("Ann", "Bo"):
        add_to_group(corpus, f"{name}'s", "speaker", [name])
    page = page_of(researcher)
    page.goto(PAGES + "groups/?group=Ann's&group=Deleted&group=Bo's")
    page.get_by_text("no longer has “Deleted”").wait_for()
    rows = page.get_by_role("group", name="Counts").get_by_role("rowheader")
    assert rows.all_inner_texts() == ["Ann's", "Bo's"]
    with page.expect_download():
        page.get_by_role("link", name="CSV of the counts").click()


@pytest.mark.parametrize("button", [{"delete": ""}, {"left_out": "yes"}])
def test_a_group_that_grew_unseen_is_not_deleted_or_left_out(corpus, client, button):
    group = add_to_group(corpus, "Both", "speaker", ["Ann"])
    form = hidden_fields(client.get(PAGES + "build/"), 'name="delete"')
    add_to_group(corpus, "Both", "speaker", ["Bo"])
    page = client.post(f"{PAGES}build/{group.pk}/", form | button, follow=True)
    assert "changed after you opened it: the group “Both”" in page.text
    assert not corpus.groups.get().is_left_out


def test_a_button_of_a_deleted_group_says_so(corpus, client):
    group = add_to_group(corpus, "Both", "speaker", ["Ann"])
    address = f"{PAGES}build/{group.pk}/"
    client.post(address, {"delete": ""})
    assert "has been deleted" in client.post(address, {"left_out": "yes"}, follow=True).text


def test_a_name_that_a_colleague_just_took_is_not_added_to_unasked(page_of, corpus, researcher):
    page = page_of(researcher)
    page.goto(PAGES + "build/")
    page.get_by_role("checkbox", name="Bo").check()
    page.get_by_label("Name, new or in use").fill("hosts")
    add_to_group(corpus, "hosts", "speaker", ["Ann"])
    page.get_by_role("button", name="Save and leave out").click()
    page.get_by_text("changed after you opened it: the group “hosts”").wait_for()
    assert corpus.groups.values_list("members", "is_left_out").get() == (
        {"speaker": ["Ann"]},
        False,
    )
    page.get_by_role("button", name="Save group").click()
    page.get_by_text("“hosts” is saved").wait_for()
    assert corpus.groups.get().members == {"speaker": ["Ann", "Bo"]}


WORDS_IN_TWO_LINES = """names => names.filter(name => {
    const range = document.createRange();
    range.selectNodeContents(name);
    return range.getClientRects().length > 1;
}).map(name => name.textContent)"""


def test_names_stay_whole_and_no_page_scrolls_sideways(page_of, project, researcher):
    forums = ["US2016D1reddit", "US2016R1reddit", "Republicans"]
    records = [
        record(f"p{n}", forums[n % 3], forums[n % 3], ["normative", "desire", "future"][n % 3 :])
        for n in range(60)
    ]
    add_records(project, records, "Corpus")
    page = page_of(researcher)
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 800})
        for tab in [
            "propositions/?value=Republicans&row=Republicans&type=future",
            *TABS,
            "groups/",
        ]:
            page.goto(PAGES + tab)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, tab
        table = page.get_by_role("group", name="Tests")
        assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
        names = page.locator(".pair-tests bdi")
        assert names.count() > 6 and names.evaluate_all(WORDS_IN_TWO_LINES) == []
