"""Known answers, mixed into the queues that are read one item at a time."""

import random

import pytest
from playwright.sync_api import expect

from annotation.common.errors import Refusal
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.checks.actions import draw_known, forget, name_known
from annotation.labelling.checks.mixing import keep_from_checks
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.checks.queries import check_scores
from annotation.labelling.models import Item, Judgment, Queue
from annotation.labelling.review.models import ReviewCheck
from annotation.quality.queries.counts import current_counts
from annotation.study.team.actions import set_paused
from tests.api.client import CheckedClient
from tests.corpus.files import load, rows_of, written
from tests.labelling.scenes import answer, entry, known_positives, route, set_on, url, visit
from tests.live_site import wait_for

KNOWN = [f"We must act on matter {number}" for number in range(6)]


@pytest.fixture
def question(project):
    return project.types.get(key="normative")


@pytest.fixture
def script(project, question, first, script_of):
    random.seed(1)
    route(first, 40)
    known_positives(project, KNOWN)
    draw_known(question, len(KNOWN))
    set_on(project, check_share=0.2)
    return script_of(first, "annotate")


def a_check(script):
    return next(card for card in script.sync()["cards"] if card["text"] in KNOWN)


def known_items():
    return list(Item.objects.filter(known__isnull=False).order_by("id").values())


def test_checks_come_once_among_the_work_and_leave_no_trace_on_labels(project, first, script):
    before, labels, shown = known_items(), rows_of(project), []
    while cards := script.sync()["cards"]:
        shown += [card["text"] for card in cards]
        script.sync(*(answer(card, "yes" if card["text"] == KNOWN[0] else "no") for card in cards))
    assert len(shown) == len(set(shown)) == 46
    assert check_scores(project) == {first.pk: (1, 6)}
    assert known_items() == before
    assert all(row == labels[key] for key, row in rows_of(project).items() if row["text"] in KNOWN)
    assert current_counts(project).done.total() == 40
    assert written(project, "judgments").count(first.name.encode()) == 40
    assert CheckedClient(first).get("answers/")["count"] == 46


def test_neither_its_fields_nor_its_place_give_a_check_away(first, script, client_of):
    cards = script.sync()["cards"]
    assert len(cards) == 16
    assert len({(tuple(card), tuple(card["items"][0])) for card in cards}) == 1
    ids = [card["items"][0]["assignment"] for card in cards]
    assert ids == sorted(ids)
    assert all(len(bytes.fromhex(card["key"])) == 10 for card in cards)
    assert script.sync()["cards"] == cards
    address = url(first, "work-status", assignment=a_check(script)["items"][0]["assignment"])
    assert not client_of(first).get(address).json()["is_taken_back"]
    api = CheckedClient(first)
    replies = [api.post(f"assignments/{pk}/answer/", value="no") for pk in ids]
    assert len({(tuple(each), each["queue"]) for each in replies}) == 1


def test_a_check_is_undone_resent_and_guarded_against_a_stale_tab(project, first, script):
    card, before = a_check(script), known_items()
    wrong, undo = answer(card, "no"), answer(card, "withdrawn")
    assert card["key"] in [each["key"] for each in script.sync(wrong, undo)["cards"]]
    assert check_scores(project) == {}
    assert script.sync(answer(card, "yes"), wrong, undo)["refused"] == []
    (refused,) = script.sync(answer(card, "no", replaces=""))["refused"]
    assert "you answered yes elsewhere" in refused["message"]
    assert check_scores(project) == {first.pk: (1, 1)}
    assert known_items() == before


def test_a_check_that_is_given_back_frees_no_place_and_does_not_return(first, script):
    card, before = a_check(script), known_items()
    script.sync(entry("skip", assignments=[card["items"][0]["assignment"]]))
    set_paused(first, True)
    set_paused(first, False)
    assert known_items() == before
    assert card["text"] not in [each["text"] for each in script.sync()["cards"]]


def test_the_score_follows_the_label_as_it_stands(project, first, adjudicator, script):
    card = a_check(script)
    script.sync(answer(card, "no"))
    known = KnownAnswer.objects.get(item__proposition__text=card["text"])
    assert check_scores(project) == {first.pk: (0, 1)}
    adjudicate(adjudicator, known.item_id, Submission.of("no"))
    assert check_scores(project) == {first.pk: (1, 1)}
    forget(known)
    assert check_scores(project) == {}
    assert not Judgment.objects.filter(member=first).exists()


def test_a_check_asks_every_question_that_its_neighbours_do(project, question, first, script_of):
    route(first, 60, keys=("normative", "desire"))
    load(project, "id,text,normative\nk,We must go,yes\n")
    name_known(question, ["k"])
    set_on(project, check_share=0.2)
    cards = script_of(first, "annotate", ("normative", "desire")).sync()["cards"]
    assert {len(card["items"]) for card in cards} == {2}
    (check,) = (card for card in cards if card["text"] == "We must go")
    script_of(first).sync(answer(check, "yes"))
    assert check_scores(project) == {first.pk: (1, 1)}
    assert rows_of(project)["k"]["labels"]["desire"] is None


def test_a_check_is_answered_and_undone_in_the_browser(page_of, project, first, script):
    texts = [card["text"] for card in script.sync()["cards"]]
    page = visit(page_of(first), first, "annotate", type="normative")
    expect(page.get_by_text("of the texts are checks")).to_be_attached()
    stage, place = page.locator("#stage"), min(texts.index(it) for it in texts if it in KNOWN)
    for text in texts[: place + 1]:
        expect(stage).to_contain_text(text)
        page.keyboard.press("n")
    wait_for(lambda: check_scores(project) == {first.pk: (0, 1)})
    page.keyboard.press("z")
    expect(stage).to_contain_text(texts[place])
    page.keyboard.press("y")
    wait_for(lambda: check_scores(project) == {first.pk: (1, 1)})


def test_what_a_qualification_showed_is_no_check(first, script):
    keep_from_checks(first, Item.objects.filter(known__isnull=False))
    assert not {card["text"] for card in script.sync()["cards"]} & set(KNOWN)


def test_review_takes_the_chosen_positives_first(project, question, first, script_of):
    route(first, 2, Queue.REVIEW)
    chosen = known_positives(project, 30).latest("id")
    name_known(question, [chosen.proposition.external_id])
    set_on(project, check_share=1)
    script_of(first, "review").sync()
    assert ReviewCheck.objects.earliest("id").item == chosen


def test_a_draw_is_even_over_the_options_and_may_be_sent_twice(project, question):
    rows = "".join(f"{n},Text {n},{'yes' if n < 3 else 'no'}\n" for n in range(40))
    load(project, "id,text,normative\n" + rows)
    assert [draw_known(question, 6), draw_known(question, 6)] == [6, 0]
    assert KnownAnswer.objects.filter(item__label=True).count() == 3
    with pytest.raises(Refusal, match="no adjudicated label"):
        draw_known(question, 10, "adjudicated")
    with pytest.raises(Refusal, match="“nowhere”"):
        name_known(question, ["39", "nowhere"])
    assert KnownAnswer.objects.count() == 6


def test_an_admin_manages_them_by_page_and_by_api(project, admin, client_of):
    load(project, "id,text,normative\na,We must go,yes\nb,It rains,no\n")
    browser, api = client_of(admin), CheckedClient(admin)
    form = {"type": "normative", "source": "decided", "total": 30, "ids": "a\r\n"}
    assert b"We must go" in browser.post(url(admin, "checks"), form, follow=True).content
    assert api.post("known-answers/", type="normative", total=5) == {"added": 1}
    known, other = api.get("known-answers/")["results"]
    api.patch(f"known-answers/{known['id']}/", explanation="It says must.", seen=known["seen"])
    browser.post(
        url(admin, "known-explain", known["id"]), {"explanation": "", "seen": known["seen"]}
    )
    browser.post(url(admin, "known-remove", other["id"]))
    browser.post(url(admin, "check-share"), {"check_share": "10"})
    (known,) = api.get("known-answers/")["results"]
    assert (known["answer"], known["explanation"]) == ("yes", "It says must.")
    assert api.get("settings/")["check_share"] == 0.1
