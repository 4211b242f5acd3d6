"""Data that an earlier version wrote must open, and mean the same."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from filelock import FileLock

from tests.live_site import LiveSite
from tests.stored.make import printed, visitors

HERE = Path(__file__).parent
VERSIONS = sorted(path.parent.name for path in HERE.glob("*/home.zip"))


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_same_export(site, stored):
    expected = records(gzip.decompress((HERE / stored / "export.jsonl.gz").read_bytes()).decode())
    assert len(expected) > 100
    exported = records(site.run("export", "sample").stdout)
    if stored == "0.1.0":
        # Provenance has since learnt to say whose spans an agreed yes has.
        named = [row["provenance"]["reported_speech"].pop("spans_by", None) for row in exported]
        assert any(named)
        # So has each span, to name its question.
        assert {it.pop("type") for row in exported for it in row["spans"]} == {"reported_speech"}
    else:
        kept = json.loads(gzip.decompress((HERE / stored / "printed.json.gz").read_bytes()))
        assert {command: printed(site, command) for command in kept} == kept
        visitors(site, f"check(**{json.loads((HERE / stored / 'addresses.json').read_text())})")
    assert exported == expected


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def site(tmp_path):
    return LiveSite(tmp_path)


@pytest.fixture
def database(site):
    shutil.unpack_archive(HERE / version("argumark") / "home.zip", site.home)
    return site.home / "argumark.sqlite3"


@pytest.mark.parametrize("stored", VERSIONS)
def test_a_stored_data_folder_gives_the_same_export_and_its_model_still_scores(site, stored):
    shutil.unpack_archive(HERE / stored / "home.zip", site.home)
    assert_same_export(site, stored)
    (site.folder / "new.csv").write_text("id,text\n1,We should build more homes.\n")
    (scored,) = records(site.run("predict", "sample", "new.csv").stdout)
    assert scored["probabilities"]["normative"] > scored["probabilities"]["desire"]


@pytest.mark.parametrize("stored", VERSIONS)
def test_a_stored_backup_restores_to_the_same_export(site, stored):
    site.run("set-llm", "--address", f"{site.url}/v1", "--model", "never-asked")  # and migrates
    site.run("restore", HERE / stored / "backup.zip")
    assert_same_export(site, stored)


def test_an_upgrade_first_keeps_a_copy_of_the_database(site, database):
    query(database, "DROP TABLE django_session")
    query(database, "DELETE FROM django_migrations WHERE app = 'sessions'")
    with FileLock(site.home / "serve.lock"):  # as the earlier version holds it while it serves
        assert "Stop it, so that" in site.run("serve", check=False).stderr
    assert "The database as it was" in site.run("migrate").stderr
    assert site.run("status").stderr == ""
    (copy,) = (site.home / "backups").iterdir()
    migrated = "SELECT count(*) FROM django_migrations WHERE app = 'sessions'"
    assert (query(copy, migrated), query(database, migrated)) == ([(0,)], [(1,)])
    labels = "SELECT * FROM annotation_judgment ORDER BY id"
    assert len(query(copy, labels)) == len(query(database, labels)) > 100


def test_a_database_from_a_newer_version_is_left_alone(site, database):
    query(database, "INSERT INTO django_migrations VALUES (999, 'annotation', '9999_next', '2099')")
    refused = site.run("export", "sample", check=False)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "another version of Argumark" in refused.stderr


def test_debates_that_an_earlier_version_was_yet_to_import_are_imported(site):
    shutil.unpack_archive(HERE / "0.1.0" / "home.zip", site.home)
    database = site.home / "argumark.sqlite3"
    token, folder = "0" * 32, site.home / "uploads" / "debates"
    [(job, project)] = query(database, "SELECT id, project_id FROM annotation_job LIMIT 1")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{project}-{token}").write_text("Date,Aff,Neg,Win\n1/2/2024,Ada,Ben,Aff\n")
    arguments = {"files": [[token, "week.csv"]], "date_order": "day-first", "replace": False}
    query(
        database,
        f"""UPDATE annotation_job SET kind = 'import-debates', status = 'queued',
        arguments = '{json.dumps(arguments)}' WHERE id = {job}""",
    )
    site.run("status")
    site.python(f"from annotation.jobs.runner import run_job; run_job({job})")
    imported = """SELECT date FROM skill_debate JOIN skill_debateimport i ON i.id = debate_import_id
        WHERE file_name = 'week.csv'"""
    assert query(database, imported) == [("2024-02-01",)]
    assert not any((site.home / "uploads").iterdir())
