"""Whose answers are compared, and what pages, exports and releases then say."""

import csv
import io
import json
import zipfile

import pytest
from django.urls import reverse

from annotation.accounts.actions.tokens import create_token
from annotation.common.errors import Refusal
from annotation.common.seen import fingerprint
from annotation.jobs.runner import run_to_end
from annotation.labelling.machines import actions
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import find_machine
from annotation.labelling.scores.models import Prediction
from annotation.projects.models import Role
from annotation.publishing.actions.releases import open_release, start_release
from annotation.quality.machines.api import results_of
from annotation.quality.machines.queries import compare_all
from annotation.questions.answer import Answer
from tests.corpus.files import load, written
from tests.machines.test_importing import said
from tests.steps import join

TRUTH = ["yes" if n % 10 == 0 else "no" for n in range(40)]


def people(project, names=("Ann", "Bob", "Cyd"), queue=lambda name: ""):
    rows = [f"{n},Text {n},{it},{TRUTH[n]},{queue(it)}\n" for n in range(40) for it in names]
    load(project, "id,text,annotator,normative,queue\n" + "".join(rows), "people.csv")


def machine(project, answers=TRUTH, name="gpt"):
    rows = [f"{n},Text {n},{it},=So says Ann.\n" for n, it in enumerate(answers)]
    load(project, "id,text,normative,reason\n" + "".join(rows), f"{name}.csv", machine=name)
    return find_machine(project, name)


def result(compared, epsilon=0.1):
    return results_of(compared, epsilon)["normative"]


def test_a_machine_that_agrees_passes_and_one_that_does_not_fails(project):
    people(project)
    good, bad = result(machine(project)), result(machine(project, ["yes"] * 40, "bad"))
    assert (good.winning_rate, good.advantage_probability, good.cautions) == (1, 1, [])
    assert (bad.winning_rate, bad.advantage_probability) == (0, pytest.approx(0.1))
    assert (bad.final_labels.precision, bad.final_labels.recall) == (0.1, 1)
    assert (bad.raw_with_people, bad.raw_among_people) == (pytest.approx(0.1), 1)


def test_a_pass_that_always_saying_no_would_get_is_flagged(project):
    people(project)
    found = result(machine(project, ["no"] * 40), epsilon=0.3)
    assert found.passes
    assert "Always answering “no” would pass too" in found.cautions[0]


def test_answers_given_with_a_label_on_screen_do_not_count(project):
    people(project, queue=lambda name: "review" if name == "Cyd" else "")
    found = result(machine(project))
    assert found.people == 2
    assert "advise three or more" in found.cautions[0]


def test_no_answer_is_not_a_no(project):
    people(project)
    found = result(machine(project, ["unsure"] * 11 + TRUTH[11:]))
    assert (found.items, found.blind_items, found.raw_with_people) == (29, 40, 1)
    assert (found.winning_rate, found.passes) == (None, None)
    assert found.verdict == "not tested: nobody has 30 of its items"


def test_answers_under_a_guideline_that_was_set_aside_do_not_count(project):
    people(project)
    compared = machine(project)
    project.types.update(guideline_version=2, holds_from_version=2)
    assert results_of(compared, 0.1) == {}
    found = result(machine(project))
    assert (found.items, found.final_labels.items) == (0, 0)


def test_the_trained_model_is_compared_on_eval_only(project):
    people(project)
    items = project.items.order_by("proposition")
    project.items.filter(pk__in=list(items.values_list("pk", flat=True)[:32])).update(split="eval")
    now = project.created_at
    run = project.runs.create(model="linear", seed=0, finished_at=now, scored_at=now)
    run.results.create(type=items[0].type, is_learnt=True, items=1, positives=1)
    Prediction.objects.bulk_create(Prediction(run=run, item=it, mean=0.2, max=0.9) for it in items)
    [(_, source, found)] = compare_all(project)
    assert (source, found.test.items, found.blind_items, found.finals.matches) == (run, 32, 32, 28)


def test_the_page_and_the_api(project, admin, client_of):
    browser, address = client_of(admin), reverse("machines", args=[project.slug])
    assert "nothing to compare yet" in browser.get(address).text
    people(project)
    compared = machine(project, name="<b>gpt")
    page = browser.get(address, {"epsilon": "0.2"}).text
    assert "at epsilon 0.2" in page
    assert ">Passes<" in page
    assert "<b>gpt" not in page
    api = f"/api/v1/projects/{project.slug}/machines/{compared.pk}/comparison/"
    token = {"Authorization": f"Bearer {create_token(admin.user, 'Test')}"}
    assert browser.get(api, headers=token).json()["types"]["normative"]["winning_rate"] == 1
    for epsilon in ("nan", "1", "-1", "much"):
        assert 400 <= browser.get(api, {"epsilon": epsilon}, headers=token).status_code < 500
    browser.post(reverse("machines-hide", args=[project.slug, compared.pk]))
    assert ">Passes<" not in browser.get(address).text


def test_removing_takes_only_the_answers_that_were_seen(project):
    compared = machine(project, TRUTH[:5])
    seen = fingerprint(actions.removal_state(compared))
    machine(project)
    with pytest.raises(Refusal, match="number of its answers"):
        actions.remove_machine(compared, seen=seen)
    actions.remove_machine(compared)
    assert not MachineAnswer.objects.exists()
    assert project.propositions.count() == 40
    assert len(said(project, machine(project).name)) == 40


def test_the_export_is_apart_and_comes_back_only_as_a_machines(project, outsider):
    machine(project, ["unsure", *TRUTH[1:]])
    machine(project, ["yes"] * 40, "other")
    load(project, "id,reported_speech,source,reported_speech_p\n3,yes,Text,0.8\n", machine="gpt")
    exported = written(project, "machines")
    assert b"So says" not in written(project) + written(project, "judgments")
    with pytest.raises(Refusal, match="must not pass for people's labels"):
        load(outsider.project, exported)
    load(outsider.project, exported, machine="gpt")
    assert written(outsider.project, "machines").splitlines()[1:] == [
        line for line in exported.splitlines() if line.startswith(b"gpt,")
    ]
    assert said(outsider.project)["3", "reported_speech"] == ("yes", 0.8, "")


def test_someone_who_may_yet_answer_an_item_is_not_told_the_machines_answer(project, researcher):
    people(project)
    machine(project, [*TRUTH, "yes"])
    both = join(project, "both", Role.RESEARCHER, Role.ANNOTATOR)
    assert b"Text 40" in written(project, "machines", researcher)
    assert b"Text 39" in written(project, "machines", both)
    assert b"Text 40" not in written(project, "machines", both)


def test_a_release_reports_machines_and_holds_no_address_key_or_name(project):
    people(project)
    machine(project)
    actions.set_hidden(machine(project, name="flop"), True)
    settings = {"max_tokens": 9, "api_key": "sk-1", "base_url": "http://llm.test"}
    record = {
        "model": "/home/ann/m.gguf",
        "prompt": "Ask Ann.",
        "settings": settings,
        "key": "sk-1",
    }
    local = actions.add_machine(project, "local", Machine.Kind.LLM, record)
    question, first = project.types.get(key="normative"), project.propositions.earliest("id")
    actions.store_answers(local, [actions.Given(first.pk, question, Answer.of("no"))])
    run_to_end(start_release(project, "v1"))
    release = project.releases.get()
    with open_release(release) as file, zipfile.ZipFile(file) as packed:
        texts = [name for name in packed.namelist() if not name.endswith(".parquet")]
        files = {name.rpartition("/")[2]: packed.read(name).decode() for name in texts}
    for private in ("sk-1", "llm.test", "/home/ann", "Ann.", "flop"):
        assert private not in "".join(files.values())
    assert json.loads(files["machines.json"])[1]["settings"] == {"max_tokens": 9}
    assert len(list(csv.DictReader(io.StringIO(files["machines.csv"])))) == 41
    assert "given by 3 annotators" in release.card
    assert "| gpt | Normative | 40 | 3 | 1.00 | 1.00 | 1.00 | 1.00 |" in release.card
    assert "local on Normative was not tested" in release.card
    assert "1 other machine" in release.card
