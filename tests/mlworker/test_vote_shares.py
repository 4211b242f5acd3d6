"""Learning from a crowd's votes."""

import numpy as np
import pytest
from django.core.management import call_command

from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from mlworker import engine
from mlworker.engine.folds import target_matrix
from mlworker.queries.examples import training_rows
from tests.corpus.files import load
from tests.mlworker.engine.corpus import THINGS
from tests.mlworker.study import texts, train


def votes(project, by_text):
    rows = [
        f"{n},{text},w{worker},{answer}"
        for n, (text, answers) in enumerate(by_text.items())
        for worker, answer in enumerate(answers.split())
    ]
    load(project, "\n".join(["id,text,annotator,future", *rows]))


def learnt(project):
    return {
        it.text: (it.labels["future"], it.shares.get("future")) for it in training_rows(project)
    }


def test_a_crowds_dispute_is_learnt_by_its_shares_and_two_peoples_is_not(project):
    given = {"A": "yes yes yes no", "B": "no no no", "C": "yes no", "D": "yes no unsure"}
    votes(project, given)
    assert learnt(project) == {"A": (True, {"yes": 0.75, "no": 0.25}), "B": (False, None)}
    assert all(row.measured == ["future"] for row in training_rows(project))


def test_an_adjudicators_label_is_learnt_as_it_is(project, adjudicator):
    votes(project, {"A": "yes yes no"})
    item = project.items.get(type__key="future")
    adjudicate(adjudicator, item.pk, Submission.of("yes"))
    assert learnt(project) == {"A": (True, None)}


def test_a_runs_figures_rest_on_disputed_items_too(project):
    some = dict.fromkeys(texts(60))
    answers = ["yes yes yes", "no no no", "yes yes no", "yes no no"]
    votes(project, {text: answers[n % 4] for n, text in enumerate(some)})
    assert train(project).results.get(type__key="future").items == len(some)


def test_targets_are_shares_where_people_differed():
    examples = [
        engine.Example("a", {"t": True, "c": "x"}, shares={"t": {"yes": 0.75, "no": 0.25}}),
        engine.Example("b", {"t": False, "c": "y"}, shares={"c": {"y": 0.5, "x": 0.5}}),
        engine.Example("c", {}),
    ]
    np.testing.assert_equal(target_matrix(examples, ["t"])[:, 0], [0.75, 0, np.nan])
    assert engine.Question("c", ("x", "y")).targets(examples).tolist() == [
        [1, 0],
        [0.5, 0.5],
        [0, 0],
    ]


@pytest.mark.parametrize("options", [(), ("yes", "no")])
def test_what_a_minority_said_is_learnt(tmp_path, options):
    """By their labels, “may” and “cannot” are alike."""
    yeses = {"will": 1, "may": 0.4, "cannot": 0}
    examples = [
        engine.Example(
            f"They {word} fix {thing}",
            {"q": ("yes" if share > 0.5 else "no") if options else share > 0.5},
            shares={"q": {"yes": share, "no": 1 - share}},
        )
        for word, share in yeses.items()
        for thing in THINGS
    ]
    found = engine.train(tmp_path, examples, [engine.Question("q", options)], model="linear")["q"]
    p = found.probabilities[:, 0] if options else found.mean
    will, may, cannot = np.log(p / (1 - p)).reshape(3, -1).mean(axis=1)
    assert 0.2 < (may - cannot) / (will - cannot) < 0.8


def test_a_tie_is_learnt_as_a_vote_would_settle_it(project):
    votes(project, {f"Text {n}": "yes yes no no" for n in range(12)})
    disputed = learnt(project)
    call_command("aggregate", project.slug, "--method=majority", "--min-confidence=0")
    assert project.items.filter(label__isnull=False).count() == 12
    assert learnt(project) == disputed
    assert {label for label, _ in disputed.values()} == {True, False}
