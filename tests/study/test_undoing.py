"""Closing a round, and taking back a split."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

import pytest
from django.db import connection
from playwright.sync_api import expect

from annotation.common.errors import Refusal
from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.models import Judgment, Queue, State
from annotation.projects.models import Project
from annotation.quality.queries.counts import current_counts
from annotation.study.rounds.actions import close_round, open_round
from annotation.study.rounds.queries import unopened
from annotation.study.splits.actions import SplitPlan, split_corpus, take_back_split
from annotation.study.team.queries import team_progress
from tests.accessibility import violations
from tests.api.client import CheckedClient
from tests.mlworker import study
from tests.quality.labelling import label_all, revise
from tests.steps import add_texts, take

PLAN = SplitPlan(0.5, 0.25, round_size=4)


@pytest.fixture
def in_round_one(project):
    add_texts(project, 20)
    split_corpus(project, PLAN)


def item_states(project):
    columns = ("split", "queue", "state", "wanted", "held", "unassigned", "label")
    return list(project.items.order_by("id").values_list(*columns))


def test_a_lead_closes_a_round_and_takes_back_the_split(project, in_round_one, admin, page_of):
    page = page_of(admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/p/study/rounds/")
    assert not violations(page)
    page.get_by_role("button", name="Close round 1").click()
    expect(page.get_by_text("10 training propositions are in no round")).to_be_visible()
    page.goto("/p/study/")
    expect(page.locator(".steps h2").first).to_have_text("Open a round")
    page.get_by_role("link", name="Take back the split").click()
    page.get_by_role("button", name="Take back the split").click()
    page.get_by_label("Training, % of the corpus").fill("10")
    page.get_by_role("button", name="Split and open").click()
    expect(page.get_by_text("2 training and 2 eval")).to_be_visible()


def test_closing_a_round_leaves_the_items_as_they_were(project, in_round_one, admin, first):
    label_all(first, "nnnn")
    before = item_states(project)
    open_round(project, 3)
    assert take(first)
    CheckedClient(admin).post("rounds/2/close/")
    assert item_states(project) == before
    assert (take(first), unopened(project).training) == ([], 6)


def test_a_new_round_never_takes_the_number_of_one_that_is_open(project, in_round_one):
    open_round(project, 2)
    close_round(project, 1)
    assert open_round(project, 2).number == 3


def test_a_split_that_was_taken_back_leaves_no_trace_in_the_next(project, admin, first):
    study.add(project, study.texts(6), labelled=True)
    add_texts(project, 14)
    split_corpus(project, PLAN)
    before = item_states(project)
    take(first)
    assert not CheckedClient(admin).post("split/take-back/")["is_split"]
    assert set(project.propositions.values_list("split", flat=True)) == {""}
    assert (take(first), project.items.filter(state=State.FINAL).count()) == ([], 24)
    split_corpus(project, PLAN)
    assert item_states(project) == before


@pytest.mark.parametrize("undo", [take_back_split, lambda project: close_round(project, 1)])
class TestAgainstAnAnnotator:
    def test_an_answer_that_comes_first_is_kept_even_if_undone(
        self, project, in_round_one, first, undo
    ):
        revise(label_all(first, "y")[0], "z")
        before = item_states(project)
        with pytest.raises(Refusal, match="answered"):
            undo(project)
        assert (item_states(project), Judgment.objects.count()) == (before, 2)

    def test_an_answer_that_comes_afterwards_leaves_nothing_in_the_queues(
        self, project, in_round_one, first, undo
    ):
        (held,) = take(first)
        undo(project)
        with suppress(Refusal):
            record_judgment(first, held.pk, Submission.of("yes"))
        assert set(project.items.values_list("queue", "held", "unassigned")) == {("", 0, 0)}
        assert team_progress(project, current_counts(project)).progress.left == 0

    def test_an_answer_at_the_same_moment_is_never_lost(
        self, transactional_db, project, in_round_one, first, undo
    ):
        (held,), start = take(first), Barrier(2)

        def succeeds(act):
            start.wait()
            try:
                act()
            except Refusal:
                return False
            finally:
                connection.close()
            return True

        acts = (
            lambda: record_judgment(first, held.pk, Submission.of("yes")),
            lambda: undo(Project.objects.get()),
        )
        with ThreadPoolExecutor(2) as pool:
            is_saved, is_undone = pool.map(succeeds, acts)
        assert is_saved or is_undone
        assert Judgment.objects.count() == is_saved
        assert project.rounds.exists() == project.items.exclude(queue="").exists() != is_undone
        assert not project.items.exclude(held=0).exists()


def test_a_split_stays_once_later_work_rests_on_it(project, admin, first, client_of):
    study.add(project, study.texts(110), labelled=True)
    study.add(project, study.texts(10, seed=1))
    split_corpus(project, SplitPlan(0.85, 0.05))
    study.route(project, None)
    with pytest.raises(Refusal, match="handed out"):
        take_back_split(project)
    study.train(project)
    assert "a model has been trained" in client_of(admin).get("/p/study/split/").text
    assert take(first, queue=Queue.ANNOTATE)
