"""Whatever is exported imports again as it was."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from annotation.corpus.formats.records import LinkTo, Record
from annotation.importing.actions.imports import add_records
from annotation.projects.actions.projects import create_project
from annotation.publishing.writers.catalogue import FORMATS
from annotation.questions.defaults import REPORT
from annotation.questions.spans import Span
from annotation.study.guidelines.actions.types import add_type
from tests.corpus.files import load, rows_of, written
from tests.steps import label_of

READ_BACK = [key for key in FORMATS if key not in ("published", "label-studio-config", "machines")]
KEPT = ("text", "speaker", "group", "labels", "spans", "credibility", "extra", "links_to_claims")
AWKWARD = [
    *("=1+1", "'=1", "'", "@a", "-1", "\t", "\r", "\r\n", "\n", '"', ",", ";", " ", "NA", "007"),
    *("😀", "e\u0301", "👩\u200d👩\u200d👧", "\u2028", "\x85", "\ufeff", "\x1f", "\x0b", "\uffff"),
    *("_x000D_", "_x005F_", "<r>", "</r>", "&amp;", "\\n", " … ", "#N/A", "text", "שלום"),
]
letters = st.characters(exclude_characters="\0", exclude_categories=["Cs"])
texts = st.lists(st.sampled_from(AWKWARD) | st.text(letters, max_size=4), min_size=1, max_size=6)
texts = texts.map("".join).filter(str.strip)


@st.composite
def labels_for(draw, text):
    answers = st.sampled_from(["yes", "no", "unsure"])
    labels = [label_of("normative", draw(answers))]
    labels += [label_of("future", draw(answers))] if draw(st.booleans()) else []
    ends = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    names = draw(st.sampled_from([(), ("source",), ("source", "content")]))
    spans = tuple(Span(name, *draw(ends)) for name in names)
    credibility = draw(st.sampled_from(["", *REPORT.choice_names]))
    return (*labels, label_of("reported_speech", "yes", spans=spans, choice=credibility))


@st.composite
def corpora(draw):
    return [
        Record(
            *(
                f"{n:03}",
                text,
                draw(st.sampled_from(["", "=Al", "Bo: Jr"])),
                draw(st.sampled_from(["", "g"])),
            ),
            {"topic": draw(texts)} if n % 2 else {},
            draw(labels_for(text)),
            (LinkTo("support", "000"),) if n else (),
        )
        for n, text in enumerate(draw(st.lists(texts, min_size=2, max_size=6)))
    ]


def every_awkward_text():
    marked = (label_of("reported_speech", "yes", spans=(Span("content", 0, 1),)),)
    samples = [f"{each}x{each}" for each in AWKWARD] + ["<r>x</r>", "_x005F_x000D_", "#N/A", "-"]
    return [Record(str(n), text, labels=marked) for n, text in enumerate(samples)]


def kept(project):
    return {key: [row.get(name) for name in KEPT] for key, row in rows_of(project).items()}


def copy_through(project, format, copy, **selection):
    result = load(copy, written(project, format, **selection), "copy" + FORMATS[format].ending)
    assert result.rejected == []
    return copy


@pytest.mark.parametrize("format", READ_BACK)
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@example(records=every_awkward_text())
@given(records=corpora())
def test_any_text_survives_with_its_spans(db, format, records):
    with transaction.atomic():
        project = create_project("Original")
        add_records(project, records, "made up")
        assert [row["text"] for row in rows_of(project).values()] == [r.text for r in records]
        copy = copy_through(project, format, create_project("Copy"), offsets="utf-16")
        assert kept(copy) == kept(project)
        transaction.set_rollback(True)


@pytest.mark.parametrize("format", READ_BACK)
def test_a_second_type_with_spans_and_columns_with_our_names_survive(
    project, admin, outsider, format
):
    for member in (admin, outsider):
        add_type(member, "Quoted", "Is it quoted?", spec=REPORT)
    labels = (
        label_of("reported_speech", "yes", spans=(Span("source", 0, 2),), choice="low"),
        label_of("quoted", "yes", spans=(Span("content", 8, 10),), choice="high"),
    )
    extra = {"source": "a", "split": "b", "annotator": "c", "is_future": "d"}
    add_records(project, [Record("1", "He said so", extra=extra, labels=labels)], "made up")
    original, copy = (
        rows_of(each)["1"] for each in (project, copy_through(project, format, outsider.project))
    )
    assert sorted(copy.pop("extra").values()) == sorted(original.pop("extra").values())
    assert copy == original


@pytest.mark.parametrize("format", [*READ_BACK, "published"])
def test_an_export_adds_no_label_to_its_own_project(project, format):
    load(project, "id,text,annotator,future\n1,A,al,yes\n1,A,bo,yes\n2,B,al,no\n2,B,bo,yes\n")
    result = load(project, written(project, format), "own" + FORMATS[format].ending)
    assert (result.added, result.labels, result.updated, result.rejected) == (0, 0, 0, [])
