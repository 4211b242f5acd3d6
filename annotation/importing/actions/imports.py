"""Adding propositions, labels and links to a project: wholly, or not at all."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import Q

from annotation.analyses.keeping import keep_readings
from annotation.common.errors import Refusal
from annotation.common.files.plan import Fate, Plan, Relation, RelationInDoubt
from annotation.common.files.report import Rejection, Report
from annotation.common.files.sources import Source
from annotation.common.sql import large_cache
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.parser import checked_record
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import Record
from annotation.corpus.models import CorpusImport
from annotation.importing.actions.planning import (
    Planned,
    earlier_choices,
    plan_import,
    plan_records,
)
from annotation.importing.actions.saving import Saving
from annotation.importing.actions.steps import accounting
from annotation.importing.actions.steps.arriving import Overtaken
from annotation.importing.contents import Contents
from annotation.importing.queries import preview_basis, types_of
from annotation.importing.summaries import outcome_of, warnings_in_full
from annotation.jobs.attempt import Attempt
from annotation.labelling.actions.setting_aside import set_aside
from annotation.labelling.votes.actions import count_votes
from annotation.projects.models import Member, Project
from annotation.projects.queries import find_project, from_files
from annotation.quality.actions import update_counts

MAX_TRIES = 5
# In these a large import lets others change the project while it saves, and may be overtaken.
POLITE_TRIES = 2
SAVING_FROM = 0.65


@dataclass(frozen=True)
class ImportResult:
    import_id: int
    # New propositions; rows that added nothing; stored propositions that were changed.
    added: int
    unchanged: int
    updated: int
    labels: int
    links: int
    rejected: list[Rejection]
    warnings: list[str]
    # As in the plan. The counts are of rows, by fate.
    counts: dict[str, int]
    relation: Relation
    missing_rows: int
    moved: int


def import_files(
    project: Project | str,
    files: Sequence[Path | str | Source],
    options: ImportOptions | None = None,
    by: Member | None = None,
    attempt: Attempt | None = None,
    approve: Callable[[Plan, Report], object] | None = None,
) -> ImportResult:
    """Import files or folders of any known format, here and now.

    A project that is given by name is created if need be, but only if the import succeeds.
    With an `attempt`, that job shows the progress, and ends in the import's own transaction.
    `approve` sees the plan that is about to be applied, and may refuse it.
    """
    sources = [each if isinstance(each, Source) else Source.of(each) for each in files]
    show = attempt.report if attempt else None
    return _Import(", ".join(each.name for each in sources), by, attempt, approve).run(
        project, lambda found: plan_import(found, sources, options or ImportOptions(), show=show)
    )


def add_records(
    project: Project, records: Iterable[Record], name: str, by: Member | None = None
) -> ImportResult:
    """Import records that code has made. `name` is what the list of imports calls them."""
    types = types_of(project)
    checked = [checked_record(record, types, name, n) for n, record in enumerate(records, 1)]
    return _Import(name, by).run(
        project,
        lambda _: plan_records(project, checked, Reading(types, ImportOptions()), trusts_ids=True),
    )


@dataclass(frozen=True)
class _Import:
    name: str
    by: Member | None
    attempt: Attempt | None = None
    approve: Callable[[Plan, Report], object] | None = None

    def run(
        self,
        target: Project | str,
        plan: Callable[[Project | None], AbstractContextManager[Planned]],
    ) -> ImportResult:
        """Two imports at once are each planned without the other, so one starts again."""
        for number in range(MAX_TRIES):
            project = target if isinstance(target, Project) else find_project(target.strip())
            basis = preview_basis(project)
            try:
                with plan(project) as planned:
                    insists = number >= POLITE_TRIES
                    result = self._apply(project or str(target), basis, planned, insists)
            except Overtaken:
                continue
            stored = CorpusImport.objects.select_related("project").only("project")
            project = stored.get(pk=result.import_id).project
            if result.labels and from_files(project).exists():
                update_counts(project)
            keep_readings(project)
            return result
        raise Refusal("Other imports kept changing the project. Try again when they have finished.")

    def _apply(
        self, target: Project | str, basis: str, planned: Planned, insists: bool
    ) -> ImportResult:
        reading, attempt = planned.reading, self.attempt
        if self.approve:
            self.approve(planned.plan, reading.report)
        if planned.plan.relation.kind == Relation.IN_DOUBT:
            raise RelationInDoubt(planned.plan.relation)
        outcome = outcome_of(planned.plan, reading.report)
        if reading.found.made_columns:
            # Their names stand in headers, which a pseudonymous export must know.
            outcome["annotators"] = list(reading.annotators.values())
        if attempt:
            attempt.report(SAVING_FROM, "Saving")
        stored = CorpusImport(
            file_name=self.name[:255],
            created_by=self.by,
            formats=list(reading.formats),
            columns=list(planned.stage.columns),
            outcome=outcome,
        )
        saving = Saving(stored, planned, basis, attempt.writing if attempt else transaction.atomic)
        with large_cache(), saving.into(target, insists=insists):
            _set_authors_aside(stored, reading.set_aside)
            if planned.plan.totals["labels"] or planned.reworded:
                count_votes(stored.project)
            result = _record(stored, planned)
            if attempt:
                attempt.finish(warnings_in_full(asdict(result) | {"unread": outcome["unread"]}))
            return result


def _set_authors_aside(stored: CorpusImport, marked: set[str]) -> None:
    """Those that the file marks, and those who were set aside before it brought more answers."""
    people = stored.project.members.filter(Q(name__in=marked) | ~Q(set_aside_at=None), user=None)
    for each in people:
        if each.judgments.filter(corpus_import=stored).exists():
            set_aside(each)


def _record(stored: CorpusImport, planned: Planned) -> ImportResult:
    plan, stage, report = planned.plan, planned.stage, planned.reading.report
    rejected = sorted(report.rejected, key=lambda each: (each.file, each.line))
    counts = {fate.value: plan.counts[fate] for fate in Fate}
    totals = plan.totals | {"unchanged": counts[Fate.SAME], "missing_rows": plan.missing_rows}
    parts, options = accounting.parts_of(stored, stage), planned.reading.options
    # A file of labels between two versions of a transcript hands the choices on.
    is_cut = planned.reading.has_cut_text
    choices = options.lasting if is_cut else earlier_choices(stored.project, plan)
    contents = Contents(parts, stage.digest, options.as_new, planned.repeated, choices)
    contents.mapping = options.mapping
    if not options.machine:
        contents.people = list(filter(None, planned.reading.annotators.values()))
    stored.contents = contents.as_json()
    stored.counts, stored.warnings = totals | counts, report.warnings
    stored.rejected = [asdict(each) for each in rejected]
    stored.save()
    return ImportResult(
        stored.pk,
        **totals,
        rejected=rejected,
        warnings=stored.warnings,
        counts=counts,
        relation=plan.relation,
    )
