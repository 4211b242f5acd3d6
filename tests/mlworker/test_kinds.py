"""The machine's workflow on choices, scales and spans with labels of their own."""

import csv
import json
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.importing.actions.imports import import_files
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.judgments import record_judgments
from annotation.labelling.actions.leases import claim
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.models import Dispute, Queue
from annotation.labelling.scores.fit import keys_between, why_unfit
from annotation.labelling.scores.models import TypeResult
from annotation.labelling.scores.queries import latest_run, proposed_spans
from annotation.projects.actions.projects import add_member
from annotation.projects.models import Role
from annotation.quality.queries.counts import current_counts
from annotation.quality.queries.tables import quality_tables
from annotation.questions.answer import Answer
from annotation.questions.kinds.choice import Choice
from annotation.questions.models import PropositionType
from annotation.questions.options import Option, numbered
from annotation.study.guidelines.actions.changing import change_question
from annotation.study.guidelines.actions.types import add_type_to
from annotation.study.settings.actions import change_settings
from mlworker.actions.moving import Mover
from mlworker.actions.runs import borrow_run
from mlworker.actions.taking_back import take_back_hand_out
from mlworker.engine import LabelledSpan, OutOfFold, Scorer
from mlworker.management.commands.replay import _summary
from mlworker.measures import measure
from mlworker.queries.examples import training_rows
from mlworker.queries.learning import learning_curve
from mlworker.queries.reports import KChoice, type_reports
from mlworker.replay.people import KnownItem, Team
from tests.mlworker.engine.corpus import THINGS, WORDS
from tests.mlworker.study import NOUNS, heldout, route, train
from tests.mlworker.test_commands import output_of, predictions
from tests.publishing.test_moving_a_study import items_of, moved
from tests.questions.cast import SPECS, add_kinds, key_of
from tests.tiny_model import build_tiny_model

STANCES = {"support": "pro", "oppose": "con", "mention": "neutral"}
QUALITIES = {"support": "1", "oppose": "3", "mention": "5"}
HEADER = "id,text,speaker,topic,published_label,stance,fallacy,quality,parts,parts_claim"


def write_corpus(path, labelled=120, unlabelled=0):
    rng, rows = random.Random(0), [HEADER.split(",")]
    for n in range(labelled + unlabelled):
        verb, topic = list(STANCES)[n % 3], rng.choice(["Sport", "Art", "Law"])
        who = "idiots" if n % 4 == 0 else "they"
        claim = "so vote now" if n % 5 < 2 else ""
        text = f"{who} {verb} {' '.join(rng.sample(NOUNS, 3))} x{n} {claim}".strip()
        fallacy = "Red herring" if n == 1 else "Ad hominem" if who == "idiots" else "none"
        labels = [STANCES[verb], fallacy, QUALITIES[verb], "yes" if claim else "no", claim]
        rows.append([n, text, verb, topic, labels[0], *(labels if n < labelled else [""] * 5)])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def study(project, tmp_path):
    project.types.update(is_retired=True)
    add_kinds(project)
    assert not import_files(project, [write_corpus(tmp_path / "all.csv", 120, 40)]).rejected
    project.refresh_from_db()
    return project


@pytest.fixture
def contexts(monkeypatch):
    """What the engine is given beside each text. It also gains spans, which `linear` lacks."""
    given, score = [], Scorer.score

    def spy(self, texts):
        texts = list(texts)
        given.extend(each.context for each in texts)
        for each in score(self, texts):
            marked = replace(each.scores["parts"], spans=(LabelledSpan("s2", 0, 6),))
            yield replace(each, scores={**each.scores, "parts": marked})

    monkeypatch.setattr(Scorer, "score", spy)
    return given


def change(project, key, **parts):
    question = project.types.get(key=key)
    question.spec = replace(question.spec, **parts)
    question.save()


def test_the_machine_reads_what_annotators_see_but_not_the_speaker(study):
    assert study.shown_columns == ["speaker", "topic"]
    assert {name for row in training_rows(study) for name in row.context} == {"topic"}
    add_type_to(study, None, "Topic", "Which topic?", spec=SPECS["stance"])
    assert study.shown_columns == ["speaker"]
    change_settings(study, shown_columns=["topic"])
    assert not any(row.context for row in training_rows(study))


def test_train_and_predict_give_every_kind_by_name(study, tmp_path, capsys, contexts):
    trained = json.loads(output_of("train", study.name, "--model=linear", "--no-score", "--json"))
    stance, fallacy, quality, parts = trained["types"].values()
    assert (trained["columns"], parts["unlearnt"]) == (["topic"], [])
    assert min(each["accuracy"] for each in (stance, fallacy, quality, parts)) > 0.9
    assert (stance["k"], stance["coverage"], stance["baseline"]) == (0, 0, pytest.approx(1 / 3))
    assert min(stance[name] for name in ("precision", "recall", "f1", "auc")) > 0.9
    assert (fallacy["default"], fallacy["unlearnt"]) == ("none", ["Red herring"])
    assert [each["items"] for each in fallacy["options"]] == [89, 30, 1]

    change(study, "stance", options=(*numbered(["for", "con", "neutral"]), Option("o4", "mixed")))
    text = "idiots support roads parks farms so vote now"
    [line] = predictions(study, tmp_path, f"text,Topic,stance\n{text},Law,nonsense\n")
    assert contexts == [{"topic": "Law"}]
    assert line["labels"] == {
        "stance": "for",
        "fallacy": "Ad hominem",
        "quality": "1",
        "parts": True,
    }
    assert max(line["options"]["stance"], key=line["options"]["stance"].get) == "for"
    span = {"label": "premise", "start": 0, "end": 6, "text": "idiots", "type": "parts"}
    assert line["spans"] == [span]
    assert type_reports(latest_run(study))[0].unlearnt == ["mixed"]

    change(study, "fallacy", default="")
    (tmp_path / "bare.csv").write_text(f"text\n{text}\n")
    call_command("predict", study.name, tmp_path / "bare.csv")
    printed = capsys.readouterr()
    assert "reads a column “topic”" in printed.err
    assert json.loads(printed.out)["labels"]["fallacy"] is None


def test_only_a_default_is_covered_and_a_sure_machine_disputes(
    study, admin, first, client_of, contexts
):
    change_settings(study, audit_share=0)
    run, stance = train(study), study.types.get(key="stance")
    assert [list(each) for each in contexts] == [["topic"]] * 40
    page = client_of(admin).get(reverse("machine-run", args=[study.slug, run.pk])).text
    assert "preset to <bdi>“none”</bdi>" in page
    assert "of the 40</strong>" in page
    assert ("fallacy-step" in page, "stance-step" in page) == (True, False)
    with pytest.raises(Refusal, match="stance has no default option"):
        route(study, run, [KChoice("stance", 0.1)])

    route(study, run, [KChoice("stance"), KChoice("fallacy", 0.3)])
    covered = heldout(study).filter(queue=Queue.REVIEW).values_list("type__key", "machine_option")
    assert Counter(covered) == {("fallacy", key_of("fallacy", "none")): 30}
    audit = client_of(admin).get(reverse("machine-audit", args=[study.slug])).text
    assert "any answer but “<bdi>none</bdi>”" in audit
    take_back_hand_out(study)
    assert set(study.items.values_list("machine_option", "confidence")) == {("", None)}

    route(study, run)
    held = claim(first, Queue.ANNOTATE, [stance], 40)
    record_judgments(first, {each.pk: Submission.of(key_of("stance", "pro")) for each in held})
    disputed = heldout(study, "stance").filter(dispute=Dispute.MACHINE)
    assert set(disputed.values_list("proposition__speaker", flat=True)) == {"oppose", "mention"}


def test_a_run_that_read_a_column_is_not_used_once_that_is_hidden(
    study, admin, first, client_of, tmp_path, capsys
):
    change_settings(study, shown_columns=["topic", "published_label"])
    run = train(study)
    change_settings(study, shown_columns=["topic"])
    assert [each.key for each in type_reports(run) if each.is_learnt] == ["parts"]
    page = client_of(admin).get(reverse("machine", args=[study.slug])).text
    assert "was hidden: “published_label”" in page
    with pytest.raises(Refusal, match="its k can only be 0"):
        route(study, run, [KChoice("fallacy", 0.3)])
    route(study, run)
    assert set(heldout(study).exclude(run=None).values_list("type__key", flat=True)) == {"parts"}

    call_command("predict", study.name, tmp_path / "all.csv")
    printed = capsys.readouterr()
    assert "stance is not scored" in printed.err
    assert json.loads(printed.out.splitlines()[0])["labels"]["stance"] is None
    change_settings(study, shown_columns=["topic", "published_label"])
    assert all(each.is_learnt for each in type_reports(run))


def test_a_hidden_column_does_not_stand_in_for_one_of_nearly_its_name(study, tmp_path, contexts):
    rows = "id,text,Topic,stance\na,they support roads,pro,pro\nb,they oppose roads,con,\n"
    (tmp_path / "more.csv").write_text(rows)
    import_files(study, [tmp_path / "more.csv"])
    change_settings(study, shown_columns=["topic"])
    assert [row.context for row in training_rows(study) if row.id == "a"] == [{}]
    train(study)
    assert contexts[-1] == {}


def test_figures_that_rest_on_another_default_or_tolerance_are_dropped(study):
    run = train(study, score=False)
    change(study, "quality", tolerance=2)
    assert [it.key for it in type_reports(run) if it.disputed is None] == ["quality"]
    assert [point.run for point in learning_curve(study).points] == [run.pk]
    change(study, "fallacy", default="")
    assert learning_curve(study) is None
    change(study, "stance", default="o3")
    found = [(it.positives, it.auc, it.disputed) for it in type_reports(run)[:2]]
    assert found == [(80, None, None), (120, None, None)]
    table = quality_tables(study, current_counts(study))["cross-validation"]
    shown = {row[0] for row in table.rows}
    assert shown == {it.name for it in type_reports(run)[2:] if it.is_learnt} != set()


def test_a_page_from_before_a_change_of_question_hands_nothing_out(study, admin, first, client_of):
    client, where = client_of(admin), [study.slug, train(study).pk]

    def apply(page):
        sent = {"seen": page.context["form"]["seen"].value()}
        return client.post(reverse("machine-apply", args=where), sent)

    old = client.get(reverse("machine-run", args=where))
    change(study, "quality", tolerance=0)
    change_settings(study, shown_columns=[])
    told = apply(old)
    assert "you opened it: the questions; the columns that annotators see" in told.text
    assert not study.jobs.filter(kind="route").exists()
    assert [apply(told).status_code for _ in range(2)] == [302, 200]
    assert study.jobs.filter(kind="route").count() == 1


def test_a_run_says_when_it_is_too_unsure_to_catch_mistakes(study, admin, client_of, monkeypatch):
    client = client_of(admin)
    url = reverse("machine-run", args=[study.slug, train(study).pk])
    page = client.get(url).text
    assert ("that sure of about 100" in page, "do not count on it" in page) == (True, False)
    monkeypatch.setattr("mlworker.queries.reports.MACHINE_IS_SURE_FROM", 1.1)
    assert "do not count on it" in client.get(url).text


def test_a_tolerance_that_is_lowered_between_two_chunks_holds_for_both(study, first, monkeypatch):
    def lowering(mover, *ends, move=Mover.move):
        move(mover, *ends)
        if not lowered:
            lowered.append(change_question(None, study.types.get(key="quality"), {"tolerance": 0}))

    lowered = []
    run = train(study)
    monkeypatch.setattr("mlworker.actions.scoring.CHUNK", 20)
    monkeypatch.setattr(Mover, "move", lowering)
    route(study, run)
    assert list(heldout(study, "quality").values_list("confidence", flat=True)) == [None] * 40


@pytest.mark.parametrize("is_linear", [True, False])
def test_spans_are_proposed_where_every_text_has_some(
    project, admin, first, client_of, tmp_path, is_linear
):
    project.types.update(is_retired=True)
    [parts] = add_kinds(project, "parts")
    rows = [f"critics said fix {THINGS[n % 5]} x{n}" for n in range(32)]
    lines = [*(f"{it},yes,{it.split()[3]}" for it in rows[:30]), *(f"{it},," for it in rows[30:])]
    (tmp_path / "all.csv").write_text("\n".join(["text,parts,parts_claim", *lines]))
    import_files(project, [tmp_path / "all.csv"])
    model = "linear" if is_linear else build_tiny_model(tmp_path / "tiny", [*WORDS, "said"])
    run = train(project, str(model))
    [report] = type_reports(run)
    assert (report.only_proposes, report.k) == (not is_linear, 0)
    assert report.unlearnt == ([] if is_linear else ["premise"])
    page = client_of(admin).get(reverse("machine-run", args=[project.slug, run.pk])).text
    assert ("can still propose spans" in page, "parts-step" in page) == (not is_linear, False)
    assert ("Too few labels are “<bdi>no" in page) == is_linear
    assert "Too few for a k" in client_of(admin).get(reverse("machine", args=[project.slug])).text
    with pytest.raises(Refusal, match="has not learnt" if is_linear else "too few noes"):
        route(project, run, [KChoice("parts", 0.1)])

    route(project, run)
    held = claim(first, Queue.ANNOTATE, [parts], 2)
    assert [len(proposed_spans(each.item)) for each in held] == [int(not is_linear)] * 2
    record_judgments(first, {each.pk: Submission.of("no") for each in held})
    assert list(heldout(project).values_list("label", flat=True)) == [False, False]
    [line] = predictions(project, tmp_path, "text\ncritics said fix roads x1\n")
    assert line["labels"] == {"parts": None}
    assert [each["text"] for each in line["spans"]] == ([] if is_linear else ["roads"])
    assert items_of(moved(project)) == items_of(project)


def test_a_lack_of_the_default_is_not_called_a_lack_of_positives(project, tmp_path):
    project.types.update(is_retired=True)
    add_kinds(project, "fallacy")
    rows = "".join(f"text {n},Ad hominem\n" for n in range(12))
    (tmp_path / "all.csv").write_text(f"text,fallacy\n{rows}")
    import_files(project, [tmp_path / "all.csv"])
    with pytest.raises(Refusal, match=r"Too few labels.*12 other, 0 none"):
        train(project)


def test_a_borrowed_run_matches_options_by_name(study, outsider, admin, tmp_path):
    run, other = train(study, score=False), outsider.project
    add_member(study, outsider.user, [Role.RESEARCHER])
    specs = {
        "stance": Choice(numbered(["mixed", "Neutral", "con", "pro"])),
        "fallacy": replace(SPECS["fallacy"], default="o2"),
    }
    for key, spec in specs.items():
        add_type_to(other, None, key, "Which?", key=key, spec=spec)
    (tmp_path / "own.csv").write_text("text,topic\nthey support roads,Law\n")
    import_files(other, [tmp_path / "own.csv"])
    change_settings(other, shown_columns=[])
    run_to_end(borrow_run(outsider, run.pk))
    borrowed = latest_run(other)
    [report] = type_reports(borrowed)
    assert (report.key, report.unlearnt, borrowed.columns) == ("stance", ["mixed"], [])
    assert borrowed.predictions.get().option == "o4"


@pytest.mark.parametrize(
    ("key", "parts", "cause"),
    [
        ("stance", {"options": numbered("abcd")}, ""),
        ("stance", {"default": "o3"}, "default option has changed"),
        ("quality", {"tolerance": 2}, ""),
        ("quality", {"tolerance": 0}, "tolerance was lowered"),
        ("quality", {"options": numbered("123456")}, ""),
        ("quality", {"options": numbered("1234")}, ""),
        (
            "quality",
            {"options": (*numbered("12"), Option("o6", "2.5"), *numbered("12345")[2:])},
            "a step was put between two that were within its tolerance",
        ),
    ],
)
def test_which_changes_make_a_run_unfit(key, parts, cause):
    result = TypeResult(type=PropositionType(spec=replace(SPECS[key], **parts)), spec=SPECS[key])
    assert why_unfit(result).removeprefix("its ") == cause


def test_a_question_that_lacks_one_of_the_options_is_another_question():
    assert keys_between(SPECS["stance"], Choice(numbered(["pro", "con"]))) is None
    assert keys_between(SPECS["quality"], Choice(numbered("12345"))) is None


def test_figures_without_a_default_are_means_over_the_options():
    truth, given = np.array(["o1", "o1", "o1", "o2"]), np.array(["o1", "o2", "o3", "o2"])
    chances, ones = np.array([[8, 1, 1], [3, 6, 1], [1, 1, 8], [2, 7, 1]]) / 10, np.ones(4)
    sure = np.array([0.95, 0.6, 0.95, 0.7])
    scores = OutOfFold(np.arange(4), ones > 0, ones, ones, truth, given, sure, chances)
    found = measure(SPECS["stance"], scores, ones > 0)
    names = ("accuracy", "baseline", "precision", "recall", "f1", "auc", "disputed")
    expected = [1 / 2, 3 / 4, 3 / 4, 2 / 3, 7 / 12, 5 / 6, 1 / 4]
    assert [found[name] for name in names] == pytest.approx(expected)


def test_a_simulated_rating_is_mostly_off_by_one_step():
    items = (KnownItem(str(n), "quality", SPECS["quality"], Answer.of("o1")) for n in range(2000))
    given = Counter(Team().answer(0, each) for each in items)
    assert given["o1"] == pytest.approx(1700, abs=60)
    assert given["o2"] > 2 * given["o3"] > 0


def test_replay_takes_a_projects_questions(study, tmp_path):
    study.types.filter(key__in=["fallacy", "quality"]).update(is_retired=True)
    file = write_corpus(tmp_path / "labelled.csv", 90)
    flags = ["--project", study.name, "--model=linear", "--round-share=.4", "--json"]
    result = json.loads(output_of("replay", file, *flags))
    stance = result["types"]["stance"]
    assert (list(result["types"]), result["columns"]) == (["stance", "parts"], ["topic"])
    assert (stance["coverage"], stance["recall_at_k"]) == (0, None)
    assert stance["accuracy"] > stance["single"]["accuracy"]
    assert "as one" not in "".join(_summary(result))
    stance["merges_options"] = True
    assert "stance: recall and F1 take all options" in "".join(_summary(result))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--option=pro", "both --question KEY and --kind"),
        ("--question=q --kind=choice --option=a --option=b --default=c", "one of “a”, “b”"),
    ],
)
def test_replay_refuses_a_question_that_it_cannot_ask(tmp_path, flags, cause):
    with pytest.raises(CommandError, match=cause):
        output_of("replay", tmp_path / "any.csv", *flags.split())
