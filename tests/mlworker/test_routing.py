import io
import zipfile
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.accounts.actions.accounts import update_account
from annotation.common.errors import Refusal
from annotation.common.pages.figures import percent_down
from annotation.common.seen import Stale, fingerprint
from annotation.corpus.models import Split
from annotation.jobs.attempt import Stopped
from annotation.jobs.control import cancel_job, requeue, retry_job
from annotation.jobs.runner import run_job, run_to_end
from annotation.labelling.actions.items import SETTLED_FIELDS, settle
from annotation.labelling.actions.leases import claim
from annotation.labelling.actions.submissions import Submission
from annotation.labelling.adjudication.actions import adjudicate
from annotation.labelling.models import Assignment, Dispute, Queue, State
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.models import Routing
from annotation.labelling.scores.queries import current_routings
from annotation.projects.models import Role
from annotation.quality.queries.audit import audit_reports
from annotation.study.guidelines.actions.types import add_type
from annotation.study.settings.actions import change_settings
from annotation.study.team.actions import hand_on
from mlworker.actions import moving, scoring
from mlworker.actions.moving import Mover
from mlworker.actions.routing import start_lowering_k, start_routing
from mlworker.queries.reports import KChoice
from mlworker.queries.sizes import queue_sizes, with_hours_saved
from tests.corpus.files import written
from tests.mlworker.study import (
    CUES,
    add,
    heldout,
    partly_labelled,
    route,
    texts,
    train,
    truth,
    work,
)
from tests.steps import join


@pytest.fixture
def run(project, first, second):
    partly_labelled(project, unlabelled=200)
    return train(project)


def test_items_below_k_are_reviewed_except_for_the_audit_share(project, run):
    route(project, run, [KChoice("normative", 0.3, "max")])
    items = heldout(project, "normative")
    covered = items.filter(probability__lt=0.3)
    assert all(item.probability == item.predictions.get().max for item in items)
    assert set(items.filter(queue=Queue.REVIEW)) == set(covered.filter(is_audit=False))
    assert set(items.filter(is_audit=True)) == set(covered.filter(queue=Queue.ANNOTATE))
    assert 4 <= items.filter(is_audit=True).count() <= 12
    assert not heldout(project, "desire").exclude(state=State.WAITING).exists()


def test_whole_propositions_go_to_one_owner_in_even_shares(project, run, first, second):
    route(project, run)
    pairs = set(heldout(project).values_list("proposition", "owner"))
    shares = Counter(owner for _, owner in pairs)
    assert len(pairs) == 200
    assert set(shares) == {first.pk, second.pk}
    assert abs(shares[first.pk] - 100) <= 3


def test_a_lead_gets_a_share_only_once_they_have_annotated(project, run, admin, first, second):
    admin.roles = [Role.ADMIN, Role.ANNOTATOR]
    admin.is_paused = False
    admin.save()
    change_settings(project, heldout_overlap_share=0.1)
    route(project, run)
    assert not heldout(project).filter(owner=admin).exists()
    assert work(admin, Queue.ANNOTATE, count=1)
    add(project, texts(20, seed=7))
    route(project, run)
    assert heldout(project).filter(owner=admin).exists()


def test_a_deactivated_account_gets_no_share(project, run, first, second):
    update_account(second.user, is_active=False, is_site_admin=False)
    route(project, run)
    assert set(heldout(project).values_list("owner", flat=True)) == {first.pk}


def test_the_overlap_share_is_annotated_by_several_people(project, run):
    change_settings(project, heldout_overlap_share=0.2)
    route(project, run)
    shared = heldout(project).filter(owner=None)
    assert set(shared.values_list("queue", "wanted", "unassigned")) == {(Queue.ANNOTATE, 2, 2)}
    assert shared.count() == 4 * shared.values("proposition").distinct().count()
    assert 35 <= shared.count() / 4 <= 45


def test_routed_items_are_in_the_state_that_their_records_give(project, run):
    route(project, run)
    before = set(heldout(project).values_list("id", *SETTLED_FIELDS))
    settle(heldout(project))
    assert set(heldout(project).values_list("id", *SETTLED_FIELDS)) == before


def test_a_type_that_was_not_learnt_is_all_annotated(project, run):
    route(project, run)
    rows = heldout(project, "future").values_list("queue", "probability", "routing__run")
    assert set(rows) == {(Queue.ANNOTATE, None, None)}


def test_heldout_can_be_handed_out_with_no_model(project, first):
    add(project, texts(5))
    assert route(project, None) == {"moved": 20}
    assert work(first, Queue.ANNOTATE).filter(state=State.FINAL).count() == 20


def test_an_answer_against_the_machine_reaches_the_adjudicator(project, run, first):
    route(project, run)
    items = work(first, Queue.REVIEW, 2, says=lambda item: True, key="desire")
    assert set(items.values_list("dispute", flat=True)) == {Dispute.MACHINE}


def test_a_new_k_moves_only_work_that_nobody_has_started(project, run, first, second):
    route(project, run)
    answered = work(first, Queue.REVIEW, 5, key="normative")
    held = claim(second, Queue.REVIEW, [project.types.get(key="normative")], 5)
    route(project, run, [KChoice("normative", 0)])
    stayed = heldout(project, "normative").filter(queue=Queue.REVIEW)
    assert set(stayed) == {*answered, *(each.item for each in held)}
    assert all(item.routing.k > 0 for item in stayed)


def test_later_imports_types_and_annotators_join_at_the_next_routing(project, run, admin):
    route(project, run)
    add(project, texts(10, seed=7))
    add_type(admin, "Liking", "Does it say that they like something?")
    third = join(project, "third", "annotator")
    route(project, run)
    assert heldout(project).filter(state=State.OPEN).count() == 210 * 5
    assert not heldout(project, "normative").filter(probability=None).exists()
    pairs = set(heldout(project).values_list("proposition", "owner"))
    assert len(pairs) == 210
    assert 2 <= [owner for _, owner in pairs].count(third.pk) <= 4


def test_a_hand_on_outlasts_an_import_and_a_new_k(project, run, first, second):
    route(project, run)
    hand_on(first, [second])
    new = add(project, texts(10, seed=7))
    route(project, run, [KChoice(key) for key in CUES])
    owners = heldout(project).values_list("owner", flat=True)
    assert set(owners.exclude(proposition__in=new)) == {second.pk}
    assert set(owners.filter(proposition__in=new)) == {first.pk, second.pk}


def test_the_promised_queue_sizes_are_what_applying_gives_halfway(project, run, first, second):
    change_settings(project, heldout_overlap_share=0.1)
    route(project, run, [KChoice("normative", 0.3)])
    result = run.results.get(type__key="normative")
    work(first, Queue.ANNOTATE, key="normative")
    claim(first, Queue.REVIEW, [result.type], 7)
    Assignment.objects.update(lease_until=timezone.now() + timedelta(hours=1))
    expired = [each.pk for each in claim(second, Queue.REVIEW, [result.type], 9)]
    Assignment.objects.filter(pk__in=expired).update(lease_until=timezone.now())

    for choice, share in [(KChoice("normative"), 0.05), (KChoice("normative", 0.2, "max"), 0.3)]:
        change_settings(project, audit_share=share)
        before = set(heldout(project).values_list("id", "queue"))
        promised = queue_sizes(result, choice, heldout_by_type(project)[result.type_id])
        route(project, run, [choice])
        queues = heldout_by_type(project)[result.type_id]
        assert (promised.annotate, promised.review) == (queues.annotate.open, queues.review.open)
        assert promised.moving == len(before - set(heldout(project).values_list("id", "queue"))) > 0


def test_hours_saved_count_only_what_is_left_and_scored(project, run, first, second):
    route(project, run)
    at_first = with_hours_saved(run)[0].hours_saved
    work(first, Queue.REVIEW, key="normative")
    assert 0 < with_hours_saved(run)[0].hours_saved < 0.6 * at_first
    add(project, texts(3, seed=7))
    assert with_hours_saved(run)[0].hours_saved is None


def test_a_routing_that_is_tried_again_does_not_undo_a_later_one(project, run):
    job = start_routing(project, run, [KChoice("normative", 0.3)])
    cancel_job(job)
    route(project, run, [KChoice("normative", 0.1)])
    retry_job(job)
    with pytest.raises(Refusal, match="after this was asked for"):
        run_to_end(job)
    assert [each.k for each in current_routings(project).values()] == [0.1]


def test_a_waiting_routing_keeps_the_audit_share_that_it_was_given(project, run):
    job = start_routing(project, run, targets={"audit_share": 0.2})
    change_settings(project, audit_share=0.01)
    run_to_end(job)
    assert {each.audit_share for each in current_routings(project).values()} == {0.2}


def test_scoring_with_an_older_run_leaves_eval_to_the_newest(project):
    add(project, texts(10, seed=3), Split.EVAL, labelled=True)
    add(project, texts(110), Split.TRAINING, labelled=True)
    older, newest = train(project), train(project, seed=1)
    run_to_end(scoring.start_scoring(older))
    evals = project.items.filter(split=Split.EVAL, type__key="desire")
    assert set(evals.values_list("run", flat=True)) == {newest.pk}


def test_audited_items_of_a_higher_k_do_not_stand_for_those_below_a_lower_one(
    project, run, first, second, adjudicator
):
    change_settings(project, audit_share=0.4)
    route(project, run, [KChoice("normative", 0.3)])
    covered = heldout(project, "normative").filter(probability__lt=0.3)
    lower = sorted(covered.values_list("probability", flat=True))[covered.count() // 2]
    for member in (first, second):
        work(member, Queue.ANNOTATE, says=lambda it: it.probability >= lower, key="normative")
    for item in covered.filter(state=State.DISPUTED):
        adjudicate(adjudicator, item.pk, Submission.of("yes"))
    assert audit_reports(project)[0].estimate.missing_high > 30
    route(project, run, [KChoice("normative", lower)])
    (report,) = audit_reports(project)
    assert report.audit.positives > 20
    assert report.estimate.missing_high < 10


def test_items_that_only_a_raised_k_covers_wait_for_their_own_audit(project, run, first, second):
    route(project, run, [KChoice("normative", 0.3)])
    covered = heldout(project, "normative").filter(probability__lt=0.3)
    lower = sorted(covered.values_list("probability", flat=True))[covered.count() // 2]
    route(project, run, [KChoice("normative", lower)])
    change_settings(project, audit_share=0)
    audited = covered.filter(is_audit=True)
    audited.update(answered=1, state=State.FINAL, label=False, unassigned=0)
    route(project, run, [KChoice("normative", 0.3)])
    (report,) = audit_reports(project)
    assert report.audit.finished == audited.count() > 0
    assert report.unaudited == covered.filter(probability__gte=lower).count() > 0


def test_the_audit_of_one_model_says_nothing_of_the_next(project, run, first, second):
    route(project, run, [KChoice("normative", 0.3)])
    for member in (first, second):
        work(member, Queue.ANNOTATE, key="normative")
    route(project, train(project, seed=1), [KChoice("normative", 0.3)])
    (report,) = audit_reports(project)
    assert report.unaudited == report.review.items == report.estimate.missing_high > 100


def test_retraining_does_not_reopen_eval(project, first):
    add(project, texts(10, seed=3), Split.EVAL, labelled=True)
    add(project, texts(110), Split.TRAINING, labelled=True)
    add(project, texts(10, seed=4), Split.HELDOUT)
    applied, _ = train(project), train(project, seed=1)
    route(project, applied)
    route(project, train(project, seed=2))
    evals = project.items.filter(split=Split.EVAL, type__key="desire")
    assert set(evals.values_list("run", flat=True)) == {applied.pk}


def test_a_routing_that_fails_midway_changes_nothing(project, run, monkeypatch):
    execute, done = moving.execute, []

    def failing(*statement):
        if len(done) == 2:
            raise OSError("No space left on device")
        done.append(execute(*statement))

    monkeypatch.setattr(moving, "execute", failing)
    with pytest.raises(Refusal, match="No space left"):
        route(project, run)
    assert not Routing.objects.exists()
    assert not heldout(project).exclude(state=State.WAITING).exists()


def test_a_large_routing_cannot_be_cancelled_halfway_and_resumes_after_a_crash(
    project, run, monkeypatch
):
    monkeypatch.setattr(scoring, "CHUNK", 80)
    monkeypatch.setattr(scoring, "SMALLEST", 80)
    job, move_chunk = start_routing(project, run), Mover.move

    def dying(mover, first, last):
        if heldout(project).filter(state=State.OPEN).exists():
            raise Stopped
        move_chunk(mover, first, last)

    with monkeypatch.context() as patch:
        patch.setattr(Mover, "move", dying)
        run_job(job.pk)
    assert heldout(project).filter(state=State.OPEN).count() == 80 * 4
    cancel_job(job)
    job.refresh_from_db()
    requeue(job, is_lost=True)
    assert run_to_end(job) == {"moved": 200 * 4}
    assert Routing.objects.count() == 4


def test_bad_choices_are_refused_with_their_cause(project, run):
    for choices, cause in [
        ([KChoice("normative", 0.5)], "below 0.5"),
        ([KChoice("normative", float("nan"))], "below 0.5"),
        ([KChoice("normative", 0.1, "median")], "mean or max"),
        ([KChoice("future", 0.1)], "has not learnt future"),
        ([KChoice("irony", 0.1)], "normative, desire"),
        ([KChoice("desire"), KChoice("desire")], "once for each"),
    ]:
        with pytest.raises(Refusal, match=cause):
            start_routing(project, run, choices)
    project.members.update(is_paused=True)
    with pytest.raises(Refusal, match="no annotator"):
        start_routing(project, run)


def test_the_audit_warns_of_missing_positives_and_lowers_k(project, run, first, adjudicator):
    change_settings(project, audit_share=0.3)
    route(project, run, [KChoice("normative", 0.3)])
    assert audit_reports(project)[0].estimate is None

    def wider(item):
        return truth(item) or "taxes" in item.proposition.text

    items = work(first, Queue.ANNOTATE, says=wider, key="normative")
    (pending,) = audit_reports(project)
    assert pending.undecided > 0
    card = zipfile.ZipFile(io.BytesIO(written(project, "huggingface"))).read("README.md").decode()
    low, high = map(percent_down, (pending.estimate.recall_low, pending.estimate.recall_high))
    assert f"| Normative | {pending.audit.answered} |" in card
    assert f"| {low} to {high} |" in card
    for item in items.filter(state=State.DISPUTED):
        adjudicate(adjudicator, item.pk, Submission.of("yes"))
    (report,) = audit_reports(project)
    hidden = sum(map(wider, heldout(project, "normative").filter(queue=Queue.REVIEW)))
    assert report.estimate.missing_low <= hidden <= report.estimate.missing_high
    assert pending.estimate.missing_high >= report.estimate.missing_high
    assert report.breaks_target
    with pytest.raises(Stale, match="the k on offer"):
        start_lowering_k(project, "normative", seen=fingerprint(pending.offer))

    run_to_end(start_lowering_k(project, "normative"))
    assert [each.k for each in current_routings(project).values()] == [report.lower_k]
    assert audit_reports(project)[0].review.items < report.review.items
    with pytest.raises(Refusal, match="no lower k"):
        start_lowering_k(project, "normative")
