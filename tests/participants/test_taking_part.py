"""From the link to the code, and off the straight path."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.labelling.models import Assignment, Item, Judgment
from annotation.participants.actions.links import change_link, new_secret, renew_secret
from annotation.participants.actions.taking_part import start
from annotation.participants.models import Participant
from annotation.participants.queries.links import places_taken
from annotation.study.guidelines.actions.guidelines import publish_guideline, queue_again
from annotation.study.team.actions import set_paused
from tests.participants.taking_part import Person, add_known, answer_to, make_link


def go_away(person):
    long_ago = timezone.now() - timedelta(hours=1)
    Participant.objects.filter(pk=person.row.pk).update(seen_at=long_ago)
    person.row.member.assignments.update(lease_until=long_ago)


def test_a_fresh_corpus_gets_its_answers_and_each_person_their_own_code(corpus):
    link = make_link(corpus, places=4, answers_per_item=2)
    people = [Person(link, f"s{number}") for number in range(4)]
    pages = [each.begin().finish() for each in people]
    assert all(each.row.code in page for each, page in zip(people, pages, strict=True))
    assert len({each.row.code for each in people}) == 4
    assert [(each.row.status, each.row.texts) for each in people] == [("finished", 4)] * 4
    assert list(Item.objects.filter(wanted__gt=0).values_list("answered", flat=True)) == [2] * 8
    assert "All places" in Person(link, "late").agree()


def test_a_preview_and_a_refusal_store_nothing(corpus):
    link = make_link(corpus, platform="prolific")
    person = Person(link, "anna")
    assert "Your Prolific ID" in person.page("?PROLIFIC_PID={{%PROLIFIC_PID%}}")
    assert person.client.head(person.home).status_code == 200
    page = person.page("declined/")
    assert f"https://app.prolific.com/submissions/complete?cc={link.no_consent_code}" in page
    assert link.completion_code not in page
    assert not corpus.members.exists()


def test_consent_is_recorded_with_the_text_that_was_read(corpus):
    link = make_link(corpus)
    anna, ben = Person(link, "anna").begin(), Person(link, "ben")
    seen = re.search(r'name="seen" value="([^"]+)"', ben.page())[1]
    change_link(link, consent="New terms.")
    page = ben.client.post(ben.home, {"platform_id": "ben", "seen": seen}).text
    assert "changed after you opened it" in page
    assert "New terms." in page
    ben.agree()
    assert (anna.row.consent, ben.row.consent) == ("We store **your answers**.", "New terms.")


def test_an_id_opens_nothing_but_the_secret_does(corpus):
    link = make_link(corpus)
    anna = Person(link, "anna").begin()
    resume = re.search(r"resume/[\w-]+/", anna.finish())[0]
    other = Person(link, " ANNA")
    assert anna.row.code not in other.page("?id=anna")
    assert "This id has started already" in other.agree()
    assert other.sync() == 403
    assert anna.row.code not in other.page(resume)
    other.client.post(other.home + resume)
    assert anna.row.code in other.page()
    renewed = renew_secret(anna.row)
    assert anna.row.code not in other.page()
    assert other.client.get(other.home + resume).status_code == 404
    assert anna.row.code in other.client.post(f"{other.home}resume/{renewed}/", follow=True).text
    assert "through another link" in Person(make_link(corpus), "anna").agree()


def test_the_next_person_at_a_computer_starts_afresh_and_reaches_no_other_work(corpus):
    link = make_link(corpus)
    anna = Person(link, "anna").begin()
    hers = anna.sync()["cards"][0]
    ben = Person(link, "ben", anna.client)
    assert "Before you start" in ben.page("?id=ben")
    assert "not handed to you" in ben.begin().sync(answer_to(hers))["refused"][0]["message"]
    address = f"{ben.home}context/?assignment={hers['items'][0]['assignment']}"
    assert ben.client.get(address).status_code == 400


def test_a_lost_reply_to_the_consent_does_not_lock_the_id_out(corpus):
    link, secret = make_link(corpus), new_secret()
    assert start(link, "anna", secret, seen="") == start(link, "anna", secret, seen="")


def test_failing_the_qualification_is_final_and_frees_the_place(corpus):
    add_known(corpus, ["yes", "no", "no", "no"])
    link = make_link(corpus, platform="prolific", questions=2, places=1)
    anna = Person(link, "anna").begin()
    assert {each["option"] for each in anna.row.qualification} == {"yes", "no"}
    assert "Because of" not in anna.page()
    assert "Question 1 of 2" in anna.page("question/2/")
    assert anna.sync() == 403
    assert "Not quite" in anna.reply(1, False)
    assert "Not quite" in anna.reply(1, True)
    assert "Because of" in anna.reply(2, True)
    assert link.screened_out_code in anna.page()
    assert link.completion_code not in anna.page()
    assert (anna.sync(), places_taken(link)) == (403, 0)


def test_checks_count_in_the_quota_and_the_qualification_does_not(corpus):
    add_known(corpus, ["yes", "no"] * 4)
    corpus.check_share = 0.5
    corpus.save()
    anna = Person(make_link(corpus, questions=1, quota=6), "anna").begin()
    anna.reply(1, True)
    shown = {"items": [{"assignment": anna.row.member.assignments.get().pk}]}
    assert "qualification" in anna.sync(answer_to(shown))["refused"][0]["message"]
    anna.finish()
    assert Judgment.stored.filter(member=anna.row.member).count() == 6


def test_late_answers_resends_and_skips_stay_within_the_quota(corpus):
    anna = Person(make_link(corpus, places=10, quota=3), "anna").begin()
    cards = {}
    while len(cards) < 6:
        held = anna.sync()["cards"]
        assert len(held) <= 3
        cards |= {each["key"]: each for each in held}
        ids = [each["items"][0]["assignment"] for each in held]
        anna.sync({"kind": "skip", "token": "skip", "assignments": ids})
    entries = [answer_to(each) for each in cards.values()]
    assert len(anna.sync(entries[0], entries[0])["cards"]) == 2
    reply = anna.sync(*entries)
    assert [each["token"] for each in reply["refused"]] == [it["token"] for it in entries[3:]]
    assert anna.sync(*entries[:3])["refused"] == []
    assert anna.sync(answer_to(next(iter(cards.values())), "withdrawn"))["refused"]
    assert (Judgment.objects.count(), anna.row.status) == (3, "finished")
    assert not Item.objects.filter(held__gt=0).exists()


def test_no_trick_earns_the_code_without_work(corpus):
    anna = Person(make_link(corpus), "anna").begin()
    assert anna.sync(types=[])["is_over"]
    assignment = anna.sync()["cards"][0]["items"][0]["assignment"]
    assert anna.sync({"kind": "mark", "token": "mark", "assignment": assignment})["refused"]
    set_paused(anna.row.member, True)
    assert anna.sync() == {"refused": [], "is_paused": True, "cards": [], "is_over": False}
    assert (anna.row.status, anna.row.code) == ("started", "")


def test_an_abandoned_place_and_its_leases_come_back(corpus):
    link = make_link(corpus, places=1, answers_per_item=1)
    anna = Person(link, "anna").begin()
    on_screen = anna.sync()["cards"][0]
    assert "All places" in Person(link, "ben").agree()
    go_away(anna)
    ben = Person(link, "ben").begin()
    ben.finish()
    assert (ben.row.status, ben.row.texts) == ("finished", 4)
    reply = anna.sync(answer_to(on_screen))
    assert (reply["refused"], reply["cards"], anna.row.texts) == ([], [], 1)
    assert "Your place is gone" in anna.page()
    change_link(link, places=2)
    assert "You have finished" in anna.finish()


def test_a_dry_pool_still_gives_the_code(corpus):
    link = make_link(corpus, places=2, quota=15, answers_per_item=1, completion_code="DONE1")
    Person(link, "anna").begin().finish()
    ben = Person(link, "ben").begin()
    assert "DONE1" in ben.finish()
    assert (ben.row.status, ben.row.texts) == ("ran_dry", 5)
    change_link(link, places=3)
    assert "no work left" in Person(link, "cleo").agree()


def test_the_rate_and_closing_stop_only_newcomers(corpus):
    link = make_link(corpus, starts_per_minute=1)
    anna = Person(link, "anna").begin()
    assert "Wait a minute" in Person(link, "ben").agree()
    change_link(link, is_closed=True)
    with pytest.raises(Refusal, match="closed"):
        start(link, "ben", new_secret(), seen="")
    assert "You have finished" in anna.finish()


def test_an_admins_trial_takes_no_place_and_leaves_no_label(corpus, admin, client_of):
    link = make_link(corpus, places=1)
    trial = Person(link, "anna", client_of(admin))
    assert "You have finished" in trial.begin().finish()
    assert trial.client.get(f"/p/{corpus.slug}/people/").status_code == 200
    assert not Judgment.stored.exists()
    assert not Assignment.objects.filter(status="held").exists()
    assert "Read the guideline" in Person(link, "anna").agree()
    assert link.participants.get().member.name == "Participant 1"


def test_late_answers_that_complete_the_quota_earn_the_code(corpus):
    link = make_link(corpus, places=1, quota=1)
    anna = Person(link, "anna").begin()
    (last,) = anna.sync()["cards"]
    go_away(anna)
    change_link(link, is_closed=True)
    assert anna.sync(answer_to(last))["is_over"]
    assert "You have finished" in anna.page()


def test_an_undo_takes_a_text_off_the_count(corpus):
    anna = Person(make_link(corpus), "anna").begin()
    card = anna.sync()["cards"][0]
    answer, undo = answer_to(card), answer_to(card, "withdrawn")
    undo["answers"][0]["replaces"] = answer["token"]
    assert anna.sync(answer)["left"] == 3
    assert anna.sync(undo)["left"] == 4


def test_the_work_page_says_whose_it_is(corpus):
    assert "<bdi>anna</bdi>" in Person(make_link(corpus), "anna").begin().page()


def test_a_participant_gets_no_name_that_came_in_a_file(corpus):
    corpus.members.create(name="Participant 1")
    link = make_link(corpus)
    names = [Person(link, each).begin().row.member.name for each in ("anna", "ben")]
    assert names == ["Participant 2", "Participant 3"]


def test_work_under_an_earlier_guideline_still_counts_towards_the_quota(corpus, admin):
    anna = Person(make_link(corpus), "anna").begin()
    for _ in range(3):
        anna.sync(answer_to(anna.sync()["cards"][0]))
    question = corpus.types.get(is_retired=False)
    publish_guideline(admin, question, "New rules.", earlier_labels_hold=False)
    queue_again(admin, question, ["training"])
    assert not anna.row.member.assignments.filter(status="done").exists()
    assert (anna.sync()["left"], anna.row.texts) == (1, 3)
    assert "You have finished" in anna.finish()
