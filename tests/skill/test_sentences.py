import re
from collections import Counter

import pytest
from django.urls import reverse

from annotation.common.errors import Refusal
from skill.debates.actions.debaters import merge_debaters, rename_debater, undo_merge
from skill.debates.actions.debates import DebateDetails, correct_debate, delete_debate
from skill.debates.actions.sentences import send_to_annotation
from skill.debates.models import SentDebate
from skill.debates.queries.names import debater_named
from skill.debates.queries.transcripts import turn_of_proposition
from skill.league.queries import league_of
from skill.ratings.queries.debaters import type_shares
from skill.stats import features
from tests.mlworker.study import partly_labelled, train
from tests.skill.leagues import load, ratings, spoken, work_off

DEMANDS = "They should build roads. " * 9 + "They have parks. " * 3
WISHES = "They want trains. " * 6 + "They have farms. " * 6


@pytest.fixture
def debate(project):
    load(project, spoken("d1", "Ada", "Ben", DEMANDS, WISHES + "\n\nhttps://example.org"))
    return project.debates.get()


def test_sentences_become_propositions_that_lead_back_to_their_turn(debate, admin, client_of):
    client = client_of(admin)
    for _ in range(2):
        client.post(reverse("skill-send", args=["study"]) + "?status=text", {"all": ""})
        work_off(debate.project)
    assert debate.project.propositions.count() == 24
    sentence = debate.project.propositions.latest("id")
    assert (sentence.text, sentence.speaker) == ("They have farms.", "Ben")
    way_back = reverse("skill-turn", args=["study", sentence.pk])
    assert way_back in client.get(reverse("proposition", args=["study", sentence.pk])).text
    assert (
        client.get(way_back).url == reverse("skill-debate", args=["study", debate.pk]) + "#turn-2"
    )


def test_a_debate_whose_text_was_replaced_sends_its_new_sentences(debate):
    project = debate.project
    send_to_annotation(project, [debate.pk])
    work_off(project)
    load(project, spoken("d1", "Ada", "Ben", DEMANDS, "They deny it."), replace=True)
    send_to_annotation(project, [debate.pk])
    work_off(project)
    assert project.propositions.count() == 25


@pytest.mark.parametrize("comes_back", [False, True])
def test_sentences_that_another_splitter_cut_are_not_sent_again(project, monkeypatch, comes_back):
    text = 'She said, "It is over. We lost."\n\nSo\n\nWell\n\nI doubt it. We go. They stay. You do.'
    load(project, spoken("d1", "Ada", "Ben", text, WISHES))
    debate = project.debates.get()
    with monkeypatch.context() as patch:
        patch.setattr(features, "split_sentences", re.compile(r'(?<=[."])\s|\n\n').split)
        send_to_annotation(project, [debate.pk])
        work_off(project)
    sent = list(project.propositions.order_by("id").values_list("text", flat=True))
    assert 'We lost."' in sent
    if comes_back:
        SentDebate.objects.all().delete()
    send_to_annotation(project, [debate.pk])
    work_off(project)
    assert list(project.propositions.order_by("id").values_list("text", flat=True)) == sent


def test_only_this_projects_debates_with_text_can_be_sent(debate, outsider):
    load(outsider.project)
    with pytest.raises(Refusal, match="at least one debate that has text"):
        send_to_annotation(outsider.project, [debate.pk, outsider.project.debates.first().pk])


def test_a_machine_trained_later_gives_each_debater_their_shares(debate, admin, client_of):
    project, ada = debate.project, debater_named(debate.project, "Ada")
    send_to_annotation(project, [debate.pk])
    work_off(project)
    page = reverse("skill-debater", args=["study", ada.pk])
    assert "once the project has a trained machine" in client_of(admin).get(page).text

    partly_labelled(project)
    train(project)
    ratings(project)
    league = league_of(project)
    shares = {
        name: {each.key: each.share for each in type_shares(league, debater).shares}
        for name, debater in (("Ada", ada), ("Ben", debater_named(project, "Ben")))
    }
    assert (shares["Ada"]["normative"], shares["Ada"]["desire"]) == (0.75, 0)
    assert (shares["Ben"]["normative"], shares["Ben"]["desire"]) == (0, 0.5)
    assert "full_types" in league.run.summary["predictors"]
    assert "75.0%" in client_of(admin).get(page).text


def send(project):
    send_to_annotation(project, list(project.debates.values_list("pk", flat=True)))
    work_off(project)


def speakers(project):
    return Counter(project.propositions.values_list("speaker", flat=True))


def test_sentences_follow_a_correction_a_renaming_a_merge_and_a_version(debate):
    project = debate.project
    send(project)
    correct_debate(debate, DebateDetails("Ava", "Ben", "Ava"))
    assert speakers(project) == {"Ava": 12, "Ben": 12}
    rename_debater(debater_named(project, "Ava"), "AVA")
    merge_debaters(debater_named(project, "AVA"), debater_named(project, "Ada"))
    assert speakers(project) == {"Ada": 12, "Ben": 12}
    undo_merge(project.debaters.get(name="AVA"))
    load(project, spoken("d1", "Ada", "Bea", DEMANDS, WISHES + "\n\nhttps://example.org"))
    assert speakers(project) == {"AVA": 12, "Bea": 12}
    send(project)
    assert speakers(project) == {"AVA": 12, "Bea": 12}


@pytest.mark.parametrize("id", ["d1", ""])
def test_a_debate_that_is_deleted_and_imported_again_gets_its_sentences_back(debate, id):
    project = debate.project
    send(project)
    sentences = set(project.propositions.values_list("pk", flat=True))
    delete_debate(debate)
    load(project, spoken(id, "Ava", "Ben", DEMANDS, WISHES))
    assert speakers(project) == {"Ava": 12, "Ben": 12}
    send(project)
    assert set(project.propositions.values_list("pk", flat=True)) == sentences
    assert turn_of_proposition(project.propositions.first()) == (project.debates.get(), 1)


def test_another_debate_with_a_deleted_ones_id_does_not_take_its_sentences(debate):
    send(project := debate.project)
    delete_debate(debate)
    load(project, spoken("d1", "Cy", "Dee", "We differ.", "So do we."))
    send(project)
    assert speakers(project) == {"Ada": 12, "Ben": 12, "Cy": 1, "Dee": 1}
