import csv
import io
import json
import zipfile

import pytest
import yaml
from django.core.management import CommandError, call_command

from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.models import Adjudication, Judgment, Queue
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Role
from annotation.quality.queries.agreement import project_agreement
from annotation.study.guidelines.actions.guidelines import publish_guideline, queue_again
from mlworker.queries.reports import KChoice
from tests.corpus.files import load, rows_of, saved, written
from tests.mlworker import study
from tests.publishing.parquet import parquet_rows
from tests.quality.labelling import label_all
from tests.steps import answer_next, join, open_blind


def table_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def worked(project, first, second, adjudicator):
    """Four items, which end adjudicated, agreed yes, agreed no, and with one answer of two."""
    open_blind(project, 4)
    values = ["yes", "yes", "no", "no"]
    items = [answer_next(first, value, seconds=4.5, note="Ask second") for value in values]
    for value in ("no", "yes", "no"):
        answer_next(second, value, seconds=2.0)
    adjudicate(adjudicator, items[0].pk, Submission.of("yes", reason="An order", seconds=9.0))
    return [item.proposition.external_id for item in items]


def test_every_label_says_how_it_came_to_be(project, worked):
    rows = rows_of(project)
    assert [rows[key]["labels"]["normative"] for key in worked] == [True, True, False, None]
    assert rows[worked[0]]["provenance"]["normative"] == {
        "state": "final",
        "origin": "adjudicated",
        "annotators": ["first", "second"],
        "queue": "training",
        "adjudicated": True,
        "adjudicator": "adjudicator",
        "model": None,
        "k": None,
        "probability": None,
        "guideline_version": 1,
    }
    cells = {row["id"]: row for row in table_of(written(project, "csv"))}
    assert [cells[key]["normative"] for key in worked] == ["yes", "yes", "no", ""]
    assert cells[worked[1]]["normative_annotators"] == "first; second"


def test_routed_labels_name_their_model_and_k_and_the_machine_supplies_none(project, first):
    study.partly_labelled(project)
    study.route(project, study.train(project))
    item = answer_next(first, "no", queue=Queue.REVIEW)
    heldout = rows_of(project, splits=["heldout"])
    provenance = heldout[item.proposition.external_id]["provenance"]["normative"]
    assert [provenance[key] for key in ("queue", "model", "k")] == [
        "review",
        "linear",
        item.routing.k,
    ]
    assert provenance["probability"] == pytest.approx(item.probability, abs=1e-6)
    assert (
        sum(label is not None for row in heldout.values() for label in row["labels"].values()) == 1
    )
    card = zipfile.ZipFile(io.BytesIO(written(project, "huggingface"))).read("README.md").decode()
    assert f"k was {item.routing.k:.3g} for normative" in card and "not yet estimated" in card


def test_the_card_promises_no_audit_where_k_covers_nothing(project, first):
    study.partly_labelled(project)
    study.route(project, study.train(project), [KChoice("normative", 0)])
    card = zipfile.ZipFile(io.BytesIO(written(project, "huggingface"))).read("README.md").decode()
    assert "| Normative | 0 | 0 | nothing is covered |" in card


def test_filters_leave_other_labels_out(project, worked):
    assert list(rows_of(project, origins=["adjudicated"])) == worked[:1]
    assert set(rows_of(project, queues=["training"])) == set(worked[:3])
    assert rows_of(project, splits=["heldout"]) == rows_of(project, only_finished=True) == {}


@pytest.mark.parametrize("format", ["judgments", "judgments-jsonl"])
def test_raw_judgments_import_into_a_new_project_with_their_history(project, worked, first, format):
    assignment = first.assignments.get(item__proposition__external_id=worked[2], item__label=False)
    for value in ("withdrawn", "no"):
        record_judgment(first, assignment.pk, Submission.of(value))
    copy = create_project("Copy")
    assert load(copy, written(project, format), "judgments").rejected == []

    def history(model, of, *fields):
        shared = (
            "item__proposition__external_id",
            "created_at",
            "member__name",
            "value",
            "seconds",
        )
        return sorted(model.objects.filter(item__project=of).values_list(*shared, *fields))

    for model, fields in (
        (Judgment, ("queue", "note", "shown_label")),
        (Adjudication, ("reason",)),
    ):
        assert history(model, copy, *fields) == history(model, project, *fields) != []
    assert project_agreement(copy)["normative"] == project_agreement(project)["normative"]
    assert project_agreement(copy)["normative"].alpha == pytest.approx(4 / 9)
    assert rows_of(copy)[worked[0]]["provenance"]["normative"]["origin"] == "adjudicated"


def test_spans_that_the_machine_proposed_stay_marked_through_an_export(project, first):
    open_blind(project, 1, overlap=1)
    spans = [{"label": "content", "start": 0, "end": 11}]
    answer_next(first, "yes", "reported_speech", spans=spans, spans_proposed=True)
    copy = create_project("Copy")
    load(copy, written(project, "judgments"))
    assert Judgment.objects.get(item__project=copy).spans_proposed


def test_answers_under_a_guideline_that_was_set_aside_do_not_come_back(project, worked, admin):
    normative = project.types.get(key="normative")
    publish_guideline(admin, normative, "A stricter rule.", earlier_labels_hold=False)
    normative.refresh_from_db()
    queue_again(admin, normative, ["training"])
    result = load(create_project("Copy"), written(project, "judgments"))
    assert result.labels == 0 and "set aside" in result.warnings[0]


def test_alpha_of_a_second_pass_survives_an_export(project, worked, admin, first, second):
    normative = project.types.get(key="normative")
    publish_guideline(admin, normative, "A stricter rule.", earlier_labels_hold=False)
    queue_again(admin, normative, ["training"])
    label_all(first, "ynny")
    label_all(second, "ynnn")
    copy = create_project("Copy")
    assert load(copy, written(project, "judgments")).rejected == []
    assert project_agreement(copy)["normative"] == project_agreement(project)["normative"]
    assert project_agreement(copy)["normative"].items == 4


@pytest.mark.parametrize("format", ["jsonl", "csv", "judgments", "aif", "doccano", "label-studio"])
def test_pseudonyms_leave_no_name_and_no_note(project, worked, format):
    content = written(project, format, pseudonyms=True).decode()
    assert "annotator-2" in content
    assert "first" not in content and "second" not in content.replace("seconds", "")


def test_a_reader_who_also_annotates_gets_no_answer_to_an_item_open_to_them(project, worked):
    both = join(project, "both", Role.RESEARCHER, Role.ANNOTATOR)

    def told(viewer):
        rows = table_of(written(project, "judgments", viewer))
        own = (row for row in rows if (row["id"], row["type"]) == (worked[3], "normative"))
        return [(row["kind"], row["annotator"], row["value"]) for row in own]

    assert told(None) == [("judgment", "first", "no")]
    assert told(both) == [("withheld", "", "")]
    assert rows_of(project, viewer=both)[worked[3]]["provenance"]["normative"]["annotators"] == []


def test_no_text_becomes_a_formula(project):
    load(project, [{"id": "-1", "text": "=1+1", "speaker": "@al", "=x": "+2"}], "a.jsonl")
    for format in ("csv", "published"):
        [row] = table_of(written(project, format))
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in [*row, *row.values()])
    sheet = zipfile.ZipFile(io.BytesIO(written(project, "xlsx"))).read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet and b"<f>" not in sheet


def test_the_published_columns_come_out_as_they_went_in(project, shared_data):
    lines = (shared_data / "us2016/propositions.csv").read_bytes().splitlines()[:7]
    load(project, b"\n".join(lines))
    assert written(project, "published").splitlines() == lines


def test_a_hugging_face_folder_declares_every_field_and_has_no_empty_split(
    project, worked, tmp_path
):
    run("export", "Study", "--format", "huggingface", "--output", tmp_path / "out")
    header = yaml.safe_load((tmp_path / "out/README.md").read_text().split("---\n")[1])
    assert header["configs"][0]["data_files"] == [{"split": "train", "path": "data/train.parquet"}]
    row = json.loads((tmp_path / "out/data/train.jsonl").read_text().splitlines()[0])
    assert [feature["name"] for feature in header["dataset_info"]["features"]] == list(row)


def test_hugging_face_loads_text_that_looks_like_a_time_as_it_was_written(db, tmp_path):
    at = "2020-01-31T10:00:00+02:00"
    run("import", "New", saved(f"id,text,held\n2020-01-31,{at},{at}\n"))
    run("export", "New", "--format", "huggingface", "--output", tmp_path / "out")
    (row,) = parquet_rows((tmp_path / "out/data/train.parquet").read_bytes())
    assert (row["id"], row["text"], row["extra"]) == ("2020-01-31", at, {"held": at})


def test_the_commands_make_the_project_and_print_json(db, tmp_path):
    result = json.loads(run("import", "New", saved("id,text\n1,One\n2,\n"), "--json"))
    assert (result["added"], result["unchanged"], result["warnings"]) == (1, 0, [])
    assert result["rejected"] == [{"line": 3, "reason": "rows.csv: it has no text."}]
    assert json.loads(run("export", "New"))["text"] == "One"
    run("export", "New", "--output", tmp_path / "out.csv")
    assert table_of((tmp_path / "out.csv").read_bytes())[0]["text"] == "One"
    with pytest.raises(CommandError, match=r"missing\.csv cannot be read"):
        run("import", "New", "missing.csv")
