"""Moving an audit on: holding items back, drawing, lowering k, and giving the default answer.

Each decision is a new `AuditStep`. The items then follow it in chunks, by statements that write
what `settle` would derive. Callers hold the project's lock.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from django.db import connection, transaction
from django.db.models import Case, F, Q, QuerySet, Value, When

from annotation.common.errors import Refusal
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.jobs.slices import pause
from annotation.labelling.audits import queries, stats
from annotation.labelling.audits.models import PLACES, AuditStep
from annotation.labelling.models import LEFT_OUT, Item, Origin, Queue, State
from annotation.projects.models import Member, Project, Role
from annotation.questions.models import PropositionType

Kind = AuditStep.Kind
JOB_KIND = "audit"
CHUNK = 5000
# In propositions. A larger project's audit moves in the background.
MOST_WITHOUT_A_JOB = 10_000
NO_LABEL = {"option": "", "origin": "", "guideline_version": None}
TOO_COSTLY = "Showing the recall target would have taken longer than reviewing."
OUTDATED = "A new guideline set its labels aside."
REFUTED = "Later labels showed more positives than its limit allowed."
SENT_BACK = "An admin sent its items to review."


def begin_audit(
    question: PropositionType, k: float, is_blind: bool, draw_cost: float, by: Member | None
) -> Job | None:
    question.audit_steps.create(
        kind=Kind.CHOSEN,
        k=k,
        is_blind=is_blind,
        draw_cost=draw_cost,
        guideline_version=question.guideline_version,
        created_by=by,
    )
    _mark(question, is_audited=True)
    return _move_on(question, by)


def send_to_review(question: PropositionType, by: Member | None = None) -> Job | None:
    """End the audit. All that it held back or labelled is reviewed, and people's answers stay."""
    step = queries.latest_step(question) if question.is_audited else None
    if step is None:
        return None
    if step.kind != Kind.ENDED:
        _add(step, Kind.ENDED, reason=SENT_BACK, created_by=by)
    return _move_on(question, by)


def question_named(project: Project, key: str) -> PropositionType:
    question = project.types.filter(key=key, is_retired=False).first()
    if question is None:
        raise Refusal(f"This project has no question “{key}” in use.")
    return question


def after_answers(questions: Iterable[PropositionType], *, are_revised: bool) -> None:
    """A first answer takes no positive away, so it matters only once the queues are empty."""
    for each in questions:
        if each.is_audited and (are_revised or not queries.routed(each, State.OPEN).exists()):
            _wake(each)


def wake_audits(project: Project) -> None:
    """Call after any other change to labels, guidelines or the recall target."""
    for each in project.types.filter(is_audited=True, is_retired=False):
        with transaction.atomic():
            project.lock()
            _wake(each)


def hold_back_again(items: QuerySet[Item]) -> list[int]:
    """Return to their audit what only a sample had handed out. The caller settles these ids."""
    ids: list[int] = []
    for question in PropositionType.objects.filter(is_audited=True, pk__in=items.values("type")):
        step = queries.latest_step(question)
        if step is None or step.kind == Kind.ENDED:
            continue
        unseen = items.filter(type=question, audit_place__isnull=False, answered=0)
        unseen = unseen.exclude(queries.for_people(step))
        ids += unseen.values_list("id", flat=True)
        version = question.guideline_version if step.kind == Kind.ACCEPTED else None
        unseen.update(queue=Queue.REVIEW, wanted=0, accepted_under=version)
    return ids


def advance_in_background(attempt: Attempt) -> None:
    while True:
        with attempt.writing():
            attempt.project.lock()
            question = attempt.project.types.get(pk=attempt.arguments["type"])
            if not _advance(question):
                # Under the lock, so that the next change finds no job and starts one.
                attempt.finish()
                return
        attempt.report(0.5, "Moving the items")
        pause()


def _wake(question: PropositionType) -> None:
    question.refresh_from_db()
    step = queries.latest_step(question)
    if question.is_audited and step and _due(question, step):
        _move_on(question, None)


def _move_on(question: PropositionType, by: Member | None) -> Job | None:
    project, arguments = question.project, {"type": question.pk}
    if not project.propositions.all()[MOST_WITHOUT_A_JOB:].exists():
        while _advance(question):
            pass
        return None
    active = project.jobs.filter(kind=JOB_KIND, status__in=Job.ACTIVE)
    if job := next((each for each in active if each.arguments == arguments), None):
        return job
    job = start_job(project, JOB_KIND, arguments, by)
    # Stopped halfway, it would leave the items at odds with the audit's last step.
    job.can_cancel = False
    job.save(update_fields=["can_cancel"])
    return job


def _advance(question: PropositionType) -> bool:
    """Does one short piece of work, and says whether there was any."""
    step = queries.latest_step(question)
    if step is None or not question.is_audited:
        return False
    if _follow(question, step):
        return True
    if step.kind == Kind.ENDED:
        _mark(question, is_audited=False)
        return False
    if due := _due(question, step):
        _decide(question, step, due)
    return bool(due)


def _due(question: PropositionType, step: AuditStep) -> str:
    """The kind of step to take now, the reason to end, or nothing while people are at work."""
    if step.kind == Kind.ENDED or queries.is_outdated(question, step):
        return OUTDATED
    if step.kind == Kind.CHOSEN:
        return Kind.DRAWN
    standing, *_, is_refuted = queries.read_audit(question)
    if is_refuted:
        return REFUTED
    if step.kind == Kind.ACCEPTED:
        return "" if standing.is_met else Kind.DRAWN
    if standing.is_met:
        return "" if standing.unfinished else Kind.ACCEPTED
    # Every positive that is still to be found makes the sample that is needed smaller.
    is_busy = queries.routed(question, State.OPEN, State.DISPUTED).filter(label=None).exists()
    return "" if is_busy or standing.unfinished else Kind.DRAWN


def _decide(question: PropositionType, step: AuditStep, due: str) -> None:
    if due not in Kind.values:
        _add(step, Kind.ENDED, reason=due)
    elif due == Kind.ACCEPTED:
        _add(step, Kind.ACCEPTED)
    elif step.kind == Kind.ACCEPTED:  # the default answers go, before anything more is drawn
        _add(step, Kind.DRAWN)
    else:
        _draw(question, step)


def _draw(question: PropositionType, step: AuditStep) -> None:
    standing, evidence, seen_score, _ = queries.read_audit(question)
    rest = queries.audited_items(question).exclude(state=LEFT_OUT).exclude(queries.for_people(step))
    found = standing.found + queries.positives_to_come(question)
    scores = queries.scores_of(rest)
    plan = stats.plan(evidence, scores, seen_score, found, standing.target, step.draw_cost)
    if plan is None:
        _add(step, Kind.ENDED, reason=TOO_COSTLY)
        return
    # At the start, k has just been chosen.
    k = step.k if step.kind == Kind.CHOSEN else min(plan.k, step.k)
    places = rest.filter(probability__lt=k).order_by("audit_place").values_list("audit_place")
    end = next(iter(places[plan.next_draws : plan.next_draws + 1]), (PLACES,))[0]
    _add(step, Kind.DRAWN, k=k, drawn=end)


def _add(last: AuditStep, kind: str, **changes: Any) -> None:
    kept = ("type_id", "k", "drawn", "is_blind", "draw_cost", "guideline_version")
    AuditStep.objects.create(kind=kind, **{name: getattr(last, name) for name in kept} | changes)


def _mark(question: PropositionType, *, is_audited: bool) -> None:
    question.is_audited = is_audited
    question.save(update_fields=["is_audited"])


def _follow(question: PropositionType, step: AuditStep) -> int:
    """Brings a chunk of items into line with the step, and says how many."""
    items = queries.audited_items(question)
    if step.kind == Kind.CHOSEN:
        return _hold_back(question, step)
    if step.kind == Kind.ACCEPTED:
        version = question.guideline_version
        label = {"option": question.spec.default, "origin": Origin.MACHINE.value}
        return _chunk(items.filter(wanted=0, accepted_under=None)).update(
            accepted_under=version,
            **_where(State.WAITING, state=State.FINAL.value, guideline_version=version, **label),
        )
    if taken_back := _chunk(items.filter(accepted_under__isnull=False)).update(
        accepted_under=None,
        **_where(Q(origin=Origin.MACHINE), state=State.WAITING.value, **NO_LABEL),
    ):
        return taken_back
    waiting = items.filter(wanted=0)
    if step.kind == Kind.ENDED:
        return _hand_out(question, waiting, audit_place=None) or _chunk(items).update(
            audit_place=None
        )
    blind = {"queue": Queue.ANNOTATE, "is_audit": True} if step.is_blind else {}
    return _hand_out(question, waiting.filter(probability__gte=step.k)) or _hand_out(
        question, waiting.filter(audit_place__lt=step.drawn), **blind
    )


def _hold_back(question: PropositionType, step: AuditStep) -> int:
    """This audit takes the place of the fixed share that k drew."""
    items = queries.auditable(question)
    below = items.filter(probability__lt=step.k)
    rows = list(below.values_list("id", "proposition__external_id")[:CHUNK])
    if not rows:
        return _chunk(items.filter(is_audit=True)).update(is_audit=False, queue=Queue.REVIEW)
    # Questions share an order, so that one reading of a text serves several audits.
    attempt = question.audit_steps.filter(kind=Kind.CHOSEN).count()
    seed = f"{question.project.split_seed} {attempt}"
    with connection.cursor() as cursor:
        cursor.executemany(
            f"""UPDATE annotation_item SET audit_place = %s, queue = '{Queue.REVIEW}',
            is_audit = FALSE, state = '{State.WAITING}', wanted = 0, unassigned = 0
            WHERE id = %s""",
            [(_place(seed, proposition), pk) for pk, proposition in rows],
        )
    return len(rows)


def _place(seed: str, proposition: str) -> int:
    """The order of work is too regular for a limit that assumes random draws.

    It goes by the corpus's own ids, so that the same study draws the same in any database.
    """
    return int.from_bytes(sha256(f"{seed} {proposition}".encode()).digest(), "big") % PLACES


def _hand_out(question: PropositionType, items: QuerySet[Item], **more: Any) -> int:
    members = question.project.members
    team = [each.pk for each in members.all() if each.has_role(Role.ANNOTATOR)]
    count = _chunk(items).update(
        wanted=1,
        owner=Case(When(owner__in=team, then=F("owner")), default=None),
        **_where(State.WAITING, state=State.OPEN.value, unassigned=1 - F("held")),
        **more,
    )
    if count:
        members.update(last_ranks={})
    return count


def _chunk(items: QuerySet[Item]) -> QuerySet[Item]:
    return Item.stored.filter(pk__in=items.values("pk")[:CHUNK])


def _where(condition: State | Q, **values: Any) -> dict[str, Case]:
    """For an update that must not touch an item that has an answer, or is left out."""
    when = condition if isinstance(condition, Q) else Q(state=condition)
    return {
        name: Case(
            When(when, then=value if hasattr(value, "resolve_expression") else Value(value)),
            default=F(name),
            output_field=Item._meta.get_field(name),  # type: ignore[arg-type]
        )
        for name, value in values.items()
    }
