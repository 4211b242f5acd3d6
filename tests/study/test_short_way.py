import pytest
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.models import Queue
from annotation.study.overview.next_steps import next_steps
from annotation.study.overview.queries import stages_of
from annotation.study.propositions.actions import leave_out, put_back, reword
from annotation.study.rounds.actions import close_round, open_round
from annotation.study.splits.actions import short_way, start_short_way
from tests.api.client import CheckedClient
from tests.mlworker.study import route, texts, train, truth, work
from tests.steps import add_texts


def steps(project):
    return [each.title for each in next_steps(project, stages_of(project))]


def sizes(project):
    stages = stages_of(project)
    return [each.propositions for each in (stages.training, stages.eval, stages.heldout)]


@pytest.mark.parametrize(
    ("total", "expected"), [(1, (1, 0)), (2, (1, 0)), (100, (30, 3)), (10**6, (50, 400))]
)
def test_the_sizes(total, expected):
    assert short_way(total).sizes(total) == expected


def test_the_overview_leads_through_it(project, admin, first, second, adjudicator, client_of):
    add_texts(project, texts(200))
    assert steps(project) == ["Take the short way", "Take the long way"]
    client_of(admin).post(reverse("short-way", args=["study"]), {"seen": stages_of(project).seen})
    assert sizes(project) == [50, 6, 144]
    assert steps(project) == ["Label the open items"]
    odd = project.items.filter(split="training", type__key="desire").first()
    while work(first, Queue.TRAINING):
        pass
    while work(second, Queue.TRAINING, says=lambda item: truth(item) != (item == odd)):
        pass
    assert steps(project)[0] == "Settle the disputed items"
    adjudicate(adjudicator, odd.pk, Submission.of("no"))
    assert steps(project) == ["Train the machine", "Discuss the round", "Open eval"]
    run = train(project)
    assert steps(project)[0] == "Choose k, and hand out the work"
    route(project, run)
    assert steps(project) == ["Label the open items", "Open eval"]
    with pytest.raises(Refusal, match="No training proposition"):
        open_round(project, 10)


def test_a_question_with_no_starter_is_advised_the_long_way(project):
    add_texts(project, 10)
    project.types.filter(key="desire").update(key="irony")
    assert steps(project) == ["Split the corpus", "Label with a crowd or a class"]


def test_a_closed_round_leaves_nothing_in_training_that_was_edited_meanwhile(project):
    add_texts(project, 200)
    start_short_way(project)
    one, other, *_ = open_round(project, 10).from_heldout
    reword(project, reword(project, one, "Another wording")[0].pk, "A third wording")
    leave_out(project, other)
    close_round(project, 2)
    put_back(project, other)
    assert sizes(project) == [50, 6, 144]
    assert open_round(project, 10).size == 10


def test_more_rounds_come_from_heldout_and_return_to_it(project, admin):
    add_texts(project, 200)
    CheckedClient(admin).post("split/short-way/")
    with pytest.raises(Refusal, match="already split"):
        start_short_way(project)
    second = open_round(project, 36)
    assert sizes(project) == [86, 6, 108]
    chances = project.items.filter(round=second).values_list("proposition__chance", flat=True)
    assert list(chances) == [36 / 144] * 36 * 4
    close_round(project, 2)
    assert sizes(project) == [50, 6, 144]
    assert set(project.propositions.values_list("split", "chance")) == {
        ("training", 50 / 194),
        ("eval", None),
        ("heldout", None),
    }
