from collections import Counter

import pytest
from django.core.management import call_command
from django.urls import reverse

from annotation.common.errors import Refusal
from annotation.common.files.sources import Source
from annotation.common.seen import Stale
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.models import Split
from annotation.importing.actions.steps.setting_up import corpus_files
from annotation.jobs.runner import run_to_end
from annotation.labelling.actions.items import (
    SETTLED_FIELDS,
    ensure_items,
    queue_sampled,
    settle,
    unqueue_sampled,
)
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.audits import actions
from annotation.labelling.audits.queries import audit_standings
from annotation.labelling.models import Item, Judgment, Origin, Queue, State
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.models import Routing
from annotation.projects.models import Project
from annotation.publishing.actions.exports import export
from annotation.publishing.queries.dataset import dataset_of
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.catalogue import FORMATS
from annotation.study.guidelines.actions.guidelines import publish_guideline
from annotation.study.guidelines.actions.types import restore_type, retire_type
from annotation.study.overview.queries import stages_of
from annotation.study.propositions.queries.search import PropositionFilter, find_propositions
from annotation.study.settings.actions import change_settings
from mlworker.actions.finishing import choose_finish
from mlworker.actions.moving import Mover
from mlworker.actions.taking_back import take_back_hand_out
from mlworker.effort import HOUR, Pace
from mlworker.llm.queries.plans import Scope, _of_items
from mlworker.queries import finishing, paces
from mlworker.queries.examples import training_rows
from mlworker.queries.finishing import finish_outlooks
from mlworker.queries.ways import ways_to_finish
from mlworker.replay.loading import _truths_in
from tests.api.client import CheckedClient
from tests.mlworker.study import add, heldout, texts, truth, work

KEY = "normative"


@pytest.fixture
def routed(project, first):
    """60 positives to annotate, and 240 covered items."""
    project.types.exclude(key=KEY).update(is_retired=True)
    change_settings(project, recall_target=0.9)
    ensure_items(project, add(project, texts(300), Split.HELDOUT))
    run = project.runs.create(model="linear", seed=0)
    question = project.types.get(key=KEY)
    routing = Routing.objects.create(type=question, run=run, k=0.1, ensemble="mean")
    items = heldout(project)
    items.update(queue=Queue.REVIEW, probability=0.001, wanted=1, run=run, routing=routing)
    items.filter(proposition__text__contains="should").update(queue=Queue.ANNOTATE, probability=0.9)
    settle(items)
    return items


@pytest.fixture
def accepted(project, routed, first):
    choose_finish(project, KEY, "audit")
    work_through(first)
    return routed


def work_through(member, says=truth):
    while [it for queue in (Queue.ANNOTATE, Queue.REVIEW) for it in work(member, queue, says=says)]:
        pass


def standing(project):
    [found] = audit_standings(project)
    return found


def assert_as_derived(items):
    stored = list(items.order_by("id").values_list(*SETTLED_FIELDS))
    settle(items)
    assert list(items.order_by("id").values_list(*SETTLED_FIELDS)) == stored


def test_the_default_is_given_only_once_the_limit_meets_the_target(project, routed, first):
    [outlook] = finish_outlooks(project)
    assert (outlook.finish, outlook.offer.hours < outlook.review_hours) == ("review", True)
    choose_finish(project, KEY, "audit", seen=outlook.seen)
    with pytest.raises(Stale):
        choose_finish(project, KEY, "review", seen=outlook.seen)
    choose_finish(project, KEY, "audit")
    assert standing(project).held_back > 120
    assert not routed.filter(origin=Origin.MACHINE).exists()
    assert [each.waiting for each in heldout_by_type(project).values()] == [0]
    assert_as_derived(routed)
    with pytest.raises(Refusal, match="audit"):
        take_back_hand_out(project)

    work_through(first)
    found = standing(project)
    assert (found.found, found.is_met, found.held_back) == (60, True, 0)
    assert 0 < found.limit <= 6
    by_machine = routed.filter(origin=Origin.MACHINE, state=State.FINAL, option="no")
    assert by_machine.count() == found.machine_labels == 240 - found.audited > 100
    assert len(training_rows(project)) == 300 - found.machine_labels
    assert [each.waiting for each in heldout_by_type(project).values()] == [0]
    assert_as_derived(routed)


def test_a_blind_sample_goes_to_the_annotate_queue(project, routed, first):
    change_settings(project, recall_target=0.7)
    choose_finish(project, KEY, "audit", is_blind=True)
    assert not work(first, Queue.REVIEW)
    work_through(first)
    assert standing(project).machine_labels
    assert not Judgment.objects.filter(shown_label__isnull=False).exists()


def test_an_audit_that_finds_too_much_ends_in_review(project, routed, first, adjudicator):
    def says(item):
        return truth(item) or "want" in item.proposition.text

    choose_finish(project, KEY, "audit")
    while routed.exclude(state=State.FINAL).exists():
        work_through(first, says)
        assert not routed.filter(origin=Origin.MACHINE).exists()
        for item in routed.filter(state=State.DISPUTED):
            adjudicate(adjudicator, item.pk, Submission.of("yes"))
    assert routed.filter(label=True).count() == 120
    assert finish_outlooks(project)[0].ended == actions.TOO_COSTLY


def test_only_the_stretch_before_a_dispute_counts(project, routed, first):
    choose_finish(project, KEY, "audit")
    third = routed.exclude(audit_place=None).order_by("audit_place")[2]
    work_through(first, lambda item: truth(item) or item.pk == third.pk)
    assert (standing(project).audited, standing(project).machine_labels) == (2, 0)


def test_an_overruled_label_takes_the_default_answers_back(project, accepted, adjudicator):
    with pytest.raises(Refusal, match="Nobody has answered"):
        adjudicate(adjudicator, accepted.filter(origin=Origin.MACHINE)[0].pk, Submission.of("yes"))
    for item in accepted.filter(label=False)[:3]:
        adjudicate(adjudicator, item.pk, Submission.of("yes"))
    assert not accepted.filter(origin=Origin.MACHINE).exists()
    assert accepted.filter(state=State.OPEN).exists()
    assert_as_derived(accepted)


def test_a_higher_target_makes_the_audit_grow(project, accepted, first):
    before = standing(project)
    change_settings(project, recall_target=0.95)
    assert standing(project).machine_labels == 0
    work_through(first)
    assert standing(project).recall >= 0.95 > before.recall
    assert 0 < standing(project).machine_labels < before.machine_labels


def test_labels_from_a_file_win_and_can_refute_the_limit(project, accepted):
    def label(count):
        ids = list(accepted.filter(origin=Origin.MACHINE).values_list("id", flat=True)[:count])
        Judgment.objects.bulk_create(
            Judgment(item_id=pk, value="yes", queue=Queue.IMPORTED, guideline_version=1)
            for pk in ids
        )
        settle(Item.objects.filter(pk__in=ids))

    label(1)
    assert (accepted.filter(origin=Origin.IMPORTED).count(), standing(project).is_met) == (1, True)
    label(10)
    assert standing(project).limit is None
    actions.wake_audits(project)
    assert Counter(accepted.values_list("origin", flat=True))[Origin.MACHINE] == 0
    assert_as_derived(accepted)


def test_a_guideline_that_sets_labels_aside_ends_the_audit(project, accepted, admin):
    publish_guideline(admin, project.types.get(key=KEY), "New.", earlier_labels_hold=False)
    assert (audit_standings(project), accepted.filter(origin=Origin.MACHINE).count()) == ([], 0)


def test_a_new_routing_leaves_audited_items_alone(project, routed):
    choose_finish(project, KEY, "audit")
    before = standing(project)
    job = project.jobs.create(kind="route", lane="data")
    unaided = Routing.objects.create(type=project.types.get(key=KEY), k=0, ensemble="mean", job=job)
    Mover(job).move(0, project.propositions.latest("id").pk)
    assert project.items.filter(routing=unaided).exists()
    assert standing(project) == before


def test_a_large_project_is_sent_to_review_in_chunks(project, accepted, monkeypatch):
    count = standing(project).machine_labels
    for name, value in {"MOST_WITHOUT_A_JOB": 10, "CHUNK": 50}.items():
        monkeypatch.setattr(actions, name, value)
    job = choose_finish(project, KEY, "review")
    assert choose_finish(project, KEY, "review") == job
    run_to_end(job)
    assert accepted.filter(state=State.OPEN, queue=Queue.REVIEW, unassigned=1).count() == count
    assert (audit_standings(project), accepted.exclude(audit_place=None).count()) == ([], 0)
    assert_as_derived(accepted)


def exported(project, format, **selection):
    return b"".join(export(project, format, Selection(**selection)).chunks)


def card(project):
    return dataset_of(project).card()


def test_exports_tell_the_machines_labels_apart(project, accepted, tmp_path):
    count, stated = standing(project).machine_labels, f"at most {standing(project).limit} more"
    assert f"{count} covered items took the default" in card(project)
    assert stated in card(project)
    assert "unchecked" not in card(project)
    assert exported(project, "jsonl").count(b'"machine"') == count
    assert exported(project, "jsonl", without_machine=True).count(b"\n") == 300 - count
    assert exported(project, "judgments").count(b"machine label") == count
    for format in ("jsonl", "csv", "published", "doccano", "label-studio", "aif", "convokit"):
        path = tmp_path / f"{format}{FORMATS[format].ending}"
        path.write_bytes(exported(project, format))
        records = corpus_files(None, [Source.of(path)], ImportOptions())
        assert sum(len(each.labels) for each in records) == 300 - count, format

    Project.objects.update(recall_target=0.99)
    assert stated not in card(project)


def test_a_moved_study_keeps_its_audit(project, accepted, tmp_path):
    for name, selection in {"whole": {}, "part": {"origins": ["single", "machine"]}}.items():
        (path := tmp_path / f"{name}.csv").write_bytes(exported(project, "judgments", **selection))
        call_command("import", name, str(path))
    whole, part = (Project.objects.get(name=name) for name in ("whole", "part"))
    assert standing(whole) == standing(project)
    assert (audit_standings(part), part.items.filter(origin=Origin.MACHINE).count()) == ([], 0)
    assert [each.waiting for each in heldout_by_type(part).values()] == [
        standing(project).machine_labels
    ]


def test_the_page_and_the_api_choose_the_same(project, routed, admin, client):
    client.force_login(admin.user)
    page = reverse("machine-audit", args=[project.slug])
    assert "Audit on review pages" in client.get(page).text
    client.post(reverse("machine-finish", args=[project.slug]), {"type": KEY, "finish": "audit"})
    assert "Audit under way" in client.get(page).text
    overview = client.get(reverse("project", args=[project.slug])).text
    assert ("Follow the audit" in overview, "Choose k" in overview) == (True, False)
    api = CheckedClient(admin)
    assert api.get("finishes/")["results"][0]["standing"]["is_met"] is False
    reply = api.post(f"finishes/{KEY}/", finish="review")
    assert (reply, routed.filter(state=State.OPEN).count()) == ({"job": None}, 300)


def test_the_label_filters_find_the_machines_labels(project, accepted, admin):
    def count(**wanted):
        return find_propositions(admin, PropositionFilter(type=KEY, **wanted)).count()

    assert [count(status=each) for each in ("yes", "no", "final")] == [60, 240, 300]
    assert (count(option="yes"), count(option="no")) == (60, 240)
    assert count(status="machine") == standing(project).machine_labels


def test_the_overview_counts_what_nobody_sees_apart(project, routed, first):
    choose_finish(project, KEY, "audit")
    tally = stages_of(project).heldout
    assert (tally.waiting, tally.held_back) == (0, standing(project).held_back)
    work_through(first)
    tally = stages_of(project).heldout
    assert (tally.final, tally.machine_labels) == (300, standing(project).machine_labels)


def test_finish_and_the_audit_page_give_the_same_hours(project, routed, first, monkeypatch):
    monkeypatch.setattr(paces, "paper_pace", lambda key: Pace(30, 10))
    [ways], [outlook] = ways_to_finish(project), finish_outlooks(project)
    assert ways.review == pytest.approx(outlook.review_hours * HOUR) == 60 * 30 + 240 * 10
    assert ways.audit == pytest.approx(outlook.offer.hours * HOUR)

    choose_finish(project, KEY, "audit")
    work_through(first)
    add(project, texts(400)[300:], Split.HELDOUT)
    assert ways_to_finish(project)[0].audit == pytest.approx(20 * 30 + 80 * 10)


def test_an_offer_from_the_end_of_a_long_queue_is_that_from_all_of_it(
    project, routed, first, monkeypatch
):
    ids = list(routed.values_list("pk", flat=True))
    routed.filter(pk__in=ids[::2]).update(owner=first)
    settle(routed)
    [whole] = finish_outlooks(project)
    monkeypatch.setattr(finishing, "MOST_READ", 40)
    monkeypatch.setattr(finishing, "SAMPLE", 40)
    assert finish_outlooks(project) == [whole]
    assert whole.offer.machine_labels


def test_the_machines_labels_are_no_truth_to_compare_with(project, accepted):
    by_people = 300 - standing(project).machine_labels
    assert len(_truths_in(project)) == by_people
    assert len(_of_items(project, project.types.get(key=KEY), Scope.LABELLED, None)) == by_people


def test_a_restored_question_is_held_to_the_present_target(project, accepted):
    question = project.types.get(key=KEY)
    project.types.update(is_retired=False)
    retire_type(question)
    change_settings(project, recall_target=0.95)
    restore_type(question)
    assert standing(project).machine_labels == 0


def test_a_draw_that_is_taken_back_leaves_the_audit_as_it_was(project, accepted):
    before, question = standing(project), project.types.get(key=KEY)
    ids = list(accepted.filter(origin=Origin.MACHINE).values_list("proposition", flat=True)[:9])
    queue_sampled(project, question.pk, dict.fromkeys(ids, 0.5))
    assert standing(project).machine_labels == before.machine_labels - 9
    unqueue_sampled(accepted.filter(proposition__in=ids))
    assert standing(project) == before
    assert_as_derived(accepted)


def test_handing_everything_out_does_not_yet_meet_the_target(project, routed):
    choose_finish(project, KEY, "audit")
    question = project.types.get(key=KEY)
    actions._add(question.audit_steps.last(), "drawn", drawn=actions.PLACES)
    actions._move_on(question, None)
    found = standing(project)
    assert (found.held_back, found.limit, found.is_met) == (0, 240, False)
