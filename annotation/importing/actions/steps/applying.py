"""From the staged rows to propositions, items, labels and links."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import Max

from annotation.common.batches import batches
from annotation.common.files.json_objects import to_json
from annotation.common.sql import analyse, execute, fetch
from annotation.corpus.formats.records import LabelRecord
from annotation.corpus.models import CorpusImport, Split
from annotation.importing.actions.steps import adding_labels, correcting, machines, placing
from annotation.importing.actions.steps.selection import EVERY_ROW, STORED_ROWS, Selection
from annotation.importing.actions.steps.setting_up import Adopted
from annotation.importing.actions.steps.staging import Stage, insert
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.actions.submissions import MAX_SECONDS
from annotation.labelling.models import Item, Queue
from annotation.labelling.queries.outcomes import outcomes_in_file
from annotation.questions.spans import spans_to_json
from annotation.questions.spec import Spec


def prepare(stage: Stage, specs: Mapping[str, Spec]) -> None:
    """The work that needs no lock: each set's labels, and what they make of a new item."""
    for sets in stage.sets_in_use():
        if stage.machine:
            sets = [(n, tuple(map(machines.with_short_reason, labels))) for n, labels in sets]
        insert("staged_label", [row for each in sets for row in _label_rows(*each)])
        insert("staged_item", [row for each in sets for row in _item_rows(*each, specs)])
    execute("CREATE UNIQUE INDEX staged_labels ON staged_label (label_set, position)")
    execute("CREATE INDEX staged_items ON staged_item (label_set)")
    execute("CREATE INDEX staged_positions ON staged_position (external_id)")
    # Under the lock, nothing reads every row to find the few, or none, that it is about.
    execute("CREATE INDEX staged_changes ON staged_row (stored_id) WHERE has_new_details = 1")
    execute("CREATE INDEX staged_labelled ON staged_row (n) WHERE label_set > 0")
    execute("CREATE INDEX staged_additions ON staged_row (n) WHERE stored_id > 0")
    analyse("staged_row", "staged_label", "staged_item", "staged_position", rows=stage.records)


def _label_rows(label_set: int, labels: Sequence[LabelRecord]) -> Iterator[tuple[Any, ...]]:
    for position, label in enumerate(labels):
        _, _, spans, *details = label.answer
        yield (
            *(label_set, position, label.type, label.annotator, label.answer.value),
            *(to_json(spans_to_json(spans)) if spans else None, *details),
            label.seconds and min(label.seconds, MAX_SECONDS),
            label.answered_at and connection.ops.adapt_datetimefield_value(label.answered_at),
            label.queue or Queue.IMPORTED.value,
            *(label.shown_label, label.note, label.is_raised, label.is_adjudication),
            *(label.spans_proposed, label.is_simulated, label.guideline_version, label.routing),
            *(label.judgments_seen, label.probability),
        )


def _item_rows(
    label_set: int, labels: Sequence[LabelRecord], specs: Mapping[str, Spec]
) -> Iterator[tuple[Any, ...]]:
    for position, (key, outcome) in enumerate(outcomes_in_file(labels, specs).items()):
        state, origin, dispute = map(str, (outcome.state, outcome.origin, outcome.dispute))
        yield (
            label_set,
            position,
            key,
            state,
            len(outcome.answers),
            outcome.option,
            outcome.label,
            origin,
            dispute,
        )


def values_for(corpus_import: CorpusImport) -> dict[str, Any]:
    """The parameters that the steps' statements share."""
    return {
        "project": corpus_import.project.pk,
        "import": corpus_import.pk,
        "now": connection.ops.adapt_datetimefield_value(corpus_import.created_at),
        "split": Split.HELDOUT.value if corpus_import.project.split_at else "",
    }


def apply(
    corpus_import: CorpusImport,
    stage: Stage,
    reworded: Mapping[int, str],
    adopted: Adopted | None,
    *,
    has_propositions: bool = False,
    has_labels: bool = False,
) -> None:
    """Whatever changes stored rows needs the project's lock.

    `reworded` has the id of each one's new wording. `has_propositions` says that the new ones are
    stored already, and `has_labels` that their items and judgments are too.
    """
    project, given = corpus_import.project, values_for(corpus_import)
    correcting.reword(corpus_import, reworded)
    # Only now, since a new wording in training or eval comes with items that wait.
    last_item = Item.objects.aggregate(last=Max("id"))["last"] or 0
    added = 0 if has_propositions else add_propositions(given, EVERY_ROW)
    analyse("annotation_proposition", "annotation_propositiontype", rows=added)
    correcting.correct(given)
    if not has_labels:
        adding_labels.name_labels(project)
    if stage.machine:
        machines.add_answers(corpus_import, stage.machine, given)
        return
    if adopted:
        placing.number_labels(adopted)
        if project.split_at:
            placing.take_splits(given)
    rows = STORED_ROWS if has_labels else EVERY_ROW
    adding_labels.find_targets(given, rows)
    analyse("annotation_item", rows=adding_labels.add_items(given, rows))
    labels = adding_labels.add_judgments(given, rows)
    analyse("annotation_judgment", rows=labels)
    adjudications = adding_labels.add_adjudications(given)
    if labels and fetch("SELECT 1 FROM staged_row WHERE stored_id > 0 LIMIT 1"):
        for ids in batches(adding_labels.relabelled_items(last_item)):
            settle(Item.objects.filter(pk__in=ids))
        outdate_counts(project)
    if adjudications:
        settle(Item.objects.filter(pk__in=corpus_import.adjudications.values("item_id")))
    if stage.has_placements:
        _place(corpus_import, adopted, given)
    analyse("annotation_link", rows=_add_links(given))


def _place(corpus_import: CorpusImport, adopted: Adopted | None, given: dict[str, Any]) -> None:
    if adopted:
        placing.place_as_in_study(corpus_import.project, given)
        corpus_import.study |= {
            "made_sample": adopted.made_sample,
            "audited": adopted.audited,
            "runs": list(adopted.runs.values()),
            "routings": list(adopted.routings.values()),
        }
    if placed := placing.place_beside_own_study(given):
        corpus_import.study["placed_items"] = placed
    if corpus_import.study:
        outdate_counts(corpus_import.project)


def add_propositions(given: dict[str, Any], rows: Selection) -> int:
    return execute(
        f"""INSERT INTO annotation_proposition (
            {rows.id_column} project_id, external_id, text, speaker, "group", extra, split,
            from_map, corpus_import_id
        )
        SELECT {rows.id_at("n")} %(project)s, external_id, text, speaker, "group", extra, %(split)s,
            from_map = 1, %(import)s
        FROM staged_row WHERE stored_id = 0 AND {rows.has("n")} ORDER BY n""",
        given,
    )


def _add_links(given: dict[str, Any]) -> int:
    return execute(
        """INSERT INTO annotation_link (premise_id, claim_id, kind, corpus_import_id)
        SELECT a.id, b.id, l.kind, %(import)s
        FROM staged_link l CROSS JOIN annotation_proposition a CROSS JOIN annotation_proposition b
        WHERE a.project_id = %(project)s AND a.external_id = l.premise
            AND b.project_id = %(project)s AND b.external_id = l.claim
        ON CONFLICT (premise_id, claim_id, kind) DO NOTHING""",
        given,
    )
