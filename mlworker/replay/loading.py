"""A labelled file, as a project that has none of its labels yet and the truths that go with it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from annotation.common.errors import Refusal
from annotation.corpus.formats.options import ImportOptions
from annotation.corpus.formats.records import Record
from annotation.importing.actions.imports import add_records, import_files
from annotation.labelling.models import State
from annotation.labelling.queries.outcomes import outcome_batches
from annotation.projects.actions.projects import create_project
from annotation.projects.models import Project
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec
from annotation.study.guidelines.actions.adding import Proposed, add_question
from mlworker.queries.columns import cells_in, readable_columns
from mlworker.replay.people import KnownItem, Truths

FEWEST_PROPOSITIONS = 20
LABELLED = "Replayed file"


class Asked(NamedTuple):
    key: str
    name: str
    spec: Spec


def load(
    file: str,
    options: ImportOptions,
    questions: Sequence[Asked],
    columns: list[str] | None,
    say: Callable[[str], None],
) -> tuple[Project, Truths]:
    """The file is imported as usual, so its final labels follow the rule of every project.

    With no `questions` they are the four default ones, and those that the file itself describes.
    """
    labelled = _project_with(LABELLED, questions) if questions else create_project(LABELLED)
    if rejected := import_files(labelled, [file], options).rejected:
        raise Refusal(str(rejected[0]))
    labelled.refresh_from_db()
    truths = _truths_in(labelled)
    used = {key for _, key in truths}
    asked = [Asked(it.key, it.name, it.spec) for it in active_types(labelled) if it.key in used]
    ids = {id_ for id_, _ in truths}
    # With no default, nothing can stand in for a label that is missing.
    needed = [each.key for each in asked if not each.spec.default]
    kept = {id_ for id_ in ids if all((id_, key) in truths for key in needed)}
    if len(kept) < FEWEST_PROPOSITIONS:
        raise Refusal(
            f"{file}: a replay needs at least {FEWEST_PROPOSITIONS} propositions with final "
            f"labels for {', '.join(truths.specs)}, and this file has {len(kept)}. Name its "
            "questions with --project, or with --question, --kind and --option. If a column is "
            "not called by its question's key, add --column HEADER=KEY."
        )
    if lacking := labelled.propositions.count() - len(kept):
        say(f"Left out for want of a final label: {lacking:,} propositions.")
    if columns is not None:
        labelled.shown_columns = columns
    project, shown = _project_with("Replay", asked), readable_columns(labelled)
    rows = labelled.propositions.order_by("id").values_list("external_id", "text", "group", "extra")
    records = (
        Record(
            id_, text, group=group, extra=cells_in([it for it in shown if it != "group"], "", extra)
        )
        for id_, text, group, extra in rows
        if id_ in kept
    )
    add_records(project, records, "The file without its labels")
    project.shown_columns = shown
    project.save(update_fields=["shown_columns"])
    return project, truths


def _project_with(name: str, questions: Sequence[Asked]) -> Project:
    project = create_project(name, schemes=())
    for each in questions:
        add_question(project, None, Proposed(each.key, each.name, "", "", each.spec))
    return project


def _truths_in(project: Project) -> Truths:
    ids = dict(project.propositions.values_list("id", "external_id"))
    types = {each.pk: each for each in active_types(project)}
    truths = Truths({each.key: each.spec for each in types.values()})
    # The machine's labels after an audit are nobody's truth.
    final = project.items.filter(state=State.FINAL, type__in=types).exclude(label=None)
    for batch in outcome_batches(final):
        for item, outcome in batch:
            key = ids[item.proposition_id], types[item.type_id].key
            truths[key] = KnownItem(*key, truths.specs[key[1]], outcome.answer)
    return truths
