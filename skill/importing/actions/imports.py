"""Adding files of debates to a project: wholly, or not at all.

The files are read and planned outside the lock. One transaction then stores the plan.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.common.files.json_objects import Json
from annotation.common.files.plan import Fate, Plan, PlannedRow, Relation, RelationInDoubt
from annotation.common.files.report import Rejection, Report
from annotation.common.files.sources import Source
from annotation.common.sql import delete_in_batches
from annotation.importing.actions.planned_uploads import Approve
from annotation.importing.summaries import fate_counts, listed_unread, row_as_json
from annotation.jobs.attempt import Attempt
from annotation.projects.actions.projects import checked_name, create_project
from annotation.projects.models import Member, Project, Purpose
from annotation.projects.queries import find_project
from skill.debates.models import Transcript
from skill.importing.actions.applying import apply_plan
from skill.importing.actions.options import DebateOptions
from skill.importing.actions.planning import DebatePlan
from skill.importing.actions.reading import ReadFile, read_sources
from skill.importing.actions.texts import Texts
from skill.importing.models import DebateImport
from skill.importing.queries.known import KnownLeague, revision_of
from skill.league.actions.changes import lock_league, note_change
from skill.league.models import League
from skill.league.queries import league_of

ABANDONED_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class DebateImportResult:
    import_id: int
    added: int
    updated: int
    unchanged: int
    in_doubt: list[PlannedRow]
    rejected: list[Rejection]
    warnings: list[str]
    counts: dict[str, int]
    relation: Relation
    missing_rows: int
    unread: list[Json]

    def as_json(self) -> Json:
        return asdict(self) | {"in_doubt": list(map(row_as_json, self.in_doubt))}


def plan_debates(
    project: Project | None,
    sources: Sequence[Source],
    options: DebateOptions,
    report: Report,
    attempt: Attempt | None = None,
) -> Plan:
    """What importing the files would do. Nothing is stored."""
    files = read_sources(project, sources, options, report, attempt)
    return plan_files(project, files, options).reported(report)


def import_debates(
    project: Project | str,
    sources: Sequence[Source],
    options: DebateOptions | None = None,
    by: Member | None = None,
    attempt: Attempt | None = None,
    approve: Approve = lambda plan, report: None,
) -> DebateImportResult:
    """A project that is given by name is created if need be, but only if the import succeeds.

    With an `attempt`, that job shows the progress, and ends in the import's own transaction.
    """
    name = "" if isinstance(project, Project) else project.strip()
    found = project if isinstance(project, Project) else find_project(name)
    if found is None:
        checked_name(name)
    names = ", ".join(dict.fromkeys(each.name.partition("/")[0] for each in sources))[:255]
    stored = DebateImport.objects.create(
        file_name=names, created_by=by, job=attempt.job if attempt else None
    )
    try:
        options, texts, report = options or DebateOptions(), Texts(found, stored), Report()
        files = read_sources(found, sources, options, report, attempt, texts.stage)
        texts.flush()
        planned = plan_files(found, files, options)
        with attempt.writing() if attempt else transaction.atomic():
            league = lock_league(
                found or find_project(name) or create_project(name, purpose=Purpose.LEAGUE)
            )
            if revision_of(league.project) != planned.league.revision:
                planned = plan_files(league.project, files, options)
            approve(plan := planned.reported(report), report)
            if plan.relation.kind == Relation.IN_DOUBT:
                raise RelationInDoubt(plan.relation)
            result = _result(stored, plan, report)
            if apply_plan(league.project, planned, stored, texts):
                note_change(league, by)
            stored.project, stored.result = league.project, result.as_json()
            stored.save()
            if attempt:
                attempt.finish(stored.result)
    except BaseException:
        _discard(DebateImport.objects.filter(pk=stored.pk, project=None))
        raise
    return result


def plan_files(
    project: Project | None, files: Sequence[ReadFile], options: DebateOptions
) -> DebatePlan:
    rule = league_of(project).rule if project else League.Rule.WINNER
    return DebatePlan(KnownLeague(project), files, options, rule)


def _result(stored: DebateImport, plan: Plan, report: Report) -> DebateImportResult:
    counts, rows = plan.counts, plan.rows() if plan.counts[Fate.IN_DOUBT] else ()
    return DebateImportResult(
        import_id=stored.pk,
        added=counts[Fate.NEW],
        updated=counts[Fate.CHANGED],
        unchanged=counts[Fate.SAME],
        in_doubt=[row for row in rows if row.fate == Fate.IN_DOUBT],
        rejected=sorted(report.rejected, key=lambda each: (each.file, each.line)),
        warnings=report.warnings,
        counts=fate_counts(counts),
        relation=plan.relation,
        missing_rows=plan.missing_rows,
        unread=listed_unread(report.unread),
    )


def sweep_transcripts(project: Project) -> None:
    """Delete the text of deleted debates, and what imports left when they were killed."""
    unused = Transcript.objects.filter(debate_import__project=project, debate=None)
    delete_in_batches(unused.exclude(former_debate_id__in=project.debates.values("pk")), 500)
    old = Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    _discard(DebateImport.objects.filter(old | Q(job__finished_at__isnull=False), project=None))


def _discard(imports: QuerySet[DebateImport]) -> None:
    for stored in imports:
        delete_in_batches(stored.transcripts.all(), 500)
        stored.delete()
