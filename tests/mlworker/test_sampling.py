"""Drawing a sample, answering it, and what the rest of a study makes of it."""

import csv
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotation.analyses.queries.groupings import date_columns, grouping_of
from annotation.analyses.queries.labels import labels_of
from annotation.analyses.queries.samples import sample_state, samples_of
from annotation.common.errors import Refusal
from annotation.common.seen import Stale, fingerprint
from annotation.corpus.models import LeftOut, Split
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.leases import claim, locked_workload
from annotation.labelling.actions.leaving_out import leave_out, put_back
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.models import SAMPLED, Queue, State
from annotation.labelling.review.actions import Confirmation, claim_pages, confirm_page
from annotation.projects.models import Project
from annotation.questions.queries import active_types
from annotation.study.guidelines.actions.guidelines import publish_guideline, queue_again
from annotation.study.splits.actions import SplitPlan, split_corpus, take_back_split
from mlworker.actions.sampling import start_draw, take_back_draw
from mlworker.actions.taking_back import take_back_hand_out
from mlworker.queries.examples import training_rows
from mlworker.queries.reports import KChoice
from tests.api.client import api_client, checked
from tests.mlworker import study

KEY = "normative"


@pytest.fixture(autouse=True)
def no_starter(monkeypatch):
    monkeypatch.setattr("mlworker.actions.corpus_scores.keys_started", lambda *_: set())
    monkeypatch.setattr("mlworker.queries.sample_plans.keys_started", lambda *_: set())


def command(*words):
    out, err = StringIO(), StringIO()
    call_command(*map(str, words), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def load(name, path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return json.loads(command("import", name, path, "--json")[0])


def corpus(count, start=0):
    """One in five is normative, and all of those are the left's."""
    return [
        {"id": f"p{n}", "text": text, "speaker": f"s{n % 20}", "date": f"2020-{n % 3 + 1:02}-15"}
        | {"party": "left" if n % 5 < 2 else "right"}
        for n, text in enumerate(study.texts(count, seed=start), start)
    ]


def answers(ids):
    return [{"id": each, KEY: "no" if int(each[1:]) % 5 else "yes"} for each in ids]


def sample(name, size, *more):
    out, _ = command("sample", name, "--size", size, "--question", KEY, *more)
    return [json.loads(line)["id"] for line in out.splitlines()]


def estimate(name, *more):
    return json.loads(command("estimate", name, "--json", *more)[0])


def draw(project, size=20):
    run_to_end(start_draw(project, size, [KEY]))
    return project.items.filter(SAMPLED)


@pytest.fixture
def raw(project, tmp_path):
    load(project.name, tmp_path / "raw.csv", corpus(300))
    return project


@pytest.fixture
def answered(raw, tmp_path):
    load(raw.name, tmp_path / "labels.csv", answers(sample(raw.name, 120)))
    return raw


def test_labels_by_id_give_an_estimate_and_change_nothing_else(answered):
    found = estimate(answered.name, "--by", "party")[KEY]
    assert found["all"]["low"] < 0.2 < found["all"]["high"] < 0.32
    assert (found["all"]["labelled"], found["basis"]) == (120, "sample")
    assert found["groups"]["left"]["low"] < 0.5 < found["groups"]["left"]["high"]
    [difference] = found["differences"]
    assert difference["high"] < 0 and difference["speaker_test"]["speakers"] == [12, 8]
    answered.refresh_from_db()
    assert answered.split_at is None and answered.items.count() == 120
    assert not answered.propositions.filter(speaker="").exists()
    # Neither prevalence nor a run's figures may take it for a plain random sample.
    assert not labels_of(answered).is_counted.any()
    rows = training_rows(answered)
    assert len(rows) == 120 and not any(row.measured for row in rows)


def test_a_file_with_another_column_is_not_matched_by_id(raw, tmp_path):
    with pytest.raises(CommandError, match="which column holds the text"):
        load(raw.name, tmp_path / "new.csv", [{"id": "p1", "words": "Other words.", KEY: "yes"}])


def test_more_is_drawn_and_later_imports_get_their_share(answered, tmp_path):
    load(answered.name, tmp_path / "later.csv", corpus(100, start=300))
    before = estimate(answered.name)[KEY]
    assert before["all"]["uncovered"] == 100 and "Not covered: 100" in before["notes"][0]
    more = sample(answered.name, 60)
    assert sum(int(each[1:]) >= 300 for each in more) > 30
    load(answered.name, tmp_path / "half.csv", answers(more[:30]))
    after = estimate(answered.name)[KEY]["all"]
    assert (after["uncovered"], after["labelled"]) == (0, 150)
    assert before["all"]["low"] < after["low"] < 0.2 < after["high"] < before["all"]["high"]


def test_periods(answered):
    assert date_columns(answered) == ["date"]
    months = estimate(answered.name, "--by", "date", "--period", "month")[KEY]["groups"]
    assert list(months) == ["2020-01", "2020-02", "2020-03"]
    with pytest.raises(Refusal, match="holds no dates"):
        grouping_of(answered, "party", period="year")


def test_the_analyses_use_the_sample_without_chi_squared(answered, admin, client_of):
    groups = json.loads(command("analyse", answered.name, "--by", "party", "--json")[0])["groups"]
    own = estimate(answered.name, "--by", "party")[KEY]["groups"]["left"]
    assert groups["shares"]["left"][KEY]["share"] == own["share"]
    test = groups["tests"][0]
    assert test["test"] is None and test["high"] < 0 and test["speaker_test"]["p"] < 0.2
    client = client_of(admin)
    for route in ("analyses", "analyses-groups"):
        address = reverse(route, args=[answered.slug])
        assert "from a drawn sample" in client.get(address).text
        for download in ("chart", "counts", "tests"):
            assert client.get(address, {"download": download}).status_code == 200


def test_chi_squared_has_the_test_of_speakers_beside_it(project, tmp_path):
    rows = corpus(200)
    labels = answers(row["id"] for row in rows)
    load(project.name, tmp_path / "all.csv", [a | b for a, b in zip(rows, labels, strict=True)])
    found = json.loads(command("analyse", project.name, "--by", "party", "--json")[0])
    test = found["groups"]["tests"][0]
    assert test["test"]["p"] < 1e-9 < 0.01 < test["speaker_test"]["p"]
    exact = estimate(project.name, "--question", KEY)[KEY]["all"]
    assert exact["low"] == exact["share"] == exact["high"] == pytest.approx(0.2)
    with pytest.raises(CommandError, match="nothing to draw"):
        sample(project.name, 5)


def test_a_choice_is_scored_for_each_option(db, tmp_path):
    options = ["pro", "con", "neutral"]
    flags = [word for each in options for word in ("--option", each)]
    command("add_question", "c", "stance", "--kind", "choice", *flags)
    rows = corpus(200)
    truth = {row["id"]: options[min(n % 5, 2)] for n, row in enumerate(rows)}
    load(
        "c", tmp_path / "c.csv", [it | {"stance": truth[it["id"]]} for it in rows[:60]] + rows[60:]
    )
    command("train", "c", "--model", "linear", "--no-score")
    assert "this first scores the corpus" in command("estimate", "c")[1]
    jobs = Job.objects.count()
    own = estimate("c")["stance:neutral"]
    assert Job.objects.count() == jobs
    assert own["basis"] == "machine" and own["all"]["low"] is None
    assert own["all"]["share"] == pytest.approx(0.6, abs=0.1)
    ids = [json.loads(line)["id"] for line in command("sample", "c", "--size", 40)[0].splitlines()]
    assert min(int(each[1:]) for each in ids) >= 60
    load("c", tmp_path / "more.csv", [{"id": each, "stance": truth[each]} for each in ids])
    found = estimate("c")
    assert sum(each["all"]["share"] for each in found.values()) == pytest.approx(1)
    assert found["stance:pro"]["all"]["low"] <= 0.2 <= found["stance:pro"]["all"]["high"]


def test_a_run_learns_from_the_sample_but_gives_no_figure(answered):
    result = study.train(answered, score=False).results.get(type__key=KEY)
    assert result.is_learnt and result.items == 0 and result.f1 is None
    command("train", answered.name, "--model", "linear", "--json")


def test_a_file_that_labels_the_rest_brings_the_drawn_items_back_into_figures(answered, tmp_path):
    drawn = set(answered.items.values_list("proposition__external_id", flat=True))
    rest = [row["id"] for row in corpus(300) if row["id"] not in drawn]

    def measured_after(ids):
        load(answered.name, tmp_path / "rest.csv", answers(ids))
        return {row.id for row in training_rows(answered) if row.measured}

    assert 40 < len(measured_after(rest[:90]) & drawn) < 80
    assert 130 < labels_of(answered).is_counted.sum() < 170
    assert len(measured_after(rest)) == labels_of(answered).is_counted.sum() == 300


def test_the_pages_count_only_drawn_labels_and_say_what_is_left(raw, admin, client_of, tmp_path):
    first, *others = drawn = sample(raw.name, 50)
    rest = [row["id"] for row in corpus(300) if row["id"] not in drawn]
    rows = [{"id": first, KEY: "unsure"}, *answers(others + rest[:30])]
    load(raw.name, tmp_path / "labels.csv", rows)
    client = client_of(admin)
    assert "these labels: Normative 49." in client.get(reverse("estimates", args=[raw.slug])).text
    assert "Only disputed" in client.get(reverse("estimates-plan", args=[raw.slug])).text


def test_the_sample_goes_first_and_no_k_or_taking_back_moves_it(project, first, second):
    study.partly_labelled(project, 100)
    run = study.train(project)
    study.route(project, run, [KChoice(KEY, 0.4, "mean")])
    drawn = draw(project)
    study.route(project, run, [KChoice(KEY, 0.45, "mean")])
    places = drawn.values_list("queue", "owner", "probability", "is_audit", "state")
    assert set(places) == {(Queue.ANNOTATE, None, None, False, State.OPEN)}
    [skipped] = claim(first, Queue.ANNOTATE, active_types(project))
    with locked_workload(first) as workload:
        workload.skip([skipped.pk])
    done = [study.work(first, Queue.ANNOTATE, count=1)[0] for _ in range(19)]
    assert {each.pk for each in done} == {each.pk for each in drawn} - {skipped.item_id}
    assert samples_of(project, [KEY])[0].progress.unsettled == 1
    take_back_hand_out(project)
    assert list(project.items.filter(state=State.OPEN)) == [skipped.item]


def test_a_drawn_item_on_an_open_review_page_is_answered_blind(project, first):
    study.partly_labelled(project, 40)
    study.route(project, study.train(project), [KChoice(KEY, 0.45, "mean")])
    project.check_share = 0
    project.save()
    first.refresh_from_db()
    with locked_workload(first) as workload:
        page = claim_pages(workload, {project.types.get(key=KEY).pk})[0]
    drawn = set(draw(project, 30).values_list("proposition", flat=True))
    on_page = [row["proposition"] for row in page.rows]
    row = next(number for number, pk in enumerate(on_page) if pk in drawn)
    with locked_workload(first) as workload:
        flag = {(row, KEY): Submission.of("yes")}
        [conflict] = confirm_page(workload, page.pk, Confirmation(30, "token", flag))
    assert "drawn for the sample" in str(conflict) and conflict.assignment.draft == {"value": "yes"}
    saved = project.items.filter(proposition__in=on_page, type__key=KEY, answered=1)
    assert set(saved.values_list("proposition", flat=True)) == set(on_page) - drawn != set()
    while study.work(first, Queue.ANNOTATE, key=KEY):
        pass
    done = project.items.filter(SAMPLED, state=State.FINAL)
    assert set(done.values_list("proposition", flat=True)) == drawn
    assert not first.judgments.filter(item__in=done, shown_label__isnull=False).exists()


def test_a_split_treats_drawn_items_like_any_other(raw, first, second):
    drawn = draw(raw, 100)
    split_corpus(raw, SplitPlan(overlap=2))
    take_back_split(raw)
    assert set(drawn.values_list("queue", "wanted", "state")) == {(Queue.ANNOTATE, 1, State.OPEN)}
    while study.work(first, Queue.ANNOTATE):
        pass
    split_corpus(raw, SplitPlan(overlap=2))
    assert 50 < drawn.filter(split=Split.HELDOUT).count() < 70
    blind = raw.items.filter(split=Split.EVAL)
    assert set(blind.values_list("queue", "wanted")) == {(Queue.EVAL, 2)}


def test_edits_and_a_new_guideline(answered, admin):
    def progress():
        return samples_of(answered, [KEY])[0].progress

    gone = list(answered.items.values_list("proposition", flat=True)[:5])
    leave_out(answered, gone, LeftOut.BY_ADMIN)
    assert (progress().propositions, progress().answered) == (295, 115)
    put_back(answered, gone)
    question = answered.types.get(key=KEY)
    publish_guideline(admin, question, "Another rule.", earlier_labels_hold=False)
    assert "set them aside: 120" in estimate(answered.name)[KEY]["notes"][0]
    assert queue_again(admin, question, [Split.HELDOUT]) == 120
    assert (progress().drawn, progress().answered) == (120, 0)
    assert answered.items.filter(state=State.OPEN, queue=Queue.ANNOTATE).count() == 120


def test_twice_stale_and_taken_back(raw, first):
    seen = fingerprint(sample_state(raw))
    job = start_draw(raw, 10, seen=seen)
    assert start_draw(raw, 10, seen=seen) == job
    with pytest.raises(Refusal, match="being drawn"):
        start_draw(raw, 11)
    assert len(run_to_end(job)["uniform"]) == 4
    with pytest.raises(Stale):
        start_draw(raw, 10, seen=seen)
    assert take_back_draw(raw) == 40 and not raw.items.exclude(state=State.WAITING).exists()
    draw(raw)
    study.work(first, Queue.ANNOTATE, count=1)
    with pytest.raises(Refusal, match="has answers"):
        take_back_draw(raw)


def test_a_raw_export_carries_the_chances(answered, tmp_path):
    command("export", answered.name, "--format", "judgments", "--output", tmp_path / "study.csv")
    command("import", "moved", tmp_path / "study.csv")
    chances = Project.objects.get(name="moved").items.filter(SAMPLED)
    assert list(chances.values_list("sample_chance", flat=True)) == [pytest.approx(0.4)] * 120


def test_the_api(raw, admin, first):
    client, base = api_client(admin.user), f"/api/v1/projects/{raw.slug}"
    rough, fine = (
        checked(client.get(f"{base}/sample/plan/", {"question": KEY, "half_width": width}))
        for width in (0.2, 0.1)
    )
    assert 0 < rough["questions"][0]["more"] < fine["questions"][0]["more"]
    for goal in ({}, {"hours": 1, "half_width": 0.1}, {"hours": "nan"}):
        assert client.get(f"{base}/sample/plan/", goal).status_code in (400, 422)
    body = {"size": 30, "question": [KEY], "by": "party"}
    body["seen"] = client.get(f"{base}/sample/").json()["seen"]
    job = client.post(f"{base}/sample/draws/", body).json()
    run_to_end(raw.jobs.get(pk=job["id"]))
    items = client.get(f"{base}/sample/items/").json()["results"]
    chances = {int(each["id"][1:]) % 5 < 2: each["chance"] for each in items}
    assert chances[True] > chances[False]
    study.work(first, Queue.ANNOTATE)
    found = client.get(f"{base}/estimates/", {"by": "party"}).json()["estimates"]
    assert found[KEY]["differences"] and found["desire"]["all"]["share"] is None
