"""Every export imports into a project that has none of its questions."""

import pytest

from annotation.common.errors import Refusal
from annotation.corpus.formats.records import LinkTo, Record
from annotation.importing.actions.imports import add_records
from annotation.projects.queries import find_project
from annotation.publishing.writers.catalogue import FORMATS
from annotation.questions.defaults import REPORT
from annotation.questions.spans import Span
from annotation.study.guidelines.actions.types import add_type, retire_type
from tests.corpus.files import load, rows_of, written
from tests.publishing.test_moving_a_study import edited
from tests.steps import label_of

SAID = "😀 Lee said rents rose."
EVERYTHING = ("text", "speaker", "group", "extra", "labels", "spans", "credibility")
EVERYTHING += ("quoted_credibility", "links_to_claims")


@pytest.fixture
def study(project, admin):
    add_type(admin, "Tongue in cheek", "Is it ironic?", key="irony")
    add_type(admin, "Kind", "Is it kind?")
    add_type(admin, "Quoted", "Is it quoted?", spec=REPORT)
    marked = {"spans": (Span("source", 2, 5), Span("content", 11, 21)), "choice": "low"}
    finished = (
        *(label_of(key, "no") for key in ("normative", "desire", "kind")),
        *(label_of(key, "yes") for key in ("future", "irony")),
        label_of("reported_speech", "yes", **marked),
        label_of("quoted", "yes", spans=(Span("content", 17, 21),), choice="high"),
    )
    extra = {"topic": "rents 🏠", "applause": "yes", "turn": "007"}
    extra |= {"label": "rude", "Comments": "c", "annotation_id": "1", "lead_time": "2"}
    links = (LinkTo("support", "01"),)
    records = [
        Record("01", SAID, "Ada", "g", extra, finished),
        Record("02", "No.", "Bo", "g", {"applause": "no"}, (label_of("irony", "no"),), links),
        Record("03", "No.", "Bo", "g"),
    ]
    add_records(project, records, "made up")
    return project


def held(project, names=EVERYTHING, **selection):
    rows = rows_of(project, **selection).items()
    return {key: {name: row.get(name) or None for name in names} for key, row in rows}


def types_of(project):
    return {each.key: each.has_spans for each in project.types.all()}


def copied(study, format, copy, **selection):
    result = load(copy, written(study, format, **selection), "copy" + FORMATS[format].ending)
    assert result.rejected == []
    return copy


@pytest.mark.parametrize("selection", [{}, {"only_finished": True}], ids=["whole", "filtered"])
@pytest.mark.parametrize("format", [key for key in FORMATS if key != "machines"])
def test_every_export_arrives_as_far_as_its_format_holds_it(study, outsider, format, selection):
    if format == "label-studio-config":
        with pytest.raises(Refusal, match="Label Studio interface, which holds no propositions"):
            copied(study, format, outsider.project)
        return
    copy = copied(study, format, outsider.project, **selection)
    if format == "published":
        assert held(copy, ["text", "speaker"]) == held(study, ["text", "speaker"], **selection)
        row, original = rows_of(copy)["01"], rows_of(study)["01"]
        assert row["labels"].items() < original["labels"].items()
        assert row["spans"] == original["spans"][:2]
        return
    assert types_of(copy) == types_of(study)
    assert held(copy) == held(study, **selection)
    if not selection:
        load("Created", written(study, format), "copy" + FORMATS[format].ending)
        assert held(find_project("Created")) == held(study)


@pytest.mark.parametrize("format", ["jsonl", "csv", "judgments", "doccano", "label-studio"])
def test_spans_stay_with_their_question_when_reported_speech_was_retired(study, outsider, format):
    retire_type(study.types.get(key="reported_speech"))
    copy = copied(study, format, outsider.project)
    row = rows_of(copy)["01"]
    assert [span["text"] for span in row["spans"]] == ["rose"]
    assert (row["labels"]["quoted"], row["labels"].get("reported_speech")) == (True, None)
    assert types_of(copy) == types_of(study)


def test_raw_judgments_with_no_study_in_them_bring_their_questions(study, outsider):
    def older(rows):
        return [
            {k: v for k, v in row.items() if not k.startswith(("item_", "study"))} for row in rows
        ]

    assert load(outsider.project, edited(written(study, "judgments"), older)).rejected == []
    assert types_of(outsider.project) == types_of(study)
    row, original = rows_of(outsider.project)["01"], rows_of(study)["01"]
    assert (row["labels"], row["spans"]) == (original["labels"], original["spans"])


def test_raw_judgments_bring_a_questions_wording_to_a_project_with_its_own_corpus(study, outsider):
    load(outsider.project, "id,text\n0,Its own\n")
    added = copied(study, "judgments", outsider.project).types.get(key="irony")
    assert (added.name, added.question) == ("Tongue in cheek", "Is it ironic?")
    assert rows_of(outsider.project)["01"]["spans"] == rows_of(study)["01"]["spans"]
