import csv
import io
import json
import zipfile
from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from annotation.analyses.actions import add_to_group, leave_out
from annotation.corpus.formats.records import LinkTo, Record
from annotation.importing.actions.imports import add_records, import_files
from annotation.labelling.actions.judgments import record_judgment
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from tests.steps import answer_next, label_of, open_blind


def run(*arguments):
    output = io.StringIO()
    call_command("analyse", "Study", *arguments, stdout=output)
    return output.getvalue()


def analyse(*arguments):
    return json.loads(run("--json", *arguments))


def tallies(analysis, key):
    return {
        name: (row[key]["yes"], row[key]["labelled"]) for name, row in analysis["shares"].items()
    }


def test_speakers_are_counted_over_their_labelled_propositions(corpus):
    found = analyse()["speakers"]
    assert tallies(found, "normative") == {"Ann": (2, 4), "Bo": (0, 2), "=<b>Cy</b>": (1, 1)}
    assert [row["normative"]["z"] for row in found["shares"].values()] == [0, -1, 1]


def test_reported_speech_whose_source_is_the_speaker_is_not_counted(corpus):
    found = analyse()
    assert tallies(found["speakers"], "reported_speech")["Ann"] == (1, 4)
    assert found["claims_by_premises"]["counts"]["normative"] == {
        **{"normative": 1, "desire": 1, "future": 0, "reported_speech": 0, "other": 1}
    }


def test_a_pair_needs_a_label_at_both_ends_and_can_be_made_to_need_all(corpus):
    partly = (label_of("desire", "yes"),), (LinkTo("support", "a1"), LinkTo("attack", "a2"))
    assert analyse()["claims_by_premises"]["pairs"] == 4
    add_records(corpus, [Record("d", "Partly labelled", "Di", "", {}, *partly)], "More")
    assert analyse()["claims_by_premises"]["pairs"] == 5
    assert analyse("--finished-only")["claims_by_premises"]["pairs"] == 4
    assert tallies(analyse()["speakers"], "desire")["Di"] == (1, 1)


def test_with_no_groups_the_first_column_with_a_few_values_is_compared(corpus):
    assert tallies(analyse()["groups"], "desire") == {
        **{"tv": (0, 3), "web one": (1, 2), "web two": (0, 2)}
    }


def test_a_proposition_counts_in_its_first_group_and_never_if_it_is_left_out(corpus):
    add_to_group(corpus, "Ann's", "speaker", ["Ann"])
    add_to_group(corpus, "Web", "2016", ["web one", "web two"])
    assert tallies(analyse()["groups"], "normative") == {"Ann's": (2, 4), "Web": (1, 3)}
    leave_out(add_to_group(corpus, "Hosts", "speaker", ["=<b>Cy</b>"]), True)
    assert tallies(analyse()["groups"], "normative") == {"Ann's": (2, 4), "Web": (0, 2)}
    assert list(analyse()["speakers"]["shares"]) == ["Ann", "Bo"]


def test_a_label_counts_only_once_it_is_final(project, first, second):
    open_blind(project, 1)
    project.propositions.update(speaker="Ann")
    answer_next(first, "yes")
    assert analyse()["speakers"]["shares"] == {}
    answer_next(second, "yes")
    assert tallies(analyse()["speakers"], "normative") == {"Ann": (1, 1)}


def test_later_decisions_and_imports_are_counted_at_once(corpus, adjudicator):
    def decide(value, *spans):
        item = corpus.items.get(proposition__external_id="a4", type__key="reported_speech")
        adjudicate(adjudicator, item.pk, Submission.of(value, spans))
        return tallies(analyse()["speakers"], "reported_speech")["Ann"]

    analyse()
    assert decide("yes", {"label": "source", "start": 8, "end": 11}) == (0, 4)
    assert decide("withdrawn") == (1, 4)
    assert decide("no") == (0, 4)
    add_records(corpus, [Record("unlabelled", "Nobody has labelled this", group="Late")], "More")
    assert "Late" in analyse("--by", "group", "--value", "Late")["groups"]["shares"]


def test_an_undone_answer_takes_its_label_out_again(project, first):
    open_blind(project, 1, overlap=1)
    project.propositions.update(speaker="Ann")
    item = answer_next(first, "yes")
    assert tallies(analyse()["speakers"], "normative") == {"Ann": (1, 1)}
    record_judgment(first, item.assignments.get().pk, Submission.of("withdrawn"))
    assert analyse()["speakers"]["shares"] == {}


def test_an_empty_project_has_empty_analyses(project):
    found = analyse()["claims_by_premises"]
    assert (found["pairs"], found["z"]["other"]["other"]) == (0, None)
    assert "Nothing to compare" in run()


@pytest.mark.parametrize("option", ["--speaker", "--group", "--by"])
def test_an_unknown_name_is_refused_by_name(corpus, option):
    with pytest.raises(CommandError, match="“Zed”"):
        run(option, "Zed")


def pairs_read_directly(folder):
    with (folder / "propositions.csv").open(encoding="utf-8") as file:
        main = {row["propid"]: main_type(row) for row in csv.DictReader(file)}
    pairs = set()
    with zipfile.ZipFile(folder / "argument-maps.zip") as maps:
        for name in (name for name in maps.namelist() if name.endswith(".json")):
            graph = json.loads(maps.read(name))
            edges = [(edge["fromID"], edge["toID"]) for edge in graph["edges"]]
            for node in (node["nodeID"] for node in graph["nodes"] if node["type"] == "RA"):
                premises = [start for start, end in edges if end == node and start in main]
                claims = [end for start, end in edges if start == node and end in main]
                pairs |= {(claim, premise) for claim in claims for premise in premises}
    return Counter((main[claim], main[premise]) for claim, premise in pairs)


def main_type(row):
    if row["source"].strip().lower() == row["speaker"].lower():
        row["is_source"] = "no"
    keys = {"normative": "normative", "desire": "desire", "source": "reported_speech"}
    columns = {**keys, "future": "future"}.items()
    return next((key for column, key in columns if row[f"is_{column}"] == "yes"), "other")


def test_the_published_corpus_gives_the_pairs_that_its_files_hold(project, shared_data):
    folder = shared_data / "us2016"
    import_files(project, [folder / "propositions.csv", folder / "argument-maps.zip"])
    found = analyse()["claims_by_premises"]
    counts = {(claim, key): n for claim, row in found["counts"].items() for key, n in row.items()}
    assert found["pairs"] == 2370
    assert Counter(counts) == pairs_read_directly(folder)
    assert found["correlation_with_paper"] > 0.9
    assert "2,370 support pairs" in run()
