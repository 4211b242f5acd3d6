"""Choices, scales and spans with their own labels, in every export and back."""

import csv
import io
import json
import zipfile
from dataclasses import replace
from xml.etree.ElementTree import fromstring

import pytest
import yaml
from python_calamine import CalamineWorkbook

from annotation.corpus.formats.records import Record
from annotation.importing.actions.imports import add_records
from annotation.labelling.actions.items import settle
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Role
from annotation.projects.queries import find_project
from annotation.publishing.writers.catalogue import FORMATS
from annotation.questions.kinds.choice import Choice
from annotation.questions.kinds.scale import Scale
from annotation.questions.kinds.spans import Spans
from annotation.questions.options import numbered
from annotation.questions.outlines import outline_of
from annotation.questions.spans import Span
from annotation.study.guidelines.actions.types import add_type_to
from tests.corpus.files import load, rows_of, written
from tests.publishing.parquet import parquet_rows
from tests.publishing.test_card import readme
from tests.publishing.test_moving_a_study import assert_same_study, edited, items_of, moved
from tests.publishing.test_round_trips import READ_BACK, copy_through
from tests.questions.cast import SPECS, add_kinds, key_of
from tests.steps import answer_next, join, label_of, open_blind

ODD = [
    "-1",
    "1",
    "=x",
    "none",
    "NA",
    "unsure",
    "true",
    "a,b #c",
    "x: y",
    "<b>",
    "$5",
    "رأي",
    "z" * 100,
]
AWKWARD = {
    "odd": Choice(numbered(ODD), default="o4"),
    "lean": Scale(numbered(["-1", "0", "+1"]), low="left", high="right", tolerance=1),
    # These would be named as columns of the provenance, and as a label of reported speech.
    "moves": Spans(
        span_labels=numbered(["definition", "source", "text"], "s"),
        choice_name="state",
        choices=numbered(["-1", "1"], "c"),
    ),
}
KEPT = ("text", "labels", "spans", "credibility", "moves_definition_state", "extra")


def add(project, specs):
    for key, spec in specs.items():
        add_type_to(project, None, key.capitalize(), f"Which {key}?", key=key, spec=spec)


def held(project):
    return {key: [row[name] for name in KEPT] for key, row in rows_of(project).items()}


def outlines(project):
    return {each.key: outline_of(each.spec) for each in project.types.all()}


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.fixture
def awkward(project):
    add(project, AWKWARD)
    spans = (Span("s1", 0, 2), Span("s2", 3, 7), Span("s3", 8, 10))
    records = [
        Record(
            str(n),
            f"He said so, {n}",
            labels=(
                label_of("reported_speech", "yes", spans=(Span("source", 0, 2),), choice="low"),
                label_of("odd", f"o{n + 1}"),
                *[label_of("lean", f"o{n % 3 + 1}")] * (n > 0),
                label_of("moves", "yes", spans=spans, choice="c1")
                if n % 2
                else label_of("moves", "no"),
            ),
        )
        for n in range(len(ODD))
    ]
    add_records(project, records, "made up")
    return project


@pytest.mark.parametrize("format", READ_BACK)
def test_an_export_brings_its_questions_and_meets_others_by_name(awkward, format):
    copy = copy_through(awkward, format, create_project("Copy"))
    assert (outlines(copy), held(copy)) == (outlines(awkward), held(awkward))
    assert copy.types.get(key="odd").question == "Which odd?"
    other = create_project("Other")
    add(other, {"odd": Choice(numbered(ODD[::-1]))})
    assert held(copy_through(awkward, format, other)) == held(awkward)


@pytest.mark.parametrize("format", ["jsonl", "csv", "judgments", "doccano"])
def test_an_empty_project_takes_a_label_that_reported_speech_has_gained(project, format):
    asked = project.types.get(key="reported_speech")
    asked.spec = replace(asked.spec, span_labels=(*asked.spec.span_labels, *numbered(["cue"], "s")))
    asked.save()
    marked = label_of(asked.key, "yes", spans=(Span("s1", 3, 7),), choice="low")
    add_records(project, [Record("1", "He said so", labels=(marked,))], "made up")
    copy = copy_through(project, format, create_project("Copy"))
    assert (outlines(copy), rows_of(copy)) == (outlines(project), rows_of(project))
    assert rows_of(copy)["1"]["credibility"] == "low"


@pytest.mark.parametrize("format", READ_BACK)
def test_a_project_that_an_export_creates_asks_only_its_questions(db, format):
    own = create_project("Own", schemes=["stance"])
    load(own, "id,text,stance\n1,Go,pro\n")
    load("Copy", written(own, format), "copy" + FORMATS[format].ending)
    assert outlines(find_project("Copy")) == outlines(own)


def test_options_are_text_in_json_and_in_spreadsheets(awkward):
    assert [row["labels"]["odd"] for row in rows_of(awkward).values()] == ODD
    assert [row["odd"] for row in table(written(awkward, "csv"))][:3] == ["'-1", "1", "'=x"]
    book = CalamineWorkbook.from_filelike(io.BytesIO(written(awkward, "xlsx")))
    header, *rows = book.get_sheet_by_index(0).to_python()
    assert [row[header.index("odd")] for row in rows] == ODD
    assert len(set(header)) == len(header)


@pytest.mark.parametrize("format", ["jsonl", "csv", "doccano"])
def test_a_file_that_was_sorted_keeps_its_definitions_and_one_cut_short_is_guessed(awkward, format):
    def imported(name, change):
        content, copy = written(awkward, format), create_project(name)
        lines = content.split(b"\n")[:-1]
        content = edited(content, change) if format == "csv" else b"\n".join(change(lines))
        assert load(copy, content, "copy" + FORMATS[format].ending).rejected == []
        return copy

    assert outlines(imported("Sorted", lambda rows: rows[::-1])) == outlines(awkward)
    if format != "doccano":
        short = imported("Short", lambda rows: rows[1:])
        assert [outlines(short)[key]["kind"] for key in AWKWARD] == ["choice", "scale", "spans"]
        for key, row in rows_of(short).items():
            original = rows_of(awkward)[key]
            assert (row["labels"]["odd"], row["spans"]) == (
                original["labels"]["odd"],
                original["spans"],
            )


def test_label_studios_interface_has_every_control_and_value_of_its_tasks(awkward):
    view = fromstring(written(awkward, "label-studio-config"))
    offered = {(it.get("name"), each.get("value")) for it in view for each in it}
    given = {
        (result["from_name"], result["value"][result["type"]][0])
        for task in json.loads(written(awkward, "label-studio"))
        for result in task["annotations"][0]["result"]
    }
    assert len(given) > len(ODD) and given <= offered
    assert not any("$" in value for _, value in offered)
    assert "Lean (-1: left, +1: right)" in [each.get("value") for each in view]


@pytest.fixture
def worked(project, first, second):
    """Three texts: agreed, agreed within the tolerance or doubted by the machine, and disputed."""
    add_kinds(project, "stance", "quality", "fallacy")
    open_blind(project, 3)
    given = {
        "stance": ("pro con con", "pro con pro"),
        "quality": ("4 3 1", "4 2 5"),
        "fallacy": ("none none none", "none none none"),
    }
    for key, answers in given.items():
        for member, names in zip((first, second), answers, strict=True):
            items = [answer_next(member, key_of(key, name), key) for name in names.split()]
    stances = project.items.filter(type__key="stance")
    stances.update(probability=1, machine_option=key_of("stance", "pro"), confidence=0.95)
    project.items.filter(type__key="fallacy").update(
        probability=0.25, machine_option=key_of("fallacy", "none"), confidence=0.75
    )
    settle(project.items.all())
    return [rows_of(project)[item.proposition.external_id] for item in items]


def test_provenance_tells_a_median_and_the_machines_option(project, worked):
    agreed, near, _ = worked
    assert [row["labels"]["quality"] for row in worked] == ["4", "3", None]
    assert "median_of" not in agreed["provenance"]["quality"]
    assert near["provenance"]["quality"]["median_of"] == ["3", "2"]
    opinions = [
        [
            agreed["provenance"][key][part]
            for part in ("probability", "machine_option", "confidence")
        ]
        for key in ("stance", "fallacy")
    ]
    assert opinions == [[None, "pro", 0.95], [0.25, "none", 0.75]]
    row = next(row for row in table(written(project, "csv")) if row["id"] == near["id"])
    assert (row["quality_median_of"], row["stance_machine_option"]) == ("3; 2", "pro")
    assert len(rows_of(project, origins=["agreed"])) == 3


def test_hugging_faces_features_declare_all_that_the_rows_have(project, worked):
    def declared(features, value):
        kinds = {"string": str, "bool": bool, "float64": float, "int32": int}
        by_name = {each["name"]: each for each in features}
        for name, part in value.items():
            feature = by_name[name]
            if "struct" in feature:
                declared(feature["struct"], part)
            elif part is not None:
                assert isinstance(part, kinds.get(feature.get("dtype"), list)), name

    folder = zipfile.ZipFile(io.BytesIO(written(project, "huggingface")))
    header = yaml.safe_load(folder.read("README.md").decode().split("---\n")[1])
    rows = [json.loads(line) for line in folder.read("data/train.jsonl").splitlines()]
    for row in rows:
        declared(header["dataset_info"]["features"], row)
    assert filled(parquet_rows(folder.read("data/train.parquet"))) == filled(rows)


def filled(rows):
    """Parquet has a null wherever JSON leaves a key out."""
    return json.loads(
        json.dumps(rows), object_hook=lambda it: {k: v for k, v in it.items() if v is not None}
    )


@pytest.mark.parametrize("format", ["judgments", "judgments-jsonl"])
def test_raw_judgments_move_the_machines_options_and_figures(project, worked, format):
    stance = project.types.get(key="stance")
    options = stance.spec.options
    stance.spec = replace(
        stance.spec, options=(options[2]._replace(former_names=("mixed",)), *options[:2])
    )
    stance.save()
    run = project.runs.create(model="linear", seed=0)
    figures = {"is_learnt": True, "items": 2, "precision": 0.5, "recall": 1.0, "f1": 0.6}
    run.results.create(
        type=stance, is_learnt=True, items=3, positives=3, accuracy=0.61, options={"o3": figures}
    )
    stance.routings.create(run=run, k=0, ensemble="mean")
    copy = moved(project, format)
    assert_same_study(project, copy)
    assert items_of(copy, ["confidence"]) == items_of(project, ["confidence"])
    assert rows_of(copy) == rows_of(project)
    assert copy.items.filter(dispute="machine").count() == 1
    own = copy.types.get(key="stance")
    assert own.results.get().options == {own.spec.read_value("mixed", ""): figures}
    assert "| Stance | 3 | 0.61 |" in readme(copy)


def test_raw_judgments_meet_an_empty_projects_own_options_by_name(project, worked):
    copy = create_project("Copy")
    add(copy, {"stance": Choice(numbered(["neutral", "Con", "pro"]))})
    rows = rows_of(moved(project, copy=copy))
    about = rows[worked[0]["id"]]
    assert (about["labels"]["stance"], about["provenance"]["stance"]["machine_option"]) == (
        "pro",
        "pro",
    )


def test_a_project_with_no_question_exports_and_moves(db):
    project = create_project("Bare", schemes=[])
    load(project, "id,text\n1,Go\n")
    assert all(written(project, format) for format in FORMATS)
    assert list(rows_of(moved(project))) == ["1"]


def test_a_blind_reader_is_not_told_the_machines_option(project, worked):
    project.items.update(wanted=3)
    settle(project.items.all())
    reader = join(project, "reader", Role.ANNOTATOR, Role.RESEARCHER)
    assert {row["item_machine_option"] for row in table(written(project, "judgments", reader))} == {
        ""
    }
    assert b"machine_option" not in written(project, viewer=reader)


def test_the_card_says_what_each_kind_is_and_gives_its_own_alpha(project, worked):
    card = readme(project)
    for truth in (
        "stance, as one of the options “pro”, “con” and “neutral”;",
        "quality, as a scale of 5 points from “1” (weak) to “5” (strong)",
        "with “none” as the default",
        "at most 1 step apart counted as agreed",
        "for quality (ordinal, n = 3)",
        "for stance (nominal, n = 3)",
        "| pro | 1 | 100.0% |\n| con | 0 | 0.0% |",
        "| Stance | all | con | 3 |",
        "| 66.7% |\n\nEach option against",
    ):
        assert truth in card
    assert card.count("Which stance?") == 1


def test_no_pseudonymous_file_names_a_member_in_an_option_or_an_end(project):
    for name in ("Zelda", "Yorick"):
        join(project, name, Role.ANNOTATOR)
    renamed = numbered(["ours"])[0]._replace(key="o3", former_names=("Zelda's old",))
    specs = {
        "whose": Choice((*numbered(["Zelda", "Yorick"]), renamed)),
        "like": replace(SPECS["quality"], low="as Zelda", high="as Yorick"),
        "parts": replace(
            SPECS["parts"], span_labels=numbered(["for Zelda"], "s"), choice_name="Yorick"
        ),
    }
    add(project, specs)
    marked = label_of("parts", "yes", spans=(Span("s1", 0, 1),), choice="c1")
    records = [Record(n, f"Text {n}", labels=(label_of("whose", f"o{n}"), marked)) for n in "12"]
    add_records(project, records, "made up")
    for format in FORMATS:
        content = written(project, format, pseudonyms=True)
        if content.startswith(b"PK"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            content = b"".join(map(archive.read, archive.namelist()))
        assert b"zelda" not in content.lower() and b"yorick" not in content.lower(), format
    copy = moved(project, pseudonyms=True)
    assert [row["labels"]["whose"] for row in rows_of(copy).values()] == ["(name) 1", "(name) 2"]
