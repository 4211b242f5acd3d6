import csv
import io
import json
import zipfile

import pytest
import yaml

from annotation.jobs.runner import run_to_end
from annotation.projects.actions.projects import create_project
from annotation.publishing.actions.releases import open_release, start_release
from tests.corpus.files import load, rows_of, written
from tests.publishing.test_kinds import AWKWARD, add
from tests.publishing.test_round_trips import copy_through

ANSWERS = """id,text,annotator,future,lean
1,One,al,yes,-1
1,One,bo,yes,+1
1,One,cy,no,+1
1,One,di,unsure,+1
2,Two,al,no,
3,Three,al,,
"""


@pytest.fixture
def crowd(project):
    add(project, {"lean": AWKWARD["lean"]})
    load(project, ANSWERS)
    return project


def test_a_disputed_item_has_shares_of_the_answers_that_name_an_option(crowd):
    rows = rows_of(crowd, vote_shares=True)
    future, lean = (rows["1"]["provenance"][key] for key in ("future", "lean"))
    assert rows["1"]["labels"]["future"] is None
    assert (future["voters"], future["vote_shares"]) == (3, {"yes": 0.666667, "no": 0.333333})
    assert (lean["voters"], lean["vote_shares"]) == (4, {"-1": 0.25, "0": 0, "+1": 0.75})
    assert "vote_shares" not in rows["2"]["provenance"]["lean"]
    assert "vote_shares" not in rows_of(crowd)["1"]["provenance"]["future"]


def test_a_table_has_a_column_for_each_option(crowd):
    text = written(crowd, "csv", vote_shares=True).decode("utf-8-sig")
    first, second, *_ = csv.DictReader(io.StringIO(text))
    columns = ["lean_voters", "lean_share_of_-1", "lean_share_of_0", "lean_share_of_+1"]
    assert [first[name] for name in columns] == ["4", "0.25", "0.0", "0.75"]
    assert [second[name] for name in columns] == [""] * 4


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "convokit", "doccano", "label-studio"])
def test_shares_are_not_imported_as_labels_or_columns(crowd, format):
    with_shares = copy_through(crowd, format, create_project("With"), vote_shares=True)
    assert rows_of(with_shares) == rows_of(copy_through(crowd, format, create_project("Without")))


def test_a_crowds_release_has_them_and_declares_them(crowd):
    run_to_end(start_release(crowd, "v1"))
    with zipfile.ZipFile(open_release(crowd.releases.get())) as release:
        names = {name.rpartition("/")[2]: name for name in release.namelist()}
        row = json.loads(release.read(names["train.jsonl"]).splitlines()[0])
        header = yaml.safe_load(release.read(names["README.md"]).split(b"---\n")[1])
    features = {each["name"]: each for each in header["dataset_info"]["features"]}
    declared = {each["name"]: each["struct"] for each in features["provenance"]["struct"]}
    shares = next(each for each in declared["lean"] if each["name"] == "vote_shares")
    assert [each["name"] for each in shares["struct"]] == ["-1", "0", "+1"]
    assert list(row["provenance"]["lean"]["vote_shares"]) == ["-1", "0", "+1"]
