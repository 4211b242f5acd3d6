"""One plan of an import, on the page, by the command and in the API."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from annotation.common.errors import Refusal
from annotation.projects.models import Project
from skill.debates.actions.debates import DebateDetails, correct_debate, delete_debate
from skill.formats.files import DebateFile, digest_of
from skill.importing.models import DebateImport, ImportedFile
from tests.api.client import CheckedClient
from tests.sending import hidden_fields
from tests.skill.leagues import RESULTS, command, load, played, source, url, work_off

FINAL = "aff,neg,winner\nAda,Ben,Aff\n"
VERSION = (
    RESULTS.replace("winner", "winner,room").replace("Ada,Ben,Ada", "Ada,Ben,Ben,R1")
    + "5,,,Cy,Dee,Nobody\n6,,,Cy,Dee,Cy\n"
)
COUNTS = {"new": 1, "same": 3, "changed": 1, "in_doubt": 0, "rejected": 1}


def file(text, name="results.csv"):
    return SimpleUploadedFile(name, text.encode())


def test_a_dry_run_accounts_for_every_row_and_column_and_the_import_does_just_that(project):
    load(project)
    arguments = "import_debates", "study", source(VERSION).path, "--json"
    plan = json.loads(command(*arguments, "--dry-run"))
    assert (plan["counts"], [part["name"] for part in plan["unread"]]) == (COUNTS, ["room"])
    assert [row["line"] for row in plan["rows"]] == [2, 3, 4, 5, 6, 7]
    assert plan["rows"][0]["changes"] == [{"field": "winner", "old": "Ada", "new": "Ben"}]
    assert (project.debates.count(), DebateImport.objects.count()) == (4, 1)
    done = json.loads(command(*arguments))
    assert (done["counts"], done["added"], done["updated"]) == (COUNTS, 1, 1)


def test_the_command_takes_the_tables_options_and_a_dry_run_makes_no_project(db):
    path = source("Aff;Neg;Win\nold;old;old\nPro|Con|Win\nAda|Ben|Pro\n").path
    said = command("import_debates", "New", path, "--header-row=3", "--separator=|", "--dry-run")
    assert ("Rows: 1 (1 new" in said, Project.objects.count()) == (True, 0)


def test_in_doubt_the_command_names_both_flags_and_the_api_imports_nothing(project, admin):
    load(project, FINAL, "spring.csv")
    with pytest.raises(CommandError, match=r"--as-new, or --as-version-of \d+ \(spring.csv\)"):
        command("import_debates", "study", source(FINAL, "autumn.csv").path, "--replace")
    api = CheckedClient(admin)
    job = api.upload("debates/import/", file(FINAL, "autumn.csv"))
    with pytest.raises(Refusal, match="`as_new`"):
        work_off(project)
    assert (api.get(f"jobs/{job['id']}/")["status"], project.debates.count()) == ("failed", 1)


def test_the_page_asks_where_it_is_in_doubt(project, client):
    load(project, FINAL, "spring.csv")
    address = client.post(url("skill-import"), {"files": file(FINAL, "autumn.csv")}).url
    page = client.get(address)
    assert "What is this upload?" in page.text and 'name="confirm"' not in page.text
    client.post(address, hidden_fields(page, "Discard") | {"relation": "new", "confirm": ""})
    work_off(project)
    assert project.debates.count() == 2


def test_a_preview_that_the_site_has_overtaken_is_not_applied(project, client):
    load(project)
    address = client.post(url("skill-import"), {"files": file(VERSION)}).url
    form = hidden_fields(client.get(address), "Discard")
    correct_debate(project.debates.get(external_id="1"), DebateDetails("Ada", "Ben", "tie"))
    page = client.post(address, form | {"confirm": ""})
    assert "Nothing was done" in page.text and "differ in the winner" in page.text
    client.post(address, hidden_fields(page, "Discard") | {"add_doubtful": "on", "confirm": ""})
    work_off(project)
    assert {"Ada=Ben", "Ada<Ben"} <= set(played(project))
    assert load(project, VERSION).unchanged == 5


def test_a_script_previews_confirms_and_takes_back(project, admin):
    load(project)
    before, api = played(project), CheckedClient(admin)
    upload = api.upload("debates/uploads/", file(VERSION))
    path = f"debates/uploads/{upload['id']}/"
    assert upload["preview"]["counts"] == COUNTS
    assert api.get(f"{path}rows/", fate="changed")["results"][0]["about"] == "Ada v Ben"
    job = api.post(f"{path}confirm/", seen=api.patch(path, replace=True)["seen"])
    work_off(project)
    assert api.get(f"jobs/{job['id']}/")["result"]["counts"] == COUNTS
    latest = api.get("debates/imports/")["results"][0]
    done = api.post(f"debates/imports/{latest['id']}/take-back/", seen=latest["seen"])
    assert (done, played(project)) == ({"deleted": 1, "restored": 1, "kept": 0}, before)


def test_debates_of_an_earlier_release_are_an_earlier_version(project):
    sheet = FINAL + "Cy,Dee,Aff\nAda,Cy,Neg\nBen,Dee,Aff\n"
    load(project, sheet)
    first, second, *_ = project.debates.order_by("id")
    correct_debate(first, DebateDetails("Ada", "Bea", "Bea"))
    for read in DebateFile(source(sheet)):
        project.debates.filter(external_id=read.record.id).update(digest=digest_of(read.record))
    ImportedFile.objects.all().delete()
    import_module("skill.migrations.0004_files_of_earlier_imports").rebuild_files(apps, None)
    delete_debate(second)
    result = load(project, sheet.replace("Cy,Neg", "Cy,Aff") + "Dee,Ada,Aff\n")
    assert (result.added, result.updated, result.unchanged) == (1, 1, 3)
    assert played(project) == ["Ada<Bea", "Ada>Cy", "Ben>Dee", "Dee>Ada"]
