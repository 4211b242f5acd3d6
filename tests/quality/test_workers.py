"""The row for each worker. All workers here are simulated."""

import csv
from collections import Counter
from operator import ne

import numpy as np
import pytest
from playwright.sync_api import expect

from annotation.labelling.actions.setting_aside import set_aside
from annotation.labelling.votes.actions import change_voting, count_votes
from annotation.quality.queries.counts import current_counts
from annotation.quality.workers import stats
from annotation.quality.workers.queries import worker_figures
from tests.api.client import CheckedClient
from tests.corpus.files import load
from tests.labelling.scenes import url


def worker(rng, accuracy, pace, answers=80, always=None):
    truth = rng.choice(4, answers, p=[0.55, 0.25, 0.15, 0.05])
    wrong = (truth + rng.integers(1, 4, answers)) % 4
    given = np.where(rng.random(answers) < accuracy, truth, wrong)
    given = given if always is None else np.full(answers, always)
    record = stats.Record(checks_seen=12, checks_right=int((given == truth)[:12].sum()))
    record.compare(Counter(zip(map(str, given), map(str, truth), strict=True)), ne)
    record.seconds["eval"] = Counter(np.round(pace * rng.lognormal(0, 0.6, answers), 1).tolist())
    return record


def honest(rng):
    return {
        n: worker(rng, rng.uniform(0.65, 0.95), rng.uniform(5, 15), rng.integers(12, 200))
        for n in range(300)
    }


def test_nobody_stands_out_among_hundreds_of_honest_workers():
    for seed in range(5):
        assert not any(stats.signs(honest(np.random.default_rng(seed))).values())


def test_each_kind_of_careless_worker_stands_out_among_them():
    rng = np.random.default_rng(0)
    careless = [worker(rng, 0.8, 1), worker(rng, 0, 9, always=0), worker(rng, 0.25, 9)]
    careless.append(worker(rng, 0.8, 9))
    careless[-1].checks_right = 1
    found = stats.signs(honest(rng) | dict(enumerate(careless)))
    signs = [stats.TOO_FAST, stats.ONE_ANSWER, stats.AT_CHANCE, stats.FAILS_CHECKS]
    assert [found[n][0] for n in range(4)] == signs


def test_saying_no_where_nearly_all_is_no_is_not_one_answer_for_everything():
    record = stats.Record()
    record.compare(Counter({("no", "no"): 198, ("no", "yes"): 2}), ne)
    assert stats.signs({1: record}) == {1: []}


@pytest.fixture
def crowd(project):
    """Worker n is wrong on the first n items, which leaves the rest's commonest answer a yes."""
    rows = [
        f"{item},Text {item},w{n},{'no' if item < n < 4 else 'yes'},{n + 1}\n"
        for item in range(4)
        for n in range(12)
    ]
    load(project, "id,text,annotator,normative,seconds\n" + "".join(rows))


def test_the_api_and_the_files_have_every_worker_and_only_the_file_every_pair(
    crowd, researcher, client_of
):
    api = CheckedClient(researcher)
    workers = {it["name"]: it for it in api.get("workers/")["results"]}
    assert [workers[f"w{n}"]["agreement"] for n in range(5)] == [1, 0.75, 0.5, 0.25, 1]
    assert (workers["w2"]["answers"], workers["w2"]["median_seconds"]) == (4, 3)
    tables = {it["key"]: len(it["rows"]) for it in api.get("quality/")["results"]}
    assert (tables["workers"], tables["pairs"]) == (12, 10)
    for key, rows in (("workers", 12), ("pairs", 66)):
        file = client_of(researcher).get(url(researcher, "quality-table", key)).content.decode()
        assert len(list(csv.DictReader(file.splitlines()))) == rows


def test_votes_and_the_estimated_accuracy_follow_setting_aside(project, crowd):
    change_voting(project, "dawid-skene", 0.9)
    careless, careful = (project.members.get(name=name) for name in ("w3", "w4"))
    figures = worker_figures(project, current_counts(project))
    assert figures[careless.pk].accuracy < figures[careful.pk].accuracy
    assert project.items.filter(origin="voted").count() == 3
    set_aside(careless)
    assert project.items.filter(origin="voted").count() == 2
    count_votes(project)
    assert worker_figures(project, current_counts(project))[careless.pk].accuracy is None


def test_an_admin_sorts_the_workers_and_sets_one_aside(page_of, crowd, admin):
    page = page_of(admin)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(url(admin, "quality"))
    page.get_by_role("button", name="Agreement with the rest").press("Enter")
    row = page.locator("#workers tbody tr").first
    expect(row.locator("th")).to_have_text("w3")
    row.get_by_role("button").click()
    expect(page.get_by_role("button", name="Put back the answers of w3")).to_be_visible()
