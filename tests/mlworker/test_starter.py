"""The shipped starter, on the real encoders, which the first of these tests downloads."""

import csv
import io
import json
from collections import Counter

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from sklearn.metrics import roc_auc_score

from annotation.common.errors import Refusal
from annotation.corpus.models import Split
from annotation.labelling.models import Queue
from annotation.labelling.scores.thresholds import Tally
from annotation.publishing.queries.facts import study_facts
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.methods import unverified_sentences
from annotation.quality.queries.audit import audit_reports
from annotation.study.splits.actions import start_short_way
from benchmarks.machine_corpus import read_corpus
from mlworker import engine
from mlworker.actions.training import start_training
from mlworker.engine.starter.examples import KEYS, are_english, read_examples
from mlworker.engine.starter.threshold import starters_tallies
from mlworker.queries.reports import type_reports
from tests.mlworker.study import add, route, train

CLAIMS = {
    "The county has to repave the coast road": "normative",
    "Most tenants would love a shorter lease": "desire",
    "The glacier is going to vanish within a decade": "future",
    "The bishop said that the roof is rotten": "reported_speech",
    "The library was built of red brick": None,
}
THINGS = ["bridge", "school", "market", "station", "clinic", "park", "library", "harbour"]


def output_of(*words):
    out = io.StringIO()
    call_command(*map(str, words), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def test_the_examples_are_distinct_and_their_spans_are_words():
    examples = read_examples()
    repeats = Counter(engine.duplicate_key(each.text) for each in examples)
    assert len(examples) == len(repeats) > 6000
    for each in examples:
        spans = [each.text[start:end] for _, start, end in each.spans["reported_speech"]]
        assert bool(spans) == bool(each.labels["reported_speech"]), each.text
        assert all(span == span.strip() != "" for span in spans), each.text
        assert not set(each.text) & set("[]{}"), each.text


def test_no_example_comes_from_the_corpus_that_measures_them(shared_data):
    def phrases(examples):
        by_text = (engine.duplicate_key(each.text).split() for each in examples)
        return {tuple(it[n : n + 10]) for it in by_text for n in range(max(len(it) - 9, 1))}

    real = read_corpus(shared_data / "us2016" / "propositions.csv").values()
    assert not phrases(read_examples()) & phrases(real)
    assert are_english(each.text for each in real)


def test_a_project_with_no_labels_has_a_machine_and_an_unverified_k(
    project, admin, first, client_of, tmp_path, shared_data
):
    add(project, [f"{claim} in ward {n}" for claim in CLAIMS for n in range(16)])
    types = json.loads(output_of("train", project.name, "--json"))["types"]
    assert list(types) == KEYS
    for each in types.values():
        assert (each["has_starters_k"], each["auc"], each["items"]) == (True, None, 0)
        assert 0 < each["k"] < 0.5 < each["coverage"]

    real = list(read_corpus(shared_data / "us2016" / "propositions.csv").values())[::8]
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", "text"], *enumerate([*CLAIMS, *(e.text for e in real)])])
    lines = output_of("predict", project.name, tmp_path / "new.csv").splitlines()
    found = list(map(json.loads, lines))
    for line, key in zip(found, CLAIMS.values(), strict=False):
        assert line["labels"] == {each: each == key for each in KEYS}
    assert [each["text"] for each in found[3]["spans"]] == ["The bishop", "the roof is rotten"]
    for key in KEYS:
        scores = [line["probabilities"][key] for line in found[len(CLAIMS) :]]
        assert roc_auc_score([bool(each.labels[key]) for each in real], scores) > 0.94

    # It has seen no label, so the short way is still open, and the run outlives the split.
    run = project.runs.get()
    start_short_way(project)
    project.refresh_from_db()
    route(project, run)
    assert project.items.filter(split=Split.HELDOUT, queue=Queue.REVIEW).exists()
    assert all(report.is_unverified for report in audit_reports(project))
    page = client_of(admin).get(reverse("machine-run", args=[project.slug, run.pk])).text
    assert page.count("k unverified") == len(KEYS)
    assert page.count("labels from the US2016 debates, against") == len(KEYS)
    page = client_of(admin).get(reverse("machine-runs", args=[project.slug])).text
    assert page.count("k unverified") == len(KEYS)
    assert (
        "until 59 audited"
        in client_of(admin).get(reverse("machine-audit", args=[project.slug])).text
    )
    facts = study_facts(project, Selection())
    assert len(facts.models[0].on_starters_k) == len(KEYS)
    assert "k is unverified" in "".join(unverified_sentences(facts))

    german = add(project, [f"Die Stadt muss die Brücke Nummer {n} sanieren" for n in range(9)])
    route(project, run)
    queues = project.items.filter(proposition__in=german).values_list("queue", "is_audit")
    assert set(queues) == {(Queue.ANNOTATE, False)}


def test_own_labels_outweigh_the_starter_where_a_guideline_has_moved(tmp_path):
    """Here a need is no call for action, and an appraisal is one."""
    frames = {
        "The {} needs a new roof": False,
        "Our {} needs more staff": False,
        "It is a disgrace that the {} is closed": True,
        "The state of that {} is a disgrace": True,
        "We should reopen the {}": True,
        "The {} opened in May": False,
    }
    examples = [
        engine.Example(frame.format(thing), {"normative": label})
        for frame, label in frames.items()
        for thing in THINGS
    ]
    engine.train(tmp_path, examples, ["normative", "future"], folds=2)
    texts = ["The museum needs a lift", "That tunnel is a disgrace", "Close it now", "It will snow"]
    scores = [each.scores for each in engine.Scorer(tmp_path).score(texts)]
    assert [each["normative"].mean > 0.5 for each in scores] == [False, True, True, False]
    assert [each["future"].mean > 0.5 for each in scores] == [False, False, False, True]


@pytest.mark.parametrize(
    ("found", "missed", "stands"),
    [(0, 0, True), (18, 2, True), (58, 0, True), (59, 0, False), (2, 3, False)],
)
def test_the_starters_k_stands_until_own_positives_confirm_or_refute_it(found, missed, stands):
    own = Tally.of([True] * (found + missed), [0.9] * found + [1e-6] * missed)
    assert bool(starters_tallies("normative", own, 0.95)) == stands


def test_the_starter_stays_out_of_a_corpus_in_another_language(project):
    add(project, [f"Die Stadt muss endlich die Brücke Nummer {n} sanieren" for n in range(9)])
    with pytest.raises(Refusal, match="reads only English"):
        start_training(project)


def test_other_models_have_no_starter(project):
    add(
        project,
        [f"they should mend {n} roads" if n % 2 else f"it rains {n}" for n in range(30)],
        labelled=True,
    )
    assert not any(each.is_started for each in type_reports(train(project)))


def test_the_starters_k_is_never_read_off_its_own_examples(db, tmp_path):
    with (tmp_path / "own.csv").open("w", newline="") as file:
        rows = ([each.text, "yes"] for each in read_examples()[:20])
        csv.writer(file).writerows([["text", "normative"], *rows])
    with pytest.raises(CommandError, match="must come from real text"):
        output_of("build_starter", tmp_path / "own.csv")
