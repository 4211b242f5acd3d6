"""Routing by a simulated machine, and learning from its labels."""

import json

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.importing.actions.taking_back import start_taking_back
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.items import settle
from annotation.labelling.machines.actions import Given, add_machine, remove_machine, store_answers
from annotation.labelling.models import Adjudication, Judgment, Queue, State
from annotation.labelling.scores.queries import latest_run
from annotation.publishing.actions.releases import start_release
from annotation.questions.answer import Answer
from mlworker.actions.measuring import start_measuring
from mlworker.queries.examples import training_rows
from mlworker.queries.learning import learning_curve
from mlworker.queries.reports import KChoice, type_reports
from mlworker.queries.stand_ins import stand_in_rows
from tests.mlworker.study import add, heldout, route, texts, train, work
from tests.questions.cast import add_kinds


@pytest.fixture
def machine(project, first):
    project.audit_share = 0
    project.save()
    return add_machine(project, "simulated", "imported")


def says(machine, propositions, key="normative", value=None, p=None):
    question = machine.project.types.get(key=key)
    value = value or (lambda text: "yes" if "should" in text else "no")
    given = (Given(it.pk, question, Answer.of(value(it.text)), p) for it in propositions)
    store_answers(machine, given)


def measured(machine):
    machine.project.refresh_from_db()
    return machine.project.runs.get(pk=run_to_end(start_measuring(machine))["run"])


def queues(project, propositions, key="normative"):
    items = heldout(project, key).filter(proposition__in=propositions)
    return set(items.values_list("queue", "probability"))


def test_bare_answers_route_and_what_has_none_is_only_annotated(project, machine, first):
    says(machine, add(project, texts(110), "training", labelled=True))
    rest = list(add(project, texts(15, seed=1), "heldout").order_by("id"))
    says(machine, rest[:5])
    says(machine, rest[5:10], value=lambda text: "unsure")
    run = measured(machine)
    report = type_reports(run)[0]
    assert (report.positives, report.f1, report.coverage) == (22, 1, 0.8)
    assert (latest_run(project), learning_curve(project)) == (None, None)

    says(machine, rest[10:])  # too late for this run
    route(project, run)
    assert queues(project, rest[:1]) == {("annotate", 1)}
    assert queues(project, rest[1:5]) == {("review", 0)}
    assert queues(project, rest[5:]) == {("annotate", None)}
    route(project, measured(machine))
    assert queues(project, rest[11:]) == {("review", 0)}

    done = work(first, Queue.ANNOTATE, says=lambda item: False, key="normative")
    disputed = done.filter(state=State.DISPUTED).values_list("proposition", flat=True)
    assert set(disputed) == {rest[0].pk, rest[10].pk}
    # It chose these items' queues, so their labels do not test it.
    assert type_reports(measured(machine))[0].items == 110


def test_it_leaves_other_questions_to_the_trained_run(project, machine):
    says(machine, add(project, texts(110), "training", labelled=True))
    add(project, texts(5, seed=1), "heldout")
    trained, run = train(project), measured(machine)
    route(project, trained)
    route(project, run)
    runs = dict(heldout(project).values_list("type__key", "run"))
    assert (runs["normative"], runs["desire"]) == (run.pk, trained.pk)


def test_a_machine_that_misses_too_much_gets_no_k(project, machine):
    dev = list(add(project, texts(110), "training", labelled=True).order_by("id"))
    says(machine, dev[:20], value=lambda text: "no")
    says(machine, dev[20:])
    assert type_reports(measured(machine))[0].k == 0


def test_a_bare_no_beside_probabilities_is_not_covered(project, machine):
    says(machine, add(project, texts(110), "training", labelled=True), p=0.01)
    rest = list(add(project, texts(3, seed=1), "heldout").order_by("id"))
    says(machine, rest[:2], p=0.01)
    says(machine, rest[2:])
    route(project, measured(machine))
    found = [queues(project, [each]) for each in rest]
    assert found == [{("annotate", 0.5)}, {("review", 0.01)}, {("annotate", 0.49)}]


def test_neither_eval_nor_an_advised_decision_tests_it(project, machine, first, admin):
    says(machine, add(project, texts(30), "training", labelled=True))
    says(machine, add(project, texts(10, seed=2), "eval", labelled=True))
    items = project.items.filter(type__key="normative", split="training", label=False)
    item = items.first()
    Adjudication.objects.create(
        item=item,
        member=admin,
        value="yes",
        guideline_version=1,
        last_judgment_id=Judgment.objects.latest("id").pk,
    )
    settle(items)
    item.refresh_from_db()
    report = type_reports(measured(machine))[0]
    assert (item.label, report.items, report.positives) == (True, 30, 6)
    assert not project.items.exclude(probability=None).exists()


def test_a_choice_is_checked_only_where_the_machine_answered(project, machine, first):
    (stance,) = add_kinds(project, "stance")
    dev = add(project, texts(110), "training")
    value = lambda text: "o1" if "should" in text else "o2"  # noqa: E731
    for each in dev:
        item = project.items.create(proposition=each, type=stance, split="training", rank=each.pk)
        item.judgments.create(value=value(each.text), queue="imported", guideline_version=1)
    settle(project.items.all())
    rest = list(add(project, texts(2, seed=1), "heldout").order_by("id"))
    says(machine, [*dev, rest[0]], "stance", value)
    route(project, measured(machine))
    opinions = heldout(project, "stance").order_by("proposition")
    assert list(opinions.values_list("machine_option", "confidence")) == [("o1", 1), ("", None)]


def test_it_cannot_go_while_it_routes(project, machine, admin, client):
    with pytest.raises(Refusal, match="too few items"):
        measured(machine)
    says(machine, add(project, texts(110), "training", labelled=True))
    says(machine, add(project, texts(5, seed=1), "heldout"))
    run = measured(machine)
    route(project, run)
    with pytest.raises(Refusal, match="routes heldout"):
        remove_machine(machine)
    run_to_end(start_release(project, "v1", "Notes", by=admin))
    route(project, None)
    remove_machine(machine)
    with pytest.raises(Refusal, match="pruned"):
        route(project, run)
    client.force_login(admin.user)
    assert client.get(reverse("machine-run", args=[project.slug, run.pk])).status_code == 200


def test_taking_back_its_import_ends_its_runs(project, first, tmp_path, capsys):
    dev = add(project, texts(110), "training", labelled=True)
    add(project, texts(5, seed=1), "heldout")
    rows = [f"{it.external_id},{it.text},{int('should' in it.text)}" for it in dev]
    (tmp_path / "m.csv").write_text("\n".join(["id,text,normative", *rows]))
    call_command("import", project.name, str(tmp_path / "m.csv"), "--machine", "m")
    capsys.readouterr()
    call_command("measure_machine", project.name, "m", "--json")
    run = project.runs.get(pk=json.loads(capsys.readouterr().out)["run"])
    route(project, run)
    with pytest.raises(Refusal, match="routes heldout"):
        start_taking_back(project.imports.latest("id"))
    route(project, None)
    run_to_end(start_taking_back(project.imports.latest("id")))
    run.refresh_from_db()
    assert run.pruned_at and not project.machines.exists()


def test_stand_ins_alone_give_a_model_but_no_figure_and_no_k(project, machine, admin, client):
    says(machine, add(project, texts(60), "heldout"))
    with pytest.raises(Refusal, match="Too few"):
        train(project)
    run = train(project, machine="simulated")
    report = type_reports(run)[0]
    assert (run.examples, run.machine_labelled, report.is_learnt) == (0, 60, True)
    assert (report.items, report.auc, report.f1, report.k) == (0, None, None, 0)
    with pytest.raises(Refusal, match="too little"):
        route(project, run, [KChoice("normative", 0.1)])
    route(project, run)
    likely = run.predictions.filter(mean__gte=0.5)
    assert {"should" in it.item.proposition.text for it in likely} == {True}
    assert queues(project, project.propositions.all()) == {("annotate", None)}
    client.force_login(admin.user)
    for name, more in (("machine", []), ("machine-run", [run.pk])):
        page = client.get(reverse(name, args=[project.slug, *more])).text
        assert "60 stand-ins" in page and "too few for any figure" in page


def test_a_person_wins_and_eval_stays_out(project, machine):
    own, on_eval, new = texts(30), texts(3, seed=1), texts(4, seed=2)
    add(project, own, "training", labelled=True)
    add(project, on_eval, "eval")
    add(project, [own[0].upper(), on_eval[0].upper(), *new], "heldout")
    says(machine, project.propositions.all(), value=lambda text: "yes")
    rows = stand_in_rows(project, {"machine": machine.pk}, training_rows(project))
    assert sorted(row.text for row in rows) == sorted(new)
    run = train(project, machine="simulated", score=False)
    report = type_reports(run)[0]
    assert (run.examples, run.stand_ins, report.items, report.positives) == (30, 4, 30, 6)
