"""Giving an empty project the setup of the study whose raw judgments it imports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import orjson
from django.utils import timezone
from rest_framework_dataclasses.serializers import DataclassSerializer

from annotation.common.errors import Refusal
from annotation.common.files.report import Report
from annotation.common.files.sources import Source, is_storable
from annotation.corpus.formats.definitions import is_as_shipped
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.records import Type
from annotation.corpus.formats.setup import MOST, RunSetup, Setup, TypeSetup
from annotation.corpus.formats.study_rows import SPLITS
from annotation.corpus.formats.values import person_key
from annotation.corpus.models import LeftOut
from annotation.corpus.readers.files import USUAL_TYPES, CorpusFiles
from annotation.importing.actions.steps.adding_questions import room_in
from annotation.importing.queries import types_of
from annotation.labelling.audits.models import AuditStep
from annotation.labelling.models import Mark
from annotation.labelling.scores.models import Ensemble, ModelRun
from annotation.labelling.scores.thresholds import Tally
from annotation.projects.models import Project
from annotation.projects.queries import from_files
from annotation.questions.defaults import DEFAULT_GUIDELINES, DEFAULT_TYPES
from annotation.questions.models import MOST_ANSWERS, PropositionType, VoteMethod
from annotation.questions.options import folded, keys_by_name
from annotation.study.guidelines.actions.guidelines import checked_guideline
from annotation.study.guidelines.actions.types import MAX_TYPES, checked_key, checked_wording
from annotation.study.settings.actions import change_settings

SETTINGS = ("overlap", "heldout_overlap_share", "recall_target", "audit_share")
DEFAULT_WORDINGS = {(each.name, each.question) for each in DEFAULT_TYPES}
OWN_GUIDELINE = (
    "The project already has a guideline of its own for a type, so that was kept, and the "
    "imported answers count as given under it."
)


@dataclass
class Adopted:
    """The rows that were made. Rounds, runs and routings are ids, by their numbers in the file."""

    rounds: dict[int, int] = field(default_factory=dict)
    runs: dict[int, int] = field(default_factory=dict)
    routings: dict[int, int] = field(default_factory=dict)
    # The types whose guideline versions are now numbered as in the file.
    types: list[int] = field(default_factory=list)
    # The types that are finished by audit.
    audited: list[int] = field(default_factory=list)
    made_sample: bool = False


def corpus_files(
    project: Project | None,
    sources: Sequence[Source],
    options: ImportOptions,
    limit: int | None = None,
) -> CorpusFiles:
    """The files as this project reads them; None stands for one that the import creates."""
    types = types_of(project) if project else USUAL_TYPES
    read_setup = None if options.machine else setup_reader(project)
    files = CorpusFiles(sources, types, options, limit, read_setup, room_in(project))
    for name in from_files(project).values_list("name", flat=True) if project else ():
        files.reading.stored_names.setdefault(person_key(name), []).append(name)
    return files


def setup_reader(project: Project | None) -> Callable[[str], Setup | None] | None:
    """None if the project has a study of its own, which a file must not rearrange."""
    if project and (
        project.propositions(manager="stored").exists()
        or Project.objects.filter(pk=project.pk).exclude(split_at=None).exists()
    ):
        return None
    return _read_setup


def _read_setup(text: str) -> Setup | None:
    """None if the text is damaged."""
    try:
        serializer: DataclassSerializer[Setup] = DataclassSerializer(
            dataclass=Setup, data=orjson.loads(text)
        )
    except orjson.JSONDecodeError:
        return None
    try:
        is_sound = serializer.is_valid() and _holds_together(serializer.validated_data)
    except Refusal:  # of a question's definition
        return None
    return serializer.validated_data if is_sound else None


def _holds_together(setup: Setup) -> bool:
    specs = {each.key: each.spec for each in setup.types}
    keys = set(specs)
    results = [result for run in setup.runs for result in run.results]
    shape = {name: len(counts) for name, counts in asdict(Tally.of([], [])).items()}
    return _edits_hold_together(setup) and (
        len(keys) == len(setup.types) <= MAX_TYPES
        and all(each.guidelines for each in setup.types)
        and all(each.vote_method in VoteMethod.values for each in setup.types)
        and all(each.most_answers <= MOST_ANSWERS for each in setup.types)
        and not (setup.types and all(each.is_retired for each in setup.types))
        and len({each.number for each in setup.rounds}) == len(setup.rounds)
        and all(
            0 <= position < len(each.lines)
            for each in setup.types
            for guideline in each.guidelines
            for position in guideline.lines
        )
        and all(
            0 <= count <= MOST
            for each in results
            for tally in (*each.tallies.values(), *each.starter_tallies.values())
            for counts in tally.values()
            for count in counts
        )
        and all(len({r.type for r in run.results}) == len(run.results) for run in setup.runs)
        and keys.issuperset(each.type for each in results)
        and keys.issuperset(each.type for each in setup.routings)
        and all(
            each.type in keys and specs[each.type].default and each.kind in AuditStep.Kind.values
            for each in setup.audit_steps
        )
        and all(
            {name: len(it) for name, it in each.starter_tallies.get(ensemble, {}).items()} == shape
            for each in results
            for ensemble in Ensemble.values
            if each.starter_tallies
        )
        and all(
            {name: len(counts) for name, counts in each.tallies.get(ensemble, {}).items()} == shape
            for each in results
            for ensemble in Ensemble.values
            if each.is_learnt
            # A run that only proposes spans has no tally.
            and (each.tallies or (specs[each.type].default and not specs[each.type].span_labels))
        )
        and all(
            (each.run or 0) <= len(setup.runs) and each.ensemble in Ensemble.values
            for each in setup.routings
        )
    )


def _edits_hold_together(setup: Setup) -> bool:
    made: set[str] = set()
    # Nothing is made from a proposition that is made later, or edits would go round in a circle.
    for pair in reversed(setup.origins):
        if len(pair) != 2 or pair[0] == pair[1] or pair[1] in made:
            return False
        made.add(pair[0])
    return (
        len({each.id for each in setup.left_out}) == len(setup.left_out)
        and {it.id for it in setup.left_out}.issuperset(origin for _, origin in setup.origins)
        and all(it.reason in LeftOut.values and it.split in SPLITS for it in setup.left_out)
        and all(is_storable("".join(each.extra)) for each in setup.left_out)
        and all(each.status in Mark.Status.values for each in setup.marks)
    )


def adopt(project: Project, setup: Setup, report: Report) -> Adopted:
    """The caller holds the project's lock."""
    change_settings(project, **{name: getattr(setup, name) for name in SETTINGS})
    adopted, types = Adopted(made_sample=setup.is_sample and not project.is_sample), {}
    project.is_sample |= setup.is_sample
    project.split_at = timezone.now() if setup.is_split else None
    project.split_seed = setup.split_seed
    project.save(update_fields=["is_sample", "split_at", "split_seed"])
    for given in setup.types:
        types[given.key] = own = _adopt_type(project, given)
        if _adopt_guidelines(own, given):
            adopted.types.append(own.pk)
        else:
            report.warn(OWN_GUIDELINE, own.name)
    for each in setup.rounds:
        adopted.rounds[each.number] = project.rounds.create(**asdict(each)).pk
    for number, run in enumerate(setup.runs, 1):
        adopted.runs[number] = _add_run(project, run, types).pk
    for number, routing in enumerate(setup.routings, 1):
        run_id = adopted.runs.get(routing.run or 0)
        fields = _without(routing, "type", "run")
        adopted.routings[number] = types[routing.type].routings.create(run_id=run_id, **fields).pk
    for step in setup.audit_steps:
        types[step.type].audit_steps.create(**_without(step, "type"))
    adopted.audited = sorted({types[each.type].pk for each in setup.audit_steps})
    project.types.filter(pk__in=adopted.audited).update(is_audited=True)
    return adopted


def redefine(project: Project, types: Iterable[Type]) -> None:
    """The caller holds the project's lock."""
    for each in types:
        own = project.types.get(key=each.key)
        if own.items(manager="stored").exists():
            raise Refusal(f"{own.name} came into use while the file was read. Import it again.")
        own.spec = each.spec
        own.save(update_fields=["kind", "definition"])


def _adopt_type(project: Project, given: TypeSetup) -> PropositionType:
    own = project.types.filter(key=given.key).first() or PropositionType(
        project=project, key=checked_key(project, given.key, given.name)
    )
    if own.pk is None or (own.name, own.question) in DEFAULT_WORDINGS:
        own.name, own.question = checked_wording(project, given.name, given.question, own.pk)
    if own.pk is None or own.is_retired or is_as_shipped(own.key, own.spec):
        own.spec = given.spec
    own.is_retired = given.is_retired
    if given.vote_method:
        own.vote_method, own.min_confidence = given.vote_method, given.min_confidence
        own.most_answers = given.most_answers
    own.has_asked_more |= given.has_asked_more
    own.save()
    return own


def _adopt_guidelines(own: PropositionType, given: TypeSetup) -> bool:
    """False if the type's versions are not the first of the file's."""
    default = DEFAULT_GUIDELINES.get(given.key, "")
    bodies = [checked_guideline(given.body(each) or default) for each in given.guidelines]
    known = [each.body.strip() for each in own.guidelines.order_by("version")]
    if known != bodies[: len(known)]:
        return False
    for version in range(len(known) + 1, len(bodies) + 1):
        holds = given.guidelines[version - 1].earlier_labels_hold
        own.guidelines.create(version=version, body=bodies[version - 1], earlier_labels_hold=holds)
        own.guideline_version = version
        own.holds_from_version = own.holds_from_version if holds else version
    own.save(update_fields=["guideline_version", "holds_from_version"])
    return True


def _add_run(project: Project, given: RunSetup, types: Mapping[str, PropositionType]) -> ModelRun:
    """Its figures travel and its weights do not, which makes it a pruned run."""
    now = timezone.now()
    fields = _without(given, "is_borrowed", "results")
    run = project.runs.create(**fields, finished_at=now, scored_at=now, pruned_at=now)
    if given.is_borrowed:
        run.borrowed_from = run
        run.save(update_fields=["borrowed_from"])
    for result in given.results:
        asked = types[result.type]
        keys = keys_by_name(asked.spec.options)
        options = {
            keys[folded(name)]: asdict(figures)
            for name, figures in result.options.items()
            if folded(name) in keys
        }
        # Only weighted counts are not whole.
        tallies = {
            ensemble: {side: [n if n % 1 else int(n) for n in each] for side, each in tally.items()}
            for ensemble, tally in result.tallies.items()
        }
        figures = _without(result, "type", "options", "tallies")
        run.results.create(type=asked, options=options, tallies=tallies, **figures)
    return run


def _without(part: object, *names: str) -> dict[str, Any]:
    return {name: value for name, value in vars(part).items() if name not in names}
