import hashlib
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation.common.append_only import AppendOnlyError
from annotation.common.errors import Refusal
from annotation.jobs.runner import run_to_end
from annotation.projects.actions.projects import create_project
from annotation.publishing.actions import releases
from tests.corpus.files import load, rows_of

JUDGMENTS = "id,text,annotator,future\n1,A,al,yes\n1,A,bo,yes\n"
JUDGMENTS += "2,B,al,no\n2,B,bo,no\n3,C,al,no\n3,C,bo,yes\n"


def release(project, name="v1", **options):
    return project.releases.get(
        pk=run_to_end(releases.start_release(project, name, **options))["release"]
    )


def content_of(made):
    with releases.open_release(made) as file:
        return file.read()


def test_a_release_has_true_checksums_and_imports_again(project):
    load(project, JUDGMENTS)
    made = release(project)
    archive = zipfile.ZipFile(io.BytesIO(content_of(made)))
    listed = dict(
        line.split("  ")[::-1] for line in archive.read("SHA256SUMS").decode().splitlines()
    )
    assert set(listed) == {"README.md", "dataset.csv", "judgments.csv"} | {
        "data/train.jsonl",
        "data/train.parquet",
    }
    assert listed == {name: hashlib.sha256(archive.read(name)).hexdigest() for name in listed}
    assert b"annotator-1" in archive.read("judgments.csv")
    copy = create_project("Copy")
    assert load(copy, content_of(made), "v1.zip").unchanged == 0
    assert [row["labels"]["future"] for row in rows_of(copy).values()] == [True, False, None]


def test_later_work_never_alters_a_release(project):
    load(project, JUDGMENTS)
    made = release(project)
    before = content_of(made)
    load(project, "id,text,future\n4,D,yes\n")
    assert release(project, "v2").propositions == 4 and content_of(made) == before
    with pytest.raises(Refusal, match="already a release"):
        release(project, "V1")
    with pytest.raises(AppendOnlyError):
        made.save()


def test_a_file_that_was_altered_is_not_handed_out(project, settings):
    load(project, JUDGMENTS)
    made = release(project)
    (settings.ARGUMARK_HOME / made.path).write_bytes(b"other")
    with pytest.raises(Refusal, match="altered"):
        releases.open_release(made)


def test_the_card_claims_only_what_the_records_show(project):
    load(project, JUDGMENTS)
    project.members.filter(name="bo").update(is_simulated=True)
    card = release(project, notes="Licence: CC BY 4.0").card
    assert (
        "2 annotators, 1 of them simulated" in card
        and "0.44 for future possibility (n = 3)" in card
    )
    assert "10 of the 12 labels are unfinished" in card and "Licence: CC BY 4.0" in card
    assert "Does it say what will or may happen?" in card
    assert "classifier" not in card and "blind audit" not in card


@pytest.mark.parametrize("name", ["", "../v1", "v 1", "v" * 61])
def test_a_name_must_suit_a_file(project, name):
    with pytest.raises(Refusal, match="name is up to 60"):
        releases.start_release(project, name)


def test_work_that_arrives_while_a_release_is_written_is_in_none_of_its_files(
    project, transactional_db, monkeypatch
):
    load(project, JUDGMENTS)
    write_card = releases.write_card

    def import_elsewhere():
        load(project, "id,text,future\nlate,Late,yes\n")
        connection.close()

    def interrupted(study):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(import_elsewhere).result()
        return write_card(study)

    monkeypatch.setattr(releases, "write_card", interrupted)
    archive = zipfile.ZipFile(io.BytesIO(content_of(release(project))))
    assert "late" in rows_of(project)
    assert not any(b"Late" in archive.read(name) for name in ("dataset.csv", "data/train.jsonl"))
