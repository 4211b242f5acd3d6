import pytest
from playwright.sync_api import expect

from annotation.labelling.models import Judgment
from tests.labelling.browsing import all_saved, drag_over, press, shown_text, tap_on
from tests.labelling.scenes import route, visit
from tests.live_site import wait_for
from tests.steps import open_blind

KEY = "reported_speech"
SAID = "The mayor said rents rose."
SPANS = [{"label": "source", "start": 0, "end": 9}, {"label": "content", "start": 15, "end": 25}]


def saved_answer(page):
    all_saved(page)
    return Judgment.objects.filter(item__type__key=KEY).latest("id")


def test_a_drag_gives_code_point_offsets_of_whole_words(page_of, first):
    # What is dragged over, and the offsets that it must give.
    drags = {
        "😀 She said rents rose.": ("rents rose", 11, 21),
        "No.\r\nHe said yes.": ("yes", 13, 16),
        "He said:  we won.": ("said:  we", 3, 12),
        "Rene\u0301 said no.": ("Ren", 0, 5),
        "<i>Ann</i> says rents rose": ("nts ro", 16, 26),
    }
    route(first, list(drags), keys=[KEY])
    page = visit(page_of(first), first, "annotate", type=KEY)
    for _ in drags:
        text = shown_text(page)
        part, start, end = drags[text]
        press(page, "y")
        drag_over(page, text, part)
        press(page, "c", "l")
        expect(page.locator("#span-editor")).to_be_hidden()
        answer = saved_answer(page)
        assert answer.item.proposition.text == text
        assert answer.spans == [{"label": "content", "start": start, "end": end}]


def test_spans_by_keyboard_alone_with_no_proposal_in_a_blind_queue(page_of, project, first):
    open_blind(project, [SAID])
    page = visit(page_of(first), first, "annotate", type=KEY)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    press(page, "y", "n", "h")
    expect(page.locator("#hint")).to_contain_text("Mark the content first")
    press(page, "Shift+ArrowRight", "s", "ArrowRight", "Shift+End", "c", "t")
    answer = saved_answer(page)
    assert (answer.spans, answer.choice, answer.spans_proposed) == (SPANS, "unsure", False)
    assert not any("proposal" in each for each in requests)


def test_arrows_follow_right_to_left_text(page_of, project, first):
    open_blind(project, ["قال الوزير الأسعار سترتفع"])
    page = visit(page_of(first), first, "annotate", type=KEY)
    press(page, "y", "ArrowLeft", "s", "Shift+ArrowLeft", "c", "h")
    assert [(span["start"], span["end"]) for span in saved_answer(page).spans] == [
        (4, 10),
        (11, 25),
    ]


def test_spans_by_touch(page_of, project, first):
    open_blind(project, [SAID])
    tablet = page_of(first, has_touch=True, viewport={"width": 768, "height": 1024})
    page = visit(tablet, first, "annotate", type=KEY)
    page.get_by_role("button", name="Yes").tap()
    for words, label in ((("The", "mayor"), "Source"), (("rents", "rose"), "Content")):
        for word in words:
            tap_on(page, SAID, word)
        page.get_by_role("button", name=label).tap()
    page.get_by_role("button", name="High").tap()
    assert saved_answer(page).spans == SPANS


@pytest.mark.parametrize(
    ("query", "keys"), [({"type": KEY}, ["y", "Enter", "h"]), ({}, ["4", "h", "Enter"])]
)
def test_reported_speech_with_a_proposal_takes_three_keys(page_of, first, query, keys):
    route(first, [SAID], keys=["normative", KEY], spans=SPANS)
    page = page_of(first)
    replies = []
    page.on("response", lambda reply: replies.append(reply))
    visit(page, first, "annotate", **query)
    before_the_yes = [each for each in replies if "/static/" not in each.url]
    assert not any('"start"' in each.text() for each in before_the_yes)
    press(page, *keys)
    expect(page.locator("#empty")).to_be_visible()
    answer = saved_answer(page)
    assert (answer.spans, answer.choice, answer.spans_proposed) == (SPANS, "high", True)


def test_spans_that_replace_the_proposal_are_the_persons_own(page_of, first):
    route(first, [SAID], keys=[KEY], spans=SPANS)
    page = visit(page_of(first), first, "annotate", type=KEY)
    press(page, "y")
    expect(page.locator("#span-proposal")).to_be_visible()
    press(page, "Escape")
    expect(page.locator("#stage")).to_be_visible()
    press(page, "y", "Backspace", "End", "c", "l")
    expect(page.locator("#empty")).to_be_visible()
    answer = Judgment.objects.get()
    assert answer.spans == [{"label": "content", "start": 21, "end": 25}]
    assert not answer.spans_proposed


@pytest.mark.parametrize(
    ("query", "keys"), [({"type": KEY}, "yhn"), ({}, ["4", "h", "Enter", "n"])]
)
def test_keys_typed_before_the_proposal_arrives_finish_this_card_and_no_other(
    page_of, first, query, keys
):
    route(first, [SAID, SAID.replace("rose", "fell")], keys=["normative", KEY], spans=SPANS)
    page, stalled = page_of(first), []
    page.route("**/proposal/", lambda request: stalled.append(request))
    text = shown_text(visit(page, first, "annotate", **query))
    press(page, *keys)
    wait_for(lambda: page.wait_for_timeout(10) or stalled, "the request for a proposal", 20)
    stalled[0].continue_()
    expect(page.locator("#text")).not_to_have_text(text)
    assert saved_answer(page).spans == SPANS
    assert set(Judgment.objects.values_list("item__proposition__text", flat=True)) == {text}
