"""Adding propositions, labels and links to a project: wholly, or not at all."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import Q

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.files.plan import Fate, Plan, Relation, RelationInDoubt
from annotation.common.files.report import Rejection, Report
from annotation.common.files.sources import Source
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.parser import checked_record
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import Record
from annotation.corpus.models import CorpusImport
from annotation.corpus.queries import corpus_revision
from annotation.importing.actions.planning import (
    Planned,
    earlier_choices,
    plan_import,
    plan_records,
)
from annotation.importing.actions.steps import accounting, applying
from annotation.importing.actions.steps.adding_options import add_options
from annotation.importing.actions.steps.adding_questions import add_questions, keep_only_exported
from annotation.importing.actions.steps.moving_edits import take_edits
from annotation.importing.actions.steps.setting_up import adopt, redefine, setup_reader
from annotation.importing.actions.steps.staging import large_cache
from annotation.importing.contents import Contents
from annotation.importing.queries import preview_basis, types_of
from annotation.importing.summaries import outcome_of, warnings_in_full
from annotation.jobs.attempt import Attempt
from annotation.labelling.actions.setting_aside import set_aside
from annotation.labelling.models import Judgment
from annotation.labelling.votes.actions import count_votes
from annotation.projects.actions.projects import find_or_create_project
from annotation.projects.models import Member, Project
from annotation.projects.queries import find_project, from_files
from annotation.quality.actions import update_counts
from annotation.study.settings.actions import show_new_topics

MAX_TRIES = 5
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
        for _ in range(MAX_TRIES):
            project = target if isinstance(target, Project) else find_project(target.strip())
            basis = preview_basis(project)
            with plan(project) as planned:
                result = self._apply(project or str(target), basis, planned)
            if result:
                stored = CorpusImport.objects.select_related("project").only("project")
                project = stored.get(pk=result.import_id).project
                if result.labels and from_files(project).exists():
                    update_counts(project)
                return result
        raise Refusal("Other imports kept changing the project. Try again when they have finished.")

    def _apply(self, target: Project | str, basis: str, planned: Planned) -> ImportResult | None:
        """None if the project is no longer the one that was planned for."""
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
        with large_cache(), attempt.writing() if attempt else transaction.atomic():
            is_new = isinstance(target, str) and find_project(target.strip()) is None
            project = target if isinstance(target, Project) else find_or_create_project(target)
            project.lock()
            project.refresh_from_db(fields=["split_at"])
            is_changed = corpus_revision(project) if is_new else preview_basis(project) != basis
            if is_changed or _is_overtaken(project, planned):
                return None
            adopted = adopt(project, reading.setup, reading.report) if reading.setup else None
            if reading.formats and not reading.setup:
                show_new_topics(project, planned.stage.columns)
            stored = project.imports.create(
                file_name=self.name[:255],
                created_by=self.by,
                formats=list(reading.formats),
                columns=list(planned.stage.columns),
                outcome=outcome,
            )
            add_questions(stored, reading.offered.values())
            redefine(project, reading.found.redefined.values())
            add_options(stored, reading.found.widened.values())
            applying.apply(stored, planned.stage, planned.reworded, adopted)
            _set_authors_aside(stored, reading.set_aside)
            if reading.setup:
                take_edits(stored, reading.setup)
            if is_new:
                keep_only_exported(project, reading)
            count_votes(project)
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


def _is_overtaken(project: Project, planned: Planned) -> bool:
    """By a split, or by an answer to a text that was to be reworded."""
    by_hand = Judgment.stored.filter(corpus_import=None)
    return bool(planned.reading.setup and not setup_reader(project)) or any(
        by_hand.filter(item__proposition__in=batch).exists() for batch in batches(planned.reworded)
    )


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
