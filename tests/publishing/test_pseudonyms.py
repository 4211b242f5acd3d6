"""A pseudonymous file identifies nobody."""

import io
import json
import re
import zipfile

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.accounts.models import User
from annotation.common.errors import Refusal
from annotation.importing.actions.imports import import_files
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Role
from annotation.publishing.actions import releases
from annotation.publishing.writers.catalogue import FORMATS
from annotation.study.guidelines.actions.guidelines import add_example
from tests.api.client import CheckedClient
from tests.corpus.files import load, nodeset, rows_of, saved, written, zipped
from tests.publishing.parquet import parquet_rows
from tests.steps import answer_next, join, open_blind

NAMES = re.compile(r"annika|bobbie|carmen|dmitri|elsbeth|farouk|gwen|example\.org", re.IGNORECASE)


def text_of(content):
    """Every name, comment and content in a file, and in any zip within it."""
    if content.startswith(b"PAR1"):
        return str(parquet_rows(content))
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content.decode()
    archive = zipfile.ZipFile(io.BytesIO(content))
    parts = (f"{it.filename} {it.comment} {text_of(archive.read(it))}" for it in archive.infolist())
    return "\n".join([archive.comment.decode(), *parts])


def released(project):
    with releases.open_release(project.releases.last()) as file:
        return text_of(file.read())


@pytest.fixture
def named(project):
    """A study with a person's name in every place where one can stand."""
    carmen, dmitri = join(project, "carmen", *Role), join(project, "dmitri.k", *Role)
    User.objects.filter(pk=carmen.user_id).update(email="c@example.org")
    open_blind(project, 1, overlap=1)
    item = answer_next(carmen, "unsure", note="Dmitri knows")
    adjudicate(dmitri, item.pk, Submission.of("yes", reason="Carmen is wrong"))
    add_example(dmitri, item.pk, True, "Carmen (c@example.org) and Dmitri disagreed")
    table = "id,text,annotator,future,contact,topic\n1,It will,{0},yes,{0}@example.org,tramways\n"
    import_files(project, [saved(table.format(it), f"{it}.csv") for it in ("annika", "bobbie")])
    load(project, zipped({"elsbeth.jsonl": {"text": "We must", "label": ["normative"]}}), "e.zip")
    load(project, json.dumps(nodeset({"n": "A node"})), "farouk.json")
    load(project, "Some prose.", "farouk.txt")
    for model in ("/home/gwen/gwen-bert", "models/gwen/bert", "carmen/bert"):
        run = project.runs.create(model=model, seed=0, finished_at=timezone.now())
        routing = item.type.routings.create(run=run, k=0.1, ensemble="mean")
    project.items.filter(state="open").update(run=run, routing=routing)
    return carmen


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_holds_a_name_or_the_time_of_an_answer(project, named, format):
    text = text_of(written(project, format, pseudonyms=True))
    assert NAMES.findall(text) == [] and "tramways" not in text
    assert not re.search(r"T\d\d:\d\d:\d\d\.", text)


def test_a_plain_export_keeps_names_columns_and_times(project, named):
    text = text_of(written(project, "judgments"))
    for kept in ("annika@example.org", "Dmitri knows", f"{timezone.now().date()}T", "gwen-bert"):
        assert kept in text
    assert "/home/" not in text and "models/" not in text
    assert "annika.csv" in text_of(written(project, "huggingface"))


def test_a_release_with_the_defaults_names_nobody(project, named):
    run_to_end(releases.start_release(project, "v1", by=named))
    text = released(project)
    assert NAMES.findall(text) == [] and "contact" not in text
    assert "annotator-1" in text and "(name) ((name)) and (name) disagreed" in text


def by_page(member, client_of):
    form = {"name": "v1", "pseudonyms": "on", "columns": ["topic"]}
    client_of(member).post("/p/study/export/releases/", form)
    run_to_end(member.project.jobs.get())


def by_api(member, client_of):
    CheckedClient(member).post("releases/", name="v1", columns=["topic"])
    run_to_end(member.project.jobs.get())


def by_command(member, client_of):
    call_command("release", "Study", "v1", "--keep-column", "topic", stdout=io.StringIO())


@pytest.mark.parametrize("make", [by_page, by_api, by_command])
def test_a_release_keeps_only_the_columns_that_are_ticked(project, named, client_of, make):
    make(named, client_of)
    assert "tramways" in released(project) and NAMES.findall(released(project)) == []


def test_a_column_that_is_not_there_is_refused(project, named):
    with pytest.raises(Refusal, match=r"no imported column “topics”\. It has: topic, contact"):
        releases.start_release(project, "v1", columns=["topics"])


@pytest.mark.parametrize("format", ["jsonl", "csv", "judgments", "huggingface"])
def test_an_annotators_own_column_is_kept_under_their_pseudonym(project, format):
    rows = ["id,text,annotator,future,quality,fee (USD)", "1,It will,annika,yes,4,9"]
    load(project, "\n".join([*rows, "1,It will,bobbie (PhD),,2,9"]))
    columns = ["quality (annika)", "quality (bobbie (PhD))", "fee (USD)"]
    text = text_of(written(project, format, pseudonyms=True, columns=columns))
    assert NAMES.findall(text) == []
    assert all(it in text for it in ("quality (annotator-1)", "quality (rater-", "fee (USD)"))


def test_numbers_follow_no_order_of_names_and_stay_when_someone_joins(db):
    def numbers(project):
        rows = rows_of(project, pseudonyms=True).values()
        return [int(row["provenance"]["future"]["annotators"][0].split("-")[1]) for row in rows]

    project = create_project("Crowd")
    load(project, [{"text": f"{n}", "annotator": f"p{n:02}", "future": "no"} for n in range(20)])
    drawn = numbers(project)
    assert sorted(drawn) == list(range(1, 21)) != drawn
    load(project, "text,annotator,future\nLate,aaron,no\n")
    assert numbers(project) == [*drawn, 21]


def test_columns_are_ticked_on_the_pages(project, named, page_of):
    page = page_of(named, viewport={"width": 390, "height": 800})
    page.goto("/p/study/export/")
    assert not page.get_by_label("topic").is_visible()
    page.get_by_label("Use pseudonyms").check()
    page.get_by_label("topic").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON Lines").click()
    text = download.value.path().read_text()
    assert "tramways" in text and NAMES.findall(text) == []

    page.goto("/p/study/export/releases/")
    assert not page.get_by_label("contact (annika)").is_checked()
    page.get_by_label("Name", exact=True).fill("v1")
    page.get_by_label("topic").check()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    with page.expect_navigation():
        page.get_by_role("button", name="Make the release").click()
    assert project.jobs.get().arguments["columns"] == ["topic"]
