"""Setting a worker's answers aside, and putting them back."""

import pytest

from annotation.common.errors import Refusal
from annotation.importing.actions.taking_back import _take_back
from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.setting_aside import put_answers_back, set_aside
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.checks.actions import name_known
from annotation.labelling.models import Item, Judgment, Origin, Queue, State
from annotation.projects.actions.projects import find_or_create_project
from annotation.projects.models import Member, Role
from annotation.publishing.queries.dataset import dataset_of
from annotation.quality.queries.counts import current_counts
from annotation.quality.workers.queries import worker_figures
from annotation.study.team.actions import set_paused
from tests.api.client import CheckedClient
from tests.corpus.files import load, rows_of, written
from tests.labelling.scenes import route, url
from tests.steps import answer_next, join, open_blind, take

CROWD = """id,text,annotator,normative
a,We must go,Ann,yes
a,We must go,Ben,yes
a,We must go,Spam,no
b,It rains,Ann,no
b,It rains,Spam,yes
"""


def state_of(item):
    item.refresh_from_db()
    return item.state, item.answered


@pytest.fixture
def disputed(project, first, second):
    open_blind(project, 1)
    answer_next(first, "yes")
    return answer_next(second, "no")


@pytest.fixture
def spam(project):
    load(project, CROWD)
    return project.members.get(name="Spam")


def test_the_item_is_asked_of_another_and_putting_back_loses_nothing(
    project, admin, first, second, disputed, client_of
):
    third = join(project, "third", Role.ANNOTATOR)
    assert CheckedClient(admin).post(f"team/{second.pk}/set-aside/") == {"asked_again": 1}
    second.refresh_from_db()
    assert state_of(disputed) == (State.OPEN, 1)
    assert not current_counts(project).votes
    assert take(first) == take(second, "desire") == []
    with pytest.raises(Refusal, match="Put them back"):
        set_paused(second, False)
    assert state_of(answer_next(third, "yes")) == (State.FINAL, 2)
    client_of(admin).post(url(admin, "answers-put-back", second.pk))
    assert state_of(disputed) == (State.DISPUTED, 3)
    assert current_counts(project).done.total() == 3
    second.refresh_from_db()
    assert take(second, "desire")


def test_a_decision_stands_both_ways(project, first, second, adjudicator, disputed):
    adjudicate(adjudicator, disputed.pk, Submission.of("no"))
    assert [set_aside(first), set_aside(second)] == [0, 0]
    assert CheckedClient(adjudicator).get(f"disputes/{disputed.pk}/")["answers"] == []
    assert rows_of(project)["p0"]["labels"]["normative"] is False
    adjudicate(adjudicator, disputed.pk, Submission.of("yes"))
    put_answers_back(second)
    assert state_of(disputed) == (State.FINAL, 1)
    assert (disputed.origin, disputed.label) == (Origin.ADJUDICATED, True)


def test_an_answer_on_its_way_is_kept_aside_and_their_share_goes_to_others(project, first, second):
    route(first, 3)
    (held,) = take(first, queue=Queue.ANNOTATE)
    as_the_request_read_it = Member.objects.get(pk=first.pk)
    set_aside(first)
    record_judgment(as_the_request_read_it, held.pk, Submission.of("no", given_at=held.handed_at))
    assert state_of(held.item) == (State.OPEN, 0)
    assert (
        sorted(Item.objects.exclude(queue="").values_list("owner", "unassigned")) == [(None, 1)] * 3
    )
    put_answers_back(first)
    assert state_of(held.item) == (State.FINAL, 1)


def test_an_earlier_pause_outlasts_it(first):
    set_paused(first, True)
    set_aside(first)
    put_answers_back(first)
    assert first.is_paused


def test_a_worker_from_a_file_is_replaced_where_too_few_are_left(project, spam):
    before, items = written(project, "judgments"), Item.objects.order_by("id")
    assert [set_aside(spam), set_aside(spam)] == [1, 0]
    assert list(items.values_list("state", "queue")) == [("final", ""), ("open", "annotate")]
    assert "set aside 2 answers by 1 further annotator" in dataset_of(project).card()
    figures = worker_figures(project, current_counts(project))[spam.pk]
    assert (figures.answers, figures.agreement) == (2, 0)
    put_answers_back(spam)
    assert written(project, "judgments") == before


def test_raw_judgments_bring_it_to_another_project(project, spam):
    set_aside(spam)
    name_known(project.types.get(key="normative"), ["a"])
    file, copy = written(project, "judgments"), find_or_create_project("Copy")
    load(copy, file)
    assert written(copy, "judgments") == file
    assert copy.items.get(known__isnull=False).proposition.external_id == "a"
    assert b"explanation" not in written(project, "judgments", pseudonyms=True)
    put_answers_back(copy.members.get(name="Spam"))
    assert set(copy.items.filter(answered__gt=0).values_list("state", flat=True)) == {"disputed"}


def test_a_later_file_adds_nothing_that_counts_and_all_can_be_taken_back(project, spam):
    set_aside(spam)
    name_known(project.types.get(key="normative"), ["a"])
    load(project, CROWD + "c,Go,Spam,no\n")
    assert Judgment.stored.filter(member=spam).count() == 3
    assert not spam.judgments.exists()
    for each in project.imports.order_by("-id"):
        _take_back(each)
    assert not Judgment.stored.exists()
    assert not project.members.exists()
