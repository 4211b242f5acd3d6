"""What importing some files would do, found by taking every step but the last."""

import filecmp
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

from django.db.models.fields.json import KT

from annotation.common.errors import Refusal
from annotation.common.files import limits
from annotation.common.files.plan import Fate, Plan, Relation
from annotation.common.files.sources import Source
from annotation.common.runs import Runs, runs_of
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.reading import Reading
from annotation.corpus.formats.records import Record
from annotation.corpus.queries import extra_columns
from annotation.corpus.readers.files import CorpusFiles
from annotation.corpus.readers.speech.labels import name_key
from annotation.importing.actions.steps import accounting, applying, machines
from annotation.importing.actions.steps.annotators import Rereading, former_names, rereading_for
from annotation.importing.actions.steps.identifying import Identified, identify
from annotation.importing.actions.steps.inheriting import inherit
from annotation.importing.actions.steps.reconciling import Reconciler
from annotation.importing.actions.steps.setting_up import corpus_files
from annotation.importing.actions.steps.staging import Stage, new_stage
from annotation.importing.queries import types_of
from annotation.projects.models import Project

READING_SHARE, CHECKING_SHARE = 0.5, 0.15
NAMED_TWICE = "A file was given twice, and read once."
OLDER_VERSION = "These rows were imported before, so their changes may undo later corrections."
CHOICES_KEPT = (
    "The earlier version's choices of speakers, stage directions and language were kept, "
    "where you made no others."
)
MAPPING_KEPT = (
    "The earlier version's choices of which columns hold answers, and what their values mean, "
    "were kept, where you made no others."
)
Show = Callable[[float, str], None]


@dataclass(frozen=True)
class Planned:
    # Its totals are the "added", "updated" and "moved" propositions, the "labels" and the "links".
    plan: Plan
    reading: Reading
    # The rest is for applying it.
    stage: Stage
    reworded: dict[int, str]
    repeated: dict[str, Runs]


@contextmanager
def plan_import(
    project: Project | None,
    sources: Sequence[Source],
    options: ImportOptions,
    watch: Callable[[CorpusFiles], Iterable[Record]] = iter,
    show: Show | None = None,
) -> Iterator[Planned]:
    """The plan of the whole files. Nothing is stored.

    `watch` passes the records on. It sees the files first, so it has them even after a refusal.
    """
    is_again = [any(_is_copy(it, other) for other in sources[:n]) for n, it in enumerate(sources)]
    once = [each for each, again in zip(sources, is_again, strict=True) if not again]
    lines = sum(source.count_lines() for source in once) if show else 0

    given, options = options, _with_earlier_mapping(project, once, options)

    def plan_with(chosen: ImportOptions, rereading: Rereading) -> AbstractContextManager[Planned]:
        corpus = corpus_files(project, once, chosen)
        rereading.apply_to(corpus.reading)
        for each in compress(sources, is_again):
            corpus.reading.report.warn(NAMED_TWICE, each.name)
        if options != given:
            corpus.reading.report.warn(MAPPING_KEPT)
        if chosen != options:
            corpus.reading.report.warn(CHOICES_KEPT)
        return plan_records(project, watch(corpus), corpus.reading, show, lines)

    # Only a plan can tell what the files are a version of.
    with plan_with(options, Rereading()) as planned:
        inherited = _with_earlier_choices(project, planned)
        rereading = rereading_for(project, planned.plan, planned.stage, planned.reading)
        if (inherited, rereading) == (options, Rereading()):
            yield planned
            return
    with plan_with(inherited, rereading) as planned:
        yield planned


def _with_earlier_mapping(
    project: Project | None, sources: Sequence[Source], options: ImportOptions
) -> ImportOptions:
    """The files are first planned without labels, since their rows may need the mapping."""
    if project is None or options.without_labels or options.as_new:
        return options
    standing = project.imports.filter(taken_back_at=None)
    types = types_of(project)
    earlier = {
        pk: it
        for pk, it, whose in standing.values_list("id", "contents__mapping", KT("outcome__machine"))
        if it
        and name_key(whose or "") == name_key(options.machine)
        and inherit(options, it, types) != options
    }
    if not earlier:
        return options
    columns = {name: it for name, it in options.columns.items() if ":" not in it}
    bare = replace(
        options, without_labels=True, columns=columns, labels={}, add_options={}, machine=""
    )
    with suppress(Refusal):
        corpus = corpus_files(project, sources, bare)
        with plan_records(project, corpus, corpus.reading) as planned:
            if before := earlier.get(_mapped_version(planned.plan.relation, options, earlier)):
                return inherit(options, before, types, corpus.reading.columns)
    return options


def _mapped_version(relation: Relation, options: ImportOptions, mapped: Collection[int]) -> int:
    """Read with no mapping, a file is most like an import that had none, though a later one did."""
    first = relation.version_of or 0
    if not first or first in mapped or options.as_version_of:
        return first
    later = [it.id for it in relation.candidates if it.is_namesake and it.id in mapped]
    return max([first, *later])


def _with_earlier_choices(project: Project | None, planned: Planned) -> ImportOptions:
    """Else a transcript that has grown would bring back its moderator, and undo merged names."""
    reading = planned.reading
    if not reading.has_cut_text:
        return reading.options
    before = earlier_choices(project, planned.plan)
    given, met = reading.options, set(map(name_key, reading.speakers))
    kept = {name: value for name, value in before.items() if getattr(given, name) in (None, "")}
    # A speaker who was missed is not met until they are named.
    met |= set(map(name_key, kept.get("also_speakers", ())))
    met -= set(map(name_key, given.speakers))
    names = {old: new for old, new in before.get("speakers", {}).items() if name_key(old) in met}
    return replace(given, **kept, speakers=names | given.speakers)


def earlier_choices(project: Project | None, plan: Plan) -> dict[str, Any]:
    if not (project and (earlier := plan.relation.version_of)):
        return {}
    return project.imports.values_list("contents__choices", flat=True).get(pk=earlier) or {}


def _check_columns(project: Project | None, stage: Stage) -> None:
    stored = extra_columns(project) if project else []
    if (count := len({*stored, *stage.columns})) > max(limits.MAX_OWN_COLUMNS, len(stored)):
        raise Refusal(
            f"A project has at most {limits.MAX_OWN_COLUMNS:,} columns of its own, and this would "
            f"make {count:,}. Leave some out."
        )


def _is_copy(source: Source, other: Source) -> bool:
    if source.name != other.name:
        return False
    return source.path == other.path or filecmp.cmp(source.path, other.path, shallow=False)


@contextmanager
def plan_records(
    project: Project | None,
    records: Iterable[Record],
    reading: Reading,
    show: Show | None = None,
    expected: int = 0,
    trusts_ids: bool = False,
) -> Iterator[Planned]:
    """With `trusts_ids`, a record with a new id is new, whatever its text."""
    show, options, report = show or (lambda share, words: None), reading.options, reading.report
    machine = machines.machine_to_import(project, options.machine) if options.machine else None
    if machine and machine.is_hidden:
        report.warn(machines.HIDDEN)
    with new_stage(options.machine) as stage:
        for count in stage.load(records, reading):
            show(READING_SHARE * count / max(expected, count), "Reading")
        _check_columns(project, stage)
        is_known = trusts_ids and all(all(each.has_ids) for each in stage.files.values())
        found = Identified() if is_known else identify(project, stage, options, report)
        specs = {each.key: each.spec for each in reading.types}
        reconciler = Reconciler(
            stage, project, report, found.corrected, options.add_doubtful, specs, machine=machine
        )
        if not options.add_doubtful:
            reconciler.former_names = former_names(project, stage, found.relation.version_of)
        for fraction in reconciler.run():
            show(READING_SHARE + CHECKING_SHARE * fraction, "Comparing with the project")
        show(READING_SHARE + CHECKING_SHARE, "Comparing with the project")
        repeated: dict[str, Runs] = {name: runs_of(it) for name, it in reconciler.repeated.items()}
        repeated["link"] = accounting.settle_links(project.pk if project else 0, stage)
        applying.prepare(stage, specs)
        if project and not options.machine:
            machines.check_not_a_machines(project, stage)
        plan = Plan(
            found.relation,
            accounting.counts_of(report.rejected),
            partial(accounting.planned_rows, stage, report.rejected),
            found.missing_rows,
            accounting.totals_of() | {"moved": found.moved_rows},
        )
        is_new_machine = options.machine and not machine
        if (
            found.twin
            and plan.counts[Fate.CHANGED]
            and plan.totals["updated"]
            and not is_new_machine
        ):
            report.warn(OLDER_VERSION, f"{found.twin.file_name}, import {found.twin.pk}")
        yield Planned(plan, reading, stage, reconciler.reworded, repeated)
