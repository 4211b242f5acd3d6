"""Undoing an import that nobody has worked on."""

from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.analyses.keeping import keep_readings
from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.sql import execute
from annotation.corpus.models import CorpusImport, Derivation
from annotation.importing.actions.steps.adding_options import remove_options
from annotation.importing.actions.steps.adding_questions import remove_questions
from annotation.importing.actions.steps.moving_edits import remove_marks, untouched_marks
from annotation.importing.actions.steps.parting import Parting
from annotation.jobs.attempt import Attempt
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.actions.leases import release
from annotation.labelling.actions.leaving_out import put_back
from annotation.labelling.machines.models import Machine, MachineAnswer
from annotation.labelling.machines.queries import machine_named
from annotation.labelling.models import Adjudication, Assignment, Item, Judgment
from annotation.labelling.review.models import ReviewCheck
from annotation.labelling.scores.models import ModelRun, Prediction, TypeResult
from annotation.labelling.scores.queries import routes_with, standing_routings
from annotation.labelling.votes.actions import count_votes
from annotation.projects.models import Member, Project

JOB_KIND = "take-back"
# The one way in which a judgment is ever removed: it came from a file, and nothing rests on it.
OWN_ROWS = ("link", "adjudication", "judgment", "machineanswer", "replaceddetails")
ITEMS = "item_id IN (SELECT id FROM annotation_item WHERE proposition_id IN ({ids}))"
OF_PROPOSITIONS = (
    ("link", "premise_id IN ({ids}) OR claim_id IN ({ids})"),
    ("derivation", "proposition_id IN ({ids}) OR origin_id IN ({ids})"),
    ("replaceddetails", "proposition_id IN ({ids})"),
    ("assignment", ITEMS),
    ("knownanswer", ITEMS),
    ("disputelease", ITEMS),
    ("item", "proposition_id IN ({ids})"),
    ("proposition", "id IN ({ids})"),
)
REMOVED_AT_ONCE = 20_000


@transaction.atomic
def start_taking_back(corpus_import: CorpusImport, by: Member | None = None) -> Job:
    """Asking again while it runs gives the same job."""
    project, arguments = corpus_import.project, {"import": corpus_import.pk}
    project.lock()
    for job in project.jobs.filter(kind=JOB_KIND, status__in=Job.ACTIVE):
        if job.arguments == arguments:
            return job
    corpus_import.refresh_from_db()
    _check(corpus_import)
    return start_job(project, JOB_KIND, arguments, by)


def take_back(attempt: Attempt) -> None:
    with attempt.writing():
        _take_back(attempt.project.imports.get(pk=attempt.arguments["import"]))
        attempt.finish()
    keep_readings(attempt.project)


@transaction.atomic(savepoint=False)
def _take_back(corpus_import: CorpusImport) -> None:
    project = corpus_import.project
    project.lock()
    corpus_import.refresh_from_db()
    parting = _check(corpus_import)
    parting.hand_over()
    parting.restore_details()
    own_records = (
        Judgment.stored.filter(corpus_import=corpus_import),
        corpus_import.adjudications.all(),
    )
    relabelled = {
        item
        for records in own_records
        for item, proposition in records.values_list("item", "item__proposition").iterator()
        if proposition not in parting.going
    }
    authors = {
        member_id
        for records in own_records
        for member_id in records.values_list("member", flat=True).distinct()
    }
    authors |= remove_marks(corpus_import)
    machine = machine_named(project, corpus_import.outcome.get("machine", ""))
    _runs_on_answers(corpus_import).update(pruned_at=timezone.now())
    for table in OWN_ROWS:
        execute(f"DELETE FROM annotation_{table} WHERE corpus_import_id = %s", [corpus_import.pk])
    _put_origins_back(project, parting)
    for batch in batches(sorted(parting.going), REMOVED_AT_ONCE):
        for table, where in OF_PROPOSITIONS:
            among = where.format(ids=", ".join(map(str, batch)))
            execute(f"DELETE FROM annotation_{table} WHERE {among}")
    _undo_study(corpus_import)
    for batch in batches(relabelled):
        settle(Item.objects.filter(pk__in=batch))
    if machine and machine.kind == Machine.Kind.IMPORTED and not machine.answers.exists():
        machine.delete()
    remove_options(corpus_import)
    remove_questions(corpus_import)
    for member in project.members.filter(pk__in=authors - {None}, user=None, roles=[]):
        answers = Judgment._base_manager.filter(member=member)  # also those that are arriving
        if not any(rows.exists() for rows in (answers, member.adjudications, member.marks)):
            member.delete()
    _mend_split(project)
    outdate_counts(project)
    count_votes(project)
    corpus_import.taken_back_at = timezone.now()
    corpus_import.save(update_fields=["taken_back_at"])


def _undo_study(corpus_import: CorpusImport) -> None:
    """Remove what a file of raw judgments set up. Types, guidelines and settings stay."""
    study = corpus_import.study
    for batch in batches(study.get("placed_items", ())):
        release(Assignment.objects.filter(item__in=batch))
        items = Item.objects.filter(pk__in=batch, routing=None, round=None)
        items.update(queue="", wanted=0)
        items.filter(run=None).update(probability=None, machine_option="", confidence=None)
    for type_id in study.get("audited", ()):
        execute("DELETE FROM annotation_auditstep WHERE type_id = %s", [type_id])
        corpus_import.project.types.filter(pk=type_id).update(is_audited=False)
    for routing_id in study.get("routings", ()):
        execute("DELETE FROM annotation_routing WHERE id = %s", [routing_id])
    runs = corpus_import.project.runs.filter(pk__in=study.get("runs", ()))
    TypeResult.objects.filter(run__in=runs).delete()
    runs.update(borrowed_from=None)
    runs.delete()
    if study.get("made_sample"):
        Project.objects.filter(pk=corpus_import.project_id).update(is_sample=False)


def _put_origins_back(project: Project, parting: Parting) -> None:
    """Those that stay while what they were made into goes, unless that lives on in a later one."""
    staying: dict[int, list[int]] = {}
    for new, origins in parting.origins.items():
        found = (staying.get(old, []) if old in parting.going else [old] for old in origins)
        staying[new] = [pk for some in found for pk in some]
    kept = {new: origins for new, origins in staying.items() if new not in parting.going}
    Derivation.objects.bulk_create(
        Derivation(proposition_id=new, origin_id=old)
        for new, origins in kept.items()
        for old in set(origins) - set(parting.origins[new])
    )
    for batch in batches(parting.going.intersection(chain(*parting.origins.values()))):
        Derivation.objects.filter(origin__in=batch).delete()
    put_back(project, set(chain(*staying.values())) - set(chain(*kept.values())))


def _mend_split(project: Project) -> None:
    for training_round in project.rounds.all():
        items = project.items.filter(split="training", round=training_round)
        training_round.size = items.values("proposition").distinct().count()
        training_round.save(update_fields=["size"])
    if not (project.propositions(manager="stored").exists() or standing_routings(project).exists()):
        project.rounds.all().delete()
        Project.objects.filter(pk=project.pk).update(split_at=None, split_seed=None)


def _check(corpus_import: CorpusImport) -> Parting:
    if corpus_import.taken_back_at:
        raise Refusal("This import has already been taken back.")
    if obstacle := _obstacle(parting := Parting(corpus_import)):
        raise Refusal(f"{corpus_import.file_name} cannot be taken back: {obstacle}.")
    return parting


def obstacle_to_taking_back(corpus_import: CorpusImport) -> str:
    """Why an import that stands cannot be taken back; empty if it can."""
    return _obstacle(Parting(corpus_import))


def _obstacle(parting: Parting) -> str:
    source, project = parting.source, parting.source.project

    def touches(rows: QuerySet[Any], proposition: str = "item__proposition") -> bool:
        found = rows.values_list(proposition, flat=True)
        return bool(parting.going) and not parting.going.isdisjoint(found.iterator())

    by_hand = [
        rows.filter(member__project=project, corpus_import=None)
        for rows in (Judgment.stored, Adjudication.objects)
    ]
    since = (rows.filter(created_at__gte=source.created_at) for rows in by_hand)
    if (
        any(map(touches, by_hand))
        or touches(project.marks.exclude(pk__in=untouched_marks(source)), "proposition")
        or any(_loses_labels(parting, Q(item__in=rows.values("item"))) for rows in since)
    ):
        return "people have worked on its propositions"
    answers = MachineAnswer.objects.filter(machine__project=project).exclude(corpus_import=source)
    if touches(answers, "proposition"):
        return "a machine has answered about its propositions. Remove that machine first"
    if routes_with(project, _runs_on_answers(source)):
        return "its machine routes heldout with these answers. Apply another run's k first"
    leases = Assignment.objects.filter(project=project, status=Assignment.Status.HELD)
    if touches(leases.filter(lease_until__gt=timezone.now())):
        return "an annotator has some of its items open. Try again when they have left"
    if touches(ReviewCheck.objects.filter(page__member__project=project)):
        return "its labels were used to check reviewers"
    trained = project.runs.filter(created_at__gte=source.created_at)
    trained = trained.exclude(pk__in=source.study.get("runs", ()))
    trained = trained.filter(~Q(finished_at=None) | Q(job__status__in=Job.ACTIVE))
    scored = Prediction.objects.filter(item__project=project)
    if (trained.exists() and _loses_labels(parting, Q())) or (
        project.runs.exists() and touches(scored)
    ):
        return "a model has learnt from it or scored it"
    for other, contents in reversed(parting.later.items()):
        # Neither a study's setup nor an import that kept no record of its rows can be divided.
        is_study = source.study.keys() & {"runs", "placed_items"}
        is_study = is_study and (parting.passing[other] or contents.repeated.get("judgment"))
        is_unrecorded = not contents.parts and any(map(other.counts.get, ("unchanged", "updated")))
        if is_study or is_unrecorded:
            return f"{other.file_name} may rest on it. Take that back first"
    return ""


def _runs_on_answers(source: CorpusImport) -> QuerySet[ModelRun]:
    """Those whose scores are a machine's answers, some of them from this import."""
    first = source.machine_answers.order_by("id").first()
    runs = source.project.runs.filter(pruned_at=None)
    return (
        runs.filter(machine=first.machine_id, last_answer__gte=first.pk) if first else runs.none()
    )


def _loses_labels(parting: Parting, where: Q) -> bool:
    if not parting.source.counts.get("labels"):
        return False
    for rows, table in ((Judgment.given, "judgment"), (Adjudication.objects, "adjudication")):
        own = rows.filter(where, corpus_import=parting.source)
        if own.exists() and not parting.kept(table).issuperset(own.values_list("id", flat=True)):
            return True
    return False
