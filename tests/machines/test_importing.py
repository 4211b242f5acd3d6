"""Importing a machine's answers."""

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.importing.actions.corpus_uploads import corpus_uploads
from annotation.jobs.runner import run_to_end
from annotation.labelling.machines.actions import Given, add_machine, store_answers
from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import current_answers, find_machine
from annotation.labelling.models import Judgment
from annotation.questions.answer import Answer
from annotation.study.guidelines.actions.deleting import delete_type
from tests.corpus.files import load, rows_of, saved, written
from tests.importing.answers import changes
from tests.importing.versions import LINES, corpus_of, table, take_back

PEOPLE = (
    "id,text,speaker,topic,annotator,normative\n"
    "1,We must act.,Al,roads,Ann,yes\n1,We must act.,Al,roads,Bob,yes\n"
    "2,It rained.,Bo,weather,Ann,no\n2,It rained.,Bo,weather,Bob,no\n"
)
MACHINE = (
    "id,text,normative,probability,reason,raw\n"
    "2,It rained.,yes,60%,Sounds like a duty.,YES!\n1,We must act.,no,0.25,,NO!\n"
)
SAID = {
    ("1", "normative"): ("no", 0.25, ""),
    ("2", "normative"): ("yes", 0.6, "Sounds like a duty."),
}


def said(project, name="gpt"):
    return {
        (it.proposition.external_id, it.type.key): (
            it.type.spec.name_of(it.value),
            it.probability,
            it.reason,
        )
        for it in current_answers(find_machine(project, name))
    }


@pytest.mark.parametrize("is_first", [True, False])
def test_its_answers_change_nothing_of_the_peoples(project, outsider, is_first):
    load(outsider.project, PEOPLE)
    files = [(PEOPLE, "people.csv", ""), (MACHINE, "gpt.csv", "gpt")]
    for content, name, machine in files[::-1] if is_first else files:
        load(project, content, name, machine=machine)
    assert said(project) == SAID
    assert sorted(corpus_of(project)) == sorted(corpus_of(outsider.project))
    assert is_first or written(project) == written(outsider.project)
    assert sorted(project.members.values_list("name", flat=True)) == ["Ann", "Bob"]
    assert Judgment.objects.filter(item__project=project).count() == 4


def test_sent_twice_corrected_and_taken_back(project):
    load(project, PEOPLE)
    first = load(project, MACHINE, "gpt.csv", machine="gpt")
    again = load(project, MACHINE, "gpt.csv", machine="GPT")
    assert (first.labels, again.labels, again.unchanged) == (2, 0, 2)
    corrected = MACHINE.replace("no,0.25", "yes,0.75")
    assert changes(project, corrected, machine="gpt") == [
        ("normative", "no", "yes"),
        ("normative probability", "0.25", "0.75"),
    ]
    third = load(project, corrected, "gpt.csv", machine="gpt")
    assert said(project) == SAID | {("1", "normative"): ("yes", 0.75, "")}
    for result in (third, first):
        take_back(project, result)
        assert said(project) == SAID
    take_back(project, again)
    assert not project.machines.exists()
    assert len(rows_of(project)) == 2


def test_a_copy_that_forgets_its_machine_does_not_become_labels(project):
    load(project, MACHINE, "gpt.csv", machine="gpt")
    with pytest.raises(Refusal, match="Name the machine again"):
        load(project, MACHINE, "gpt.csv")
    assert load(project, MACHINE, "checked.csv").labels == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.csv", "id,future\n1,yes\n9,no\n"),
        ("m.jsonl", [{"id": 1, "future": True}, {"id": 9, "future": False}]),
    ],
)
def test_ids_are_enough_for_stored_propositions(project, name, content):
    load(project, PEOPLE)
    result = load(project, content, name, machine="gpt")
    assert said(project) == {("1", "future"): ("yes", None, "")}
    assert "no proposition has the id “9”" in result.rejected[0].reason


def test_the_same_file_can_be_two_machines(project):
    for name in ("a", "b"):
        result = load(project, MACHINE, machine=name)
        assert result.labels == 2
        assert "imported before" not in str(result.warnings)
    assert said(project, "a") == said(project, "b") == SAID


def test_an_empty_name_does_not_make_its_answers_final_labels(project):
    with pytest.raises(CommandError, match="needs a name"):
        call_command("import", project.slug, saved(MACHINE), "--machine", "")
    assert not project.propositions.exists()


def test_a_labelled_file_has_the_digest_that_stored_imports_know_it_by(project):
    load(project, "text,normative\nWe must act.,yes\nIt rains.,no\n")
    stored = "595859d97c7fe76a6816c84f9acdaced906982644cb31f20008a4686db429424"
    assert project.imports.get().contents["digest"] == stored


def test_rows_without_ids_neither_move_nor_reword_the_corpus(project):
    load(project, table(*LINES))
    before = corpus_of(project)
    rows = [f"{line},yes" for line in LINES]
    rows[0], rows[1], rows[3] = rows[1], rows[0], rows[3].replace("winter", "wintre")
    result = load(project, table(*rows, header="speaker,text,future"), "m.csv", machine="gpt")
    assert (result.labels, result.counts["in_doubt"]) == (5, 1)
    assert corpus_of(project) == before


def test_scores_alone_spans_and_no_answer(project):
    result = load(
        project,
        "id,text,desire_p,future,reported_speech,source\n"
        "1,Al says so.,0.9,unsure,yes,Al\n2,Fine.,0.1,,no,\n3,Odd.,7,,no,\n",
        machine="gpt",
    )
    assert "“7” is not a probability" in result.rejected[0].reason
    found = said(project)
    assert [found[row, "desire"][:2] for row in "12"] == [("yes", 0.9), ("no", 0.1)]
    assert found["1", "future"][0] == ""
    assert ("2", "future") not in found
    [marked] = current_answers(find_machine(project, "gpt")).exclude(spans=None)
    assert [span[1:] for span in marked.answer.spans] == [(0, 2)]


def test_a_confidence_is_not_taken_silently_for_a_probability(project):
    result = load(project, "text,normative,probability\nIt rained.,no,0.98\n", machine="gpt")
    assert "not the machine's confidence" in result.warnings[0]


def test_a_corrected_copy_keeps_its_own_mapping_and_lends_it_to_nobody(project):
    content = "id,text,guess,score\n1,We must act.,yes,0.9\n2,It rained.,no,0.2\n"
    mapping = {"guess": "normative", "score": "normative:machine_probability"}
    load(project, content, machine="gpt", columns=mapping)
    load(project, content.replace("0.2", "0.3"), machine="gpt")
    assert said(project)["2", "normative"] == ("no", 0.3, "")
    assert load(project, content).labels == 0


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (PEOPLE, {}, "answers by “Ann” and “Bob”"),
        ("text,mood\nFine.,glad\n", {}, "no answer to any of the project's questions"),
        (MACHINE, {"machine": "local"}, "is an LLM that is run from here"),
        (MACHINE, {"machine": " "}, "needs a name"),
        (MACHINE, {"without_labels": True}, "cannot be left out"),
    ],
)
def test_refusals_change_nothing(project, content, options, cause):
    add_machine(project, "Local", Machine.Kind.LLM)
    with pytest.raises(Refusal, match=cause):
        load(project, content, **{"machine": "gpt"} | options)
    assert (project.machines.count(), project.imports.count()) == (1, 0)


def test_what_a_machine_has_answered_is_not_pulled_from_under_it(project, admin):
    result = load(project, "text\nWe must act.\n")
    question, machine = project.types.get(key="desire"), add_machine(project, "L", Machine.Kind.LLM)
    store_answers(machine, [Given(project.propositions.get().pk, question, Answer.of("no"))])
    with pytest.raises(Refusal, match="Remove that machine first"):
        take_back(project, result)
    with pytest.raises(Refusal, match="the machine “L” has answered it"):
        delete_type(admin, question)


def test_from_the_upload_page(project, admin, client_of):
    sent = {"files": ContentFile(MACHINE.encode(), "gpt.csv"), "machine": "gpt"}
    page = client_of(admin).post(reverse("imports", args=[project.slug]), sent, follow=True)
    assert "2 answers of the machine" in page.text
    assert not project.machines.exists()
    run_to_end(corpus_uploads.confirm(project.uploads.get(), admin))
    assert said(project) == SAID
