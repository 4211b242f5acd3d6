import json
import subprocess
import sys
import zipfile

import psycopg
import pytest

from tests.faults.tripwires import Tripwire
from tests.live_study import LiveStudy, write_corpus
from tests.migrated import migrated_site
from tests.stored.make import LOAD_SAMPLE
from tests.stored.test_stored_data import HERE, VERSIONS, assert_same_export

MORE = """
from annotation.publishing.actions.releases import start_release

project = Project.objects.get()
run_to_end(start_release(project, "v1", "Notes: \\\\N \\t 😀", False, project.members.first()))
"""
BACKUP_MIDWAY = """
from pathlib import Path
from annotation.importing.actions.imports import import_files
from annotation.importing.actions.steps import arriving
from annotation.projects.actions.projects import create_project
from argumark.backups.backup import write_backup

write = arriving.write_unseen
arriving.write_unseen = lambda *a, **k: (write(*a, **k), write_backup(Path("backup.zip")))
import_files(create_project("Study"), ["large.csv"])
"""
# Read through the models, not through the backup's own code.
DIGESTS = """
import hashlib, json
from django.apps import apps
from django.core.serializers.json import DjangoJSONEncoder

def plain(value):
    return bytes(value).hex() if isinstance(value, (bytes, memoryview)) else repr(value)

for model in apps.get_models():
    if model._meta.app_label in ("annotation", "skill"):
        rows = list(model._base_manager.order_by("pk").values_list())
        text = json.dumps(rows, default=plain, sort_keys=True)
        print(model._meta.label, len(rows), hashlib.sha256(text.encode()).hexdigest())
"""


def files_of(site):
    kept = [*site.home.glob("*/**/*"), site.home / "secret-key"]
    return {path.relative_to(site.home): path.read_bytes() for path in kept if path.is_file()}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = migrated_site(tmp_path_factory.mktemp("original"))
    site.python(LOAD_SAMPLE + MORE)
    site.run("backup", "backup.zip")
    return site


@pytest.mark.parametrize("stored", VERSIONS)
@pytest.mark.first_start
def test_a_released_backup_restores_into_postgresql(team, stored):
    team.run("restore", HERE / stored / "backup.zip")
    assert_same_export(team, stored)


def test_a_backup_during_a_large_import_has_none_of_it_on_postgresql(embedded, team):
    write_corpus(embedded.folder / "large.csv", 2000, labelled=2000)
    embedded.python(BACKUP_MIDWAY)
    team.run("restore", embedded.folder / "backup.zip")
    counts = "print([it.stored.count() for it in (Proposition, Item, Judgment)])"
    assert json.loads(embedded.python(counts)) == [2000, 8000, 8000]
    assert json.loads(team.python(counts)) == [0, 0, 0]


@pytest.mark.first_start
def test_everything_survives_the_way_to_postgresql_and_back(original, team, embedded):
    rows, files = original.python(DIGESTS), files_of(original)
    assert {path.parts[0] for path in files} >= {"models", "releases", "secret-key"}
    exported = original.run("export", "sample").stdout

    team.run("restore", original.folder / "backup.zip")
    assert (team.python(DIGESTS), files_of(team)) == (rows, files)
    assert team.run("export", "sample").stdout == exported

    team.run("backup", "backup.zip")
    embedded.run("restore", team.folder / "backup.zip")
    assert (embedded.python(DIGESTS), files_of(embedded)) == (rows, files)

    # New rows get ids after the restored ones.
    (team.folder / "new.csv").write_text("id,text,normative\nnew,We must act.,yes\n")
    assert json.loads(team.run("import", "sample", "new.csv", "--json").stdout)["added"] == 1


def test_neither_command_overwrites_anything(original):
    assert "exists already" in original.run("backup", "backup.zip", check=False).stderr
    assert "no folder" in original.run("backup", "not-mounted/", check=False).stderr
    assert "never overwrites" in original.run("restore", "backup.zip", check=False).stderr


@pytest.mark.first_start
def test_a_damaged_backup_restores_nothing(original, embedded):
    whole = original.folder / "backup.zip"
    (embedded.folder / "cut.zip").write_bytes(whole.read_bytes()[:-200])
    with (
        zipfile.ZipFile(whole) as source,
        zipfile.ZipFile(embedded.folder / "short.zip", "w") as copy,
    ):
        for name in source.namelist():
            content = source.read(name)
            is_last_line_lost = name == "tables/annotation.Judgment.jsonl"
            copy.writestr(name, content[: content.rindex(b"\n[")] if is_last_line_lost else content)
    for name in ("cut.zip", "short.zip"):
        refused = embedded.run("restore", name, check=False)
        assert (refused.returncode, "Nothing was restored" in refused.stderr) == (1, True)
    assert not (embedded.home / "models").exists()
    embedded.run("restore", whole)


def test_an_import_that_finishes_during_a_backup_can_be_done_after_the_restore(embedded, tmp_path):
    embedded.start("web")
    job = LiveStudy(embedded).start_import(write_corpus(embedded.folder / "three.csv", 3))
    do_it = f"from annotation.jobs.runner import *; print(run_to_end(Job(pk={job['id']}))['added'])"
    reading = Tripwire(embedded, 'SELECT .* FROM "skill_', "pause")
    backup = embedded.spawn("backup", "backup.zip")
    reading.wait()
    assert embedded.python(do_it) == "3"
    assert not any((embedded.home / "uploads").iterdir())
    reading.release()
    assert backup.wait() == 0

    restored = migrated_site(tmp_path / "restored")
    restored.run("restore", embedded.folder / "backup.zip")
    assert restored.python(do_it) == "3"


def test_the_next_command_removes_what_a_killed_backup_or_restore_left(original, embedded):
    def parts():
        return list(embedded.folder.parent.rglob(".*"))

    Tripwire(embedded, 'INSERT INTO "annotation_judgment" \\("id"[^;]*VALUES', "die")
    assert embedded.run("restore", original.folder / "backup.zip", check=False).returncode == -9
    assert parts()
    embedded.run("restore", original.folder / "backup.zip")
    assert not parts()

    Tripwire(embedded, 'SELECT .* FROM "skill_', "die")
    assert embedded.run("backup", "..", check=False).returncode == -9
    assert any(path.name.endswith(".zip.unfinished") for path in parts())
    embedded.run("status")
    assert not parts()


# As the first release left it: its schema and its rows, and no migration since.
OLD_SITE = """
import django, sys, zipfile
django.setup()
from argumark.backups import restore
with zipfile.ZipFile(sys.argv[1]) as archive:
    restore._restore(archive, restore._read_manifest(archive))
"""


@pytest.mark.first_start
def test_postgresql_is_backed_up_as_it_was_before_an_upgrade(team, embedded):
    def migrations():
        with psycopg.connect(team.environment["DATABASE_URL"]) as database:
            return database.execute("SELECT count(*) FROM django_migrations").fetchone()[0]

    def contents(path):
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return json.loads(files.pop("manifest.json"))["migrations"], files

    released = HERE / VERSIONS[0] / "backup.zip"
    subprocess.run([sys.executable, "-c", OLD_SITE, released], env=team.environment, check=True)
    before = migrations()
    team.run("backup", "by-hand.zip")

    (team.home / "backups").touch()  # no folder can be made there
    assert "Nothing was upgraded" in team.run("status", check=False).stderr
    assert migrations() == before
    (team.home / "backups").unlink()

    assert "The database as it was" in team.run("status").stderr
    assert migrations() > before
    (kept,) = (team.home / "backups").iterdir()
    assert contents(kept) == contents(team.folder / "by-hand.zip")
    assert contents(kept)[0] == contents(released)[0]
    embedded.run("restore", kept)
    assert_same_export(embedded, VERSIONS[0])
