import pytest
from playwright.sync_api import expect

from annotation.labelling.models import Adjudication, Judgment, Queue
from annotation.labelling.queries.own_answers import own_answers
from annotation.labelling.review.models import ReviewPage
from annotation.projects.models import Role
from annotation.study.guidelines.actions.guidelines import publish_guideline
from tests.accessibility import violations
from tests.labelling.browsing import all_saved, press, shown_text
from tests.labelling.scenes import ALL_TYPES, KEY, route, set_on, url, visit
from tests.steps import answer_next, join, open_blind


def standing(member, *fields):
    return {row[0]: row[1:] for row in own_answers(member).values_list(*fields)}


def write_note(page, note):
    press(page, "m")
    page.keyboard.type(note)
    press(page, "Enter")


def test_skip_undo_note_and_raise(page_of, first):
    route(first, 3)
    page = visit(page_of(first), first, "annotate", type="normative")
    skipped = shown_text(page)
    press(page, "s")
    mended = shown_text(page)
    press(page, "y", "z")
    assert shown_text(page) == mended
    write_note(page, "why not?")
    press(page, "r", "n", "n")
    expect(page.locator("#text")).to_have_text(skipped)
    all_saved(page)
    answers = standing(first, "item__proposition__text", "value", "note", "is_raised")
    assert answers.pop(mended) == ("no", "why not?", True)
    assert list(answers.values()) == [("no", "", False)]


def test_all_types_are_answered_on_one_screen(page_of, first):
    route(first, 2, keys=ALL_TYPES)
    page = visit(page_of(first), first, "annotate")
    press(page, "1", "2", "2", "Shift+Digit3", "r", "Enter")
    all_saved(page)
    assert standing(first, "item__type__key", "value", "is_raised") == {
        "normative": ("yes", True),
        "desire": ("no", False),
        "future": ("unsure", True),
        KEY: ("no", False),
    }
    press(page, "n")
    expect(page.get_by_role("heading", name="Nothing left here")).to_be_visible()
    assert Judgment.objects.count() == 8


def test_a_key_before_the_text_is_reported_and_y_answers_a_lone_question(page_of, first):
    route(first, 2)
    page = page_of(first)
    page.route("**/sync/", lambda request: request.abort())
    page.goto(url(first, "annotate"))
    press(page, "y")
    expect(page.locator("#hint")).to_contain_text("not counted")
    page.wait_for_timeout(500)
    page.unroute("**/sync/")
    expect(page.locator("#questions .question")).to_have_count(1)
    press(page, "y", "n")
    all_saved(page)
    assert list(Judgment.objects.order_by("id").values_list("value", flat=True)) == ["yes", "no"]


def test_a_new_guideline_opens_and_later_answers_carry_its_version(page_of, first, admin):
    of_type = route(first, 3).first().type
    page = visit(page_of(first), first, "annotate", type="normative")
    publish_guideline(admin, of_type, "Count **orders** too.", earlier_labels_hold=True)
    press(page, "n")
    expect(page.locator("#guideline")).to_contain_text("Count orders too.")
    expect(page.locator("#guideline")).to_be_visible()
    press(page, "n")
    all_saved(page)
    assert [each.guideline_version for each in Judgment.objects.order_by("id")] == [1, 2]


def test_an_earlier_answer_can_be_changed(page_of, project, first):
    open_blind(project, 1)
    answer_next(first, "no", seconds=100, note="Keep me")
    page = page_of(first)
    page.goto(url(first, "work-history"))
    assert violations(page) == []
    page.get_by_role("link", name="Change").click()
    expect(page.locator("#stage")).to_be_visible()
    press(page, "y")
    expect(page.locator("td .badge")).to_have_text("Yes")
    revision = Judgment.objects.latest("id")
    assert (revision.note, revision.seconds > 100) == ("Keep me", True)


def test_review_flags_outlast_a_reload_and_one_key_confirms_one_page(page_of, project, first):
    set_on(project, review_page_size=4)
    route(first, 8, Queue.REVIEW)
    page = page_of(first)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    visit(page, first, "review", type="normative")
    texts = page.locator(".row-text").all_text_contents()
    press(page, "ArrowDown", "Space", "j", "u")
    page.reload()
    page.locator(".row-text").last.click()
    expect(page.locator("#flag-count")).to_have_text("3 of 4 propositions flagged")
    press(page, "Enter", "Enter")
    all_saved(page)
    answers = standing(first, "item__proposition__text", "value")
    assert answers == dict(zip(texts, [("no",), ("yes",), ("unsure",), ("yes",)], strict=True))

    press(page, "z", "j", "Space")
    page.clock.fast_forward(8000)
    press(page, "Enter")
    all_saved(page)
    assert standing(first, "item__proposition__text", "value")[texts[1]] == ("no",)
    assert ReviewPage.objects.get(status="confirmed").seconds == 8


def test_review_of_all_types_takes_spans_on_a_flagged_row(page_of, first):
    spans = [{"label": "content", "start": 0, "end": 11}]
    route(first, 2, Queue.REVIEW, ALL_TYPES, spans=spans)
    page = visit(page_of(first), first, "review")
    press(page, "j", "4", "l")
    expect(page.locator("#flag-count")).to_contain_text("1 of 2")
    page.locator("#rows li").first.get_by_role("button", name="Desire").click()
    press(page, "Enter")
    all_saved(page)
    flagged = Judgment.objects.filter(value="yes")
    assert dict(flagged.values_list("item__type__key", "spans")) == {"desire": None, KEY: spans}
    assert Judgment.objects.count() == 8


def test_the_adjudicator_chooses_spans_gives_a_reason_undoes_and_edits(
    page_of, project, first, second, adjudicator
):
    open_blind(project, ["Ann says rents rose"])
    narrow, wide = ([{"label": "content", "start": start, "end": 19}] for start in (15, 9))
    answer_next(first, "yes", KEY, spans=narrow, choice="low", is_raised=True)
    answer_next(second, "yes", KEY, spans=wide, choice="high")
    page = visit(page_of(adjudicator), adjudicator, "adjudicate")
    write_note(page, "The whole clause")
    press(page, "2", "y")
    expect(page.locator("#empty")).to_be_visible()
    press(page, "z", "e", "s", "Enter")
    all_saved(page)
    decisions = Adjudication.objects.order_by("id")
    assert list(decisions.values_list("value", "spans", "choice", "reason")) == [
        ("yes", wide, "high", "The whole clause"),
        ("withdrawn", None, "", ""),
        ("yes", [{"label": "source", "start": 0, "end": 3}, *wide], "high", "The whole clause"),
    ]


def test_the_adjudicator_is_told_when_only_their_own_labels_wait(page_of, project):
    both = join(project, "both", Role.ANNOTATOR, Role.ADJUDICATOR)
    route(both, 1)
    answer_next(both, "yes", queue="annotate")
    page = page_of(both)
    page.goto(url(both, "adjudicate"))
    expect(page.get_by_text("1 item is left out because you labelled")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 768)])
def test_axe_finds_nothing_and_markup_stays_text(page_of, project, scheme, width):
    person = join(project, "<img src=x>", Role.ANNOTATOR, Role.ADJUDICATOR)
    set_on(project, allow_self_adjudication=True)
    spans = [{"label": "content", "start": 0, "end": 4}]
    texts = ["<img src=x> said so", "قال <img src=x>"]
    for queue in (Queue.ANNOTATE, Queue.REVIEW):
        route(person, texts, queue, ALL_TYPES, spans=spans, evidence=[[0, 4]])
    answer_next(person, "yes", KEY, "annotate", spans=spans, note="<img src=x>")
    page = page_of(person, color_scheme=scheme, viewport={"width": width, "height": 1000})
    page.goto(url(person, "queues"))
    assert violations(page) == []
    for name, query, keys in (
        ("annotate", {}, ["1", "Shift+Digit2", "r", "g"]),
        ("annotate", {"type": KEY}, ["y"]),
        ("annotate", {"type": "desire"}, ["?"]),
        ("review", {}, ["1", "Shift+Digit2", "c"]),
        ("adjudicate", {"type": KEY}, ["g"]),
    ):
        press(visit(page, person, name, **query), *keys)
        assert violations(page) == []
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
