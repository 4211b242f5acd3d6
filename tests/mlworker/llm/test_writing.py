from itertools import count

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.jobs.runner import run_to_end
from annotation.study.deletion.actions import delete_project
from annotation.study.guidelines.actions.deleting import delete_type
from mlworker.actions.scoring import start_scoring
from mlworker.llm.actions.consent import agree, withdraw
from mlworker.llm.actions.writing import start_writing
from mlworker.llm.models import WrittenExample
from mlworker.queries.reports import type_reports
from mlworker.queries.stand_ins import written_examples
from tests.llm_stand_in import completion
from tests.mlworker import study
from tests.questions.cast import add_kinds


@pytest.fixture
def writer(stand_in, consent):
    numbers = count()

    def respond(request):
        verb = "should" if request.data["answer"] == "yes" else "like"
        texts = [f"they {verb} roads {next(numbers)}" for _ in range(5)]
        return completion({"examples": [{"text": each} for each in texts]})

    stand_in.respond = respond
    return stand_in


def write(project, number=20, key="normative"):
    return run_to_end(start_writing(project, number, [key]))


def test_examples_stay_apart_and_start_a_model(project, writer):
    study.add(project, study.texts(5))
    call_command("write_examples", project.name, "--count=20", "--question=normative")
    asked = sorted((it.data["answer"], it.data.get("looks_like", "")) for it in writer.requests)
    assert asked == [("no", ""), ("no", "yes"), ("yes", ""), ("yes", "no")]
    assert project.propositions.count() == 5
    run = study.train(project, written=True)
    assert (run.examples, run.model_written, type_reports(run)[0].auc) == (0, 20, None)
    run_to_end(start_scoring(run))
    assert "should" in run.predictions.latest("mean").item.proposition.text
    project.types.update(guideline_version=2, holds_from_version=2)
    assert not written_examples(project).exists()


def test_the_cap_stops_it_and_only_the_rest_is_asked_for_again(project, writer):
    agree(project, 10**6)
    write(project, 10)
    agree(project, 700)
    with pytest.raises(Refusal, match="cap"):
        write(project)
    agree(project, 10**6)
    assert (write(project)["written"], len(writer.requests)) == (10, 4)
    withdraw(project)
    with pytest.raises(Refusal, match="Nothing was sent"):
        write(project, 40)


def test_invalid_and_repeated_examples_are_left_out(project, writer):
    def quoting(text, quote):
        return {"text": text, "spans": [{"label": "content", "quote": quote}]}

    good = quoting("He said it rains", "it rains")
    bad = [quoting("HE said it  rains", "it rains"), quoting("She said so", "no"), {"text": 3}, "x"]
    writer.respond = lambda request: completion(
        {"examples": [good, *bad]} if request.data["answer"] == "yes" else "nonsense"
    )
    result = write(project, 10, "reported_speech")
    assert (result["written"], result["left_out"]) == (1, 9)
    assert WrittenExample.objects.get().quotes == [("content", "it rains")]


def test_they_are_shown_and_removed(project, writer, admin, client):
    (stance,) = add_kinds(project, "stance")
    write(project, 3, "stance")
    delete_type(admin, stance)
    write(project, 10)
    client.force_login(admin.user)
    assert "10 model-written" in client.get(reverse("llm-examples", args=[project.slug])).text
    pk = WrittenExample.objects.first().pk
    client.post(reverse("llm-remove-examples", args=[project.slug]), {"first": pk, "last": pk})
    assert WrittenExample.objects.count() == 9
    with pytest.raises(Refusal, match="has been deleted"):  # the job goes with it
        run_to_end(delete_project(project, project.name))
    assert not WrittenExample.objects.exists()
