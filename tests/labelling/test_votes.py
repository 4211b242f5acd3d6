"""Settling disputes by vote, and asking again while an item is in doubt."""

import csv
import io
import json
from collections import Counter

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from annotation.common.errors import Refusal
from annotation.importing.actions.taking_back import start_taking_back
from annotation.jobs.models import Job
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.setting_aside import put_answers_back, set_aside
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.adjudication.queries import DisputeFilter, disputes
from annotation.labelling.outcome import ItemTerms, Revision, derive
from annotation.labelling.queries.outcomes import outcomes_of
from annotation.labelling.votes import actions, queries, stats
from annotation.labelling.votes.actions import change_voting
from annotation.labelling.votes.models import VoteFit
from annotation.labelling.votes.rule import Voting
from annotation.projects.models import Project
from annotation.quality.queries.agreement import project_agreement
from annotation.questions.answer import Answer
from annotation.questions.edits import Row
from annotation.questions.kinds.scale import Scale
from annotation.questions.kinds.yes_no import YesNo
from annotation.questions.options import Option
from annotation.study.deletion.actions import delete_project
from annotation.study.guidelines.actions.changing import change_question
from tests.api.client import CheckedClient
from tests.labelling.scenes import url
from tests.steps import answer_next, join, open_blind, take


def voted(values, confidence, spec=None, text="", decision=None, raised=(), **terms):
    answers = [it if isinstance(it, Answer) else Answer.of(it) for it in values]
    rows = [Revision(it, n, n, is_raised=n in raised) for n, it in enumerate(answers, 1)]
    item = ItemTerms(spec or YesNo(), **terms)
    return derive(item, rows, decision, Voting("majority", confidence), lambda: text)


@pytest.mark.parametrize(
    ("values", "confidence", "terms", "option"),
    [
        ("yes yes no", 0.6, {}, "yes"),
        ("yes yes no", 0.7, {}, ""),
        ("yes no", 0.5, {}, ""),
        ("yes unsure unsure", 0.6, {}, ""),
        ("yes unsure unsure", 0, {}, "yes"),
        ("unsure unsure", 0, {}, ""),
        ("yes yes no", 0.6, {"raised": [3]}, ""),
        ("yes yes no", 0, {"raised": [3]}, "yes"),
        ("yes yes no", 0.6, {"probability": 0.1}, ""),
        ("yes yes no", 0, {"probability": 0.1}, "yes"),
    ],
)
def test_what_a_majority_settles(values, confidence, terms, option):
    outcome = voted(values.split(), confidence, **terms)
    expected = ("final", "voted") if option else ("disputed", "")
    assert (outcome.state, outcome.origin, outcome.option) == (*expected, option)


def test_a_tie_favours_no_option_and_no_order():
    drawn = [
        [voted(order, 0, text=f"Item {n}").option for n in range(400)]
        for order in (["yes", "no"], ["no", "yes"])
    ]
    assert drawn[0] == drawn[1]
    assert 170 < drawn[0].count("yes") < 230


def test_on_a_scale_near_answers_back_the_winner():
    scale = Scale(tuple(Option(f"o{n}", str(n)) for n in range(1, 6)), tolerance=1)
    outcome = voted(["o1", "o1", "o2", "o5"], 0.7, scale)
    assert (outcome.option, outcome.verdict.confidence) == ("o1", 0.75)


def test_the_winning_side_votes_on_its_spans(project):
    spec = project.types.get(key="reported_speech").spec
    odd, usual = (
        Answer.of("yes", [{"label": "content", "start": at, "end": at + 5}]) for at in (0, 20)
    )
    assert voted([odd, usual, usual, usual, "no"], 0.7, spec).answer == usual
    split = voted([odd, usual, "no"], 0.6, spec)
    assert (split.state, split.dispute, split.label) == ("disputed", "details", True)


def test_a_vote_never_overturns_a_decision_that_a_later_answer_reopened():
    def decided(value):
        return Revision(Answer.of(value), 1, 9, last_judgment_id=2)

    assert voted(["yes", "no", "yes"], 0, decision=decided("no")).state == "disputed"
    assert voted(["yes", "yes", "no"], 0, decision=decided("yes")).option == "yes"


def test_dawid_skene_sees_through_simulated_guessers():
    chance = np.random.default_rng(0)
    truth, skills = chance.integers(3, size=400), [0.9, 0.9, 0, 0, 0]
    votes = stats.Votes.of(
        (
            (item, worker, true if chance.random() < skill else chance.integers(3))
            for item, true in enumerate(truth)
            for worker, skill in enumerate(skills)
        ),
        3,
    )
    fit = stats.dawid_skene(votes)
    assert np.mean(fit.posteriors.argmax(axis=1) == truth) > 0.9
    assert np.mean(stats.shares(votes).argmax(axis=1) == truth) < 0.85
    assert fit.accuracy[:2].min() > 0.85 > 0.45 > fit.accuracy[2:].max()
    assert fit.model.posterior(range(5), votes.option[:5]) == pytest.approx(fit.posteriors[0])


@pytest.fixture
def crowd(project):
    return [join(project, f"worker{n}", "annotator") for n in range(6)]


def answered(crowd, *values):
    return [answer_next(each, value) for each, value in zip(crowd, values, strict=False)][-1]


def revise(member, value):
    record_judgment(member, member.assignments.get().pk, Submission.of(value))


def stored(item):
    item.refresh_from_db()
    outcome = outcomes_of([item])[0]
    assert (outcome.state, outcome.option) == (item.state, item.option)
    return item.state, item.origin, item.option


def test_a_label_follows_the_answers_until_it_is_adjudicated(project, crowd, adjudicator):
    open_blind(project, 1, overlap=3)
    change_voting(project, "majority", 0.6)
    item = answered(crowd, "yes", "yes", "no")
    assert stored(item) == ("final", "voted", "yes")
    revise(crowd[0], "no")
    assert stored(item) == ("final", "voted", "no")
    revise(crowd[0], "withdrawn")
    assert stored(item) == ("open", "", "")
    revise(crowd[0], "yes")
    change_voting(project, "")
    assert stored(item) == ("disputed", "", "")
    change_voting(project, "majority", 0)
    assert list(disputes(adjudicator, DisputeFilter(cause="voted"))) == [item]
    adjudicate(adjudicator, item.pk, Submission.of("no"))
    change_voting(project, "dawid-skene", 0)
    assert stored(item) == ("final", "adjudicated", "no")
    assert not project.jobs.exists()


def test_many_answers_share_one_refit(project, crowd):
    open_blind(project, 1, overlap=3)
    change_voting(project, "dawid-skene", 0)
    item = answered(crowd, "yes", "yes", "no")
    run_to_end(project.jobs.get(status=Job.Status.QUEUED), lambda progress: None)
    assert stored(item) == ("final", "voted", "yes")
    revise(crowd[0], "no")
    assert stored(item)[1] == "voted"
    run_to_end(project.jobs.get(status=Job.Status.QUEUED), lambda progress: None)
    assert stored(item) == ("final", "voted", "no")
    assert project.jobs.count() == 1


def test_only_an_item_in_doubt_is_asked_again_and_alpha_ignores_that(project, crowd):
    open_blind(project, 2, overlap=2)
    change_voting(project, "majority", 0.7, 6)
    assert stored(answered(crowd, "no", "no")) == ("final", "agreed", "no")
    item = answered(crowd, "yes", "no")
    before = project_agreement(project, None)["normative"].raw
    assert (stored(item)[0], item.unassigned) == ("open", 1)
    assert not take(crowd[0])
    assert stored(answer_next(crowd[2], "yes"))[0] == "open"
    assert stored(answer_next(crowd[3], "yes")) == ("final", "voted", "yes")
    assert not take(crowd[4])
    assert project_agreement(project, None)["normative"].raw == before == 0.5


def test_asking_no_more_frees_an_item_that_waits(project, crowd):
    open_blind(project, 1, overlap=2)
    change_voting(project, "majority", 0.7, 6)
    item = answered(crowd, "yes", "no")
    change_voting(project, "majority", 0.7, 0)
    assert (stored(item)[0], item.unassigned) == ("disputed", 0)


@pytest.mark.parametrize(
    "rule", [("majority", 70), ("majority", float("nan")), ("majority", 0.7, 2), ("", 0, 5), ("x",)]
)
def test_a_bad_rule_changes_nothing(project, rule):
    with pytest.raises(Refusal):
        change_voting(project, *rule)
    assert not project.types.exclude(vote_method="").exists()


def test_the_page_previews_saves_and_refuses_a_stale_tab(project, admin, crowd, client_of):
    open_blind(project, 1, overlap=3)
    item, client = answered(crowd, "yes", "yes", "no"), client_of(admin)
    rule = {"method": "majority", "min_confidence": "65"}
    assert "0 would be left" in client.get(url(admin, "votes-preview", **rule)).text
    assert stored(item)[0] == "disputed"
    rule["seen"] = client.get(url(admin, "votes")).context["form"]["seen"].value()
    assert client.post(url(admin, "votes"), rule).status_code == 302
    assert "(yes: 2, no: 1)" in client.get(url(admin, "proposition", item.proposition_id)).text
    assert item.proposition.text in client.get(url(admin, "propositions", status="voted")).text
    assert "now Majority from 65%" in client.post(url(admin, "votes"), rule | {"method": ""}).text
    assert stored(item)[1] == "voted"


def test_the_api_previews_what_it_then_saves(project, admin, crowd):
    open_blind(project, 1, overlap=3)
    answered(crowd, "yes", "yes", "no")
    api = CheckedClient(admin)
    rule = {"type": "normative", "method": "majority", "min_confidence": 0.6}
    (shown,) = api.get("voting/preview/", **rule)["questions"]
    saved = api.patch("voting/", **rule)["questions"]
    assert (
        shown == saved[0] == rule | {"most_answers": 0, "settled": 1, "left": 0, "asked_again": 0}
    )
    assert saved[1]["method"] == "unanimity"


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def exported(name, path, form="jsonl"):
    run("export", name, "--format", form, "--output", path)
    return path


def labels(name, path):
    rows = map(json.loads, exported(name, path).read_text().splitlines())
    return {row["id"]: (row["labels"]["answer"], row["provenance"]["answer"]) for row in rows}


def imported(path, rows):
    lines = (f"{item},Item {item},{who},{value}\n" for item, who, value in rows)
    path.write_text("id,text,annotator,answer\n" + "".join(lines))
    run("import", "Study", path)


@pytest.fixture
def question(project):
    run("add_question", "Study", "answer", "--kind", "choice", "--option", "a", "--option", "b")
    return project.types.get(key="answer")


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_labels_follow_imports_and_their_taking_back(project, question, tmp_path, method):
    change_voting(project, method, 0)
    agreed = [(n, who, "ab"[n % 2]) for n in range(2, 12) for who in "vwxyz"]
    imported(tmp_path / "first.csv", [(1, "v", "a"), (1, "w", "a"), (1, "x", "b"), *agreed])
    item = question.items.get(proposition__external_id="1")
    a, b = question.spec.ranks
    assert stored(item) == ("final", "voted", a)
    imported(tmp_path / "second.csv", [(1, "y", "b"), (1, "z", "b")])
    assert stored(item) == ("final", "voted", b)
    run_to_end(start_taking_back(project.imports.latest("id")))
    assert stored(item) == ("final", "voted", a)
    assert not project.jobs.filter(status__in=Job.ACTIVE).exists()
    with pytest.raises(Refusal, match="has been deleted"):
        run_to_end(delete_project(project, project.name))
    assert not VoteFit.objects.exists()


def test_drawn_ties_stay_as_exported_when_the_options_are_reordered(project, question, tmp_path):
    imported(tmp_path / "ties.csv", [(1, "v", "a"), (1, "w", "b")])
    change_voting(project, "majority", 0)
    options = [Row(key=it.key, name=it.name) for it in reversed(question.spec.options)]
    change_question(None, question, {"options": options})
    assert stored(question.items.get())[1] == "voted"


def test_an_items_page_does_not_give_a_posterior_as_a_chance(project, admin, crowd, client_of):
    open_blind(project, 1, overlap=3)
    item = answered(crowd, "yes", "yes", "no")
    change_voting(project, "dawid-skene", 0)
    page = client_of(admin).get(url(admin, "proposition", item.proposition_id)).text
    assert "which is not its chance of being right" in page
    assert "confidence of" not in page


def test_a_label_does_not_rest_on_a_worker_who_is_set_aside(project, crowd):
    open_blind(project, 1, overlap=3)
    item = answered(crowd, "yes", "yes", "no")
    change_voting(project, "dawid-skene", 0)
    set_aside(crowd[0])
    assert stored(item) == ("open", "", "")
    assert project.jobs.filter(status=Job.Status.QUEUED).count() == 1
    put_answers_back(crowd[0])
    assert stored(item) == ("final", "voted", "yes")


def test_a_vote_never_overturns_the_final_label_of_a_file(project, question, tmp_path):
    imported(
        tmp_path / "crowd.csv",
        [(n, who, "aab"[i]) for n in (1, 2) for i, who in enumerate("xyz")] + [(1, "w", "a")],
    )
    (tmp_path / "gold.csv").write_text("id,text,answer\n1,Item 1,b\n2,Item 2,a\n")
    run("import", "Study", tmp_path / "gold.csv")
    change_voting(project, "majority", 0)
    assert [stored(it)[0] for it in question.items.order_by("id")] == ["disputed", "final"]


def test_a_label_that_falls_with_a_worker_from_a_file_is_asked_again(project, question, tmp_path):
    given = {1: "aab", 2: "baa"}
    imported(
        tmp_path / "crowd.csv",
        [(n, *it) for n in given for it in zip("xyz", given[n], strict=True)],
    )
    change_voting(project, "majority", 0.6)
    worker, items = project.members.get(name="x"), question.items.order_by("id")
    assert set_aside(worker) == 1
    assert list(items.values_list("state", "unassigned")) == [("open", 1), ("final", 0)]
    put_answers_back(worker)
    assert list(items.values_list("origin", "queue")) == [("voted", "")] * 2


def test_a_long_queue_leads_to_voting(project, question, admin, adjudicator, client_of, tmp_path):
    rows = [(n, *it) for n in range(20) for it in zip("xyz", "aab", strict=True)]
    imported(tmp_path / "crowd.csv", rows)

    def suggested():
        pages = (
            client_of(admin).get("/p/study/"),
            client_of(adjudicator).get(url(admin, "adjudicate")),
        )
        assert "#workers" in pages[0].text
        return ["a vote settle the clear cases" in each.text for each in pages]

    assert all(suggested())
    change_voting(project, "majority", 0.9)
    assert not any(suggested())


def test_a_real_crowd_from_import_to_export_and_back(project, shared_data, tmp_path, monkeypatch):
    options = [word for n in range(4) for word in ("--option", f"class-{n}")]
    run("add_question", "Study", "answer", "--kind", "choice", *options)
    run("import", "Study", shared_data / "crowd/answers.csv")
    question, levels = project.types.get(key="answer"), [0, 0.99]
    previews = queries.preview(question, "dawid-skene", levels)
    monkeypatch.setattr(actions, "MOST_WITHOUT_A_JOB", 100)
    for level, shown in reversed(list(zip(levels, previews, strict=True))):
        told = run(
            "aggregate", "Study", "--method", "dawid-skene", "--min-confidence", level, "--json"
        )
        assert json.loads(told)["answer"] == {"settled": shown.settled, "left": shown.left}
    assert previews[0].left == 0 < previews[1].left

    found = labels("Study", tmp_path / "labels.jsonl")
    with (shared_data / "crowd/truth.csv").open() as file:
        right = [found[row["id"]][0] == row["answer"] for row in csv.DictReader(file)]
    assert np.mean(right) >= 0.84
    assert Counter(it["origin"] for _, it in found.values())["voted"] == previews[0].settled
    assert found["1"][1]["vote_method"] == "dawid-skene"
    assert sum(int(each.split(": ")[1]) for each in found["1"][1]["votes"]) == 10

    run("import", "Copy", exported("Study", tmp_path / "raw.csv", "judgments"))
    assert labels("Copy", tmp_path / "copy.jsonl") == found
    assert not Project.objects.get(name="Copy").items.filter(state="disputed").exists()
    with pytest.raises(CommandError, match="from 0 to 1"):
        run("aggregate", "Study", "--method", "majority", "--min-confidence", 80)
