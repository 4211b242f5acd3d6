"""From the staged rows to propositions, items, labels and links."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import Max

from annotation.common.files.json_objects import to_json
from annotation.common.sql import analyse, execute, fetch
from annotation.corpus.formats.records import LabelRecord
from annotation.corpus.models import CorpusImport, Split
from annotation.importing.actions.steps import correcting, machines, placing
from annotation.importing.actions.steps.setting_up import Adopted
from annotation.importing.actions.steps.staging import Stage, insert
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.actions.submissions import MAX_SECONDS
from annotation.labelling.models import RANK_MULTIPLIER, RANK_RANGE, Item, Queue
from annotation.labelling.queries.outcomes import outcomes_in_file
from annotation.projects.models import Project
from annotation.projects.queries import from_files
from annotation.questions.answer import FIELDS
from annotation.questions.spans import spans_to_json
from annotation.questions.spec import Spec

# Each CROSS JOIN fixes SQLite's order of loops, so that ids rise in the order of the file.
LABELLED_ITEMS = """
    FROM staged_target p CROSS JOIN staged_label l CROSS JOIN annotation_item i
    WHERE l.label_set = p.label_set
        AND i.proposition_id = p.proposition_id AND i.type_id = l.type_id"""
# What a judgment and an adjudication share.
SHARED_COLUMNS = f"""
    item_id, member_id, {", ".join(FIELDS)}, seconds, guideline_version, created_at,
    corpus_import_id"""
SHARED_VALUES = f"""
    i.id, l.member_id, l.{", l.".join(FIELDS)}, l.seconds, l.version,
    COALESCE(l.answered_at, %(now)s), %(import)s"""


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
    for key, outcome in outcomes_in_file(labels, specs).items():
        state, origin, dispute = map(str, (outcome.state, outcome.origin, outcome.dispute))
        yield (
            label_set,
            key,
            state,
            len(outcome.answers),
            outcome.option,
            outcome.label,
            origin,
            dispute,
        )


def apply(
    corpus_import: CorpusImport,
    stage: Stage,
    reworded: Mapping[int, str],
    adopted: Adopted | None,
    has_propositions: bool = False,
) -> None:
    """Whatever changes stored rows needs the project's lock.

    `reworded` has the id of each one's new wording. `has_propositions`: the new ones are stored.
    """
    project = corpus_import.project
    given = {
        "project": project.pk,
        "import": corpus_import.pk,
        "now": connection.ops.adapt_datetimefield_value(corpus_import.created_at),
        "split": Split.HELDOUT.value if project.split_at else "",
    }
    correcting.reword(corpus_import, reworded)
    # Only now, since a new wording in training or eval comes with items that wait.
    last_item = Item.objects.aggregate(last=Max("id"))["last"] or 0
    added = 0 if has_propositions else add_propositions(corpus_import)
    analyse("annotation_proposition", "annotation_propositiontype", rows=added)
    correcting.correct(given)
    _add_members(project)
    _name_types(given)
    if stage.machine:
        machines.add_answers(corpus_import, stage.machine, given)
        return
    if adopted:
        placing.number_labels(adopted)
        if project.split_at:
            placing.take_splits(given)
    analyse("annotation_item", rows=_add_items(given))
    labels = _add_judgments(given)
    analyse("annotation_judgment", rows=labels)
    adjudications = _add_adjudications(given)
    if labels and fetch("SELECT 1 FROM staged_row WHERE stored_id > 0 LIMIT 1"):
        judged = corpus_import.judgments.filter(item_id__lte=last_item)
        settle(Item.objects.filter(pk__in=judged.values("item_id")))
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


def add_propositions(corpus_import: CorpusImport, some: tuple[int, int, int] | None = None) -> int:
    """All that are new, or `some`: the first id to give, and the first and last staged row."""
    column = ids = among = ""
    if some:
        column, ids = "id,", f"{some[0] - 1} + ROW_NUMBER() OVER (ORDER BY n),"
        among = f"AND n BETWEEN {some[1]} AND {some[2]}"
    project = corpus_import.project
    return execute(
        f"""INSERT INTO annotation_proposition (
            {column} project_id, external_id, text, speaker, "group", extra, split, from_map,
            corpus_import_id
        )
        SELECT {ids} %s, external_id, text, speaker, "group", extra, %s, from_map = 1, %s
        FROM staged_row WHERE stored_id = 0 {among} ORDER BY n""",
        [project.pk, Split.HELDOUT.value if project.split_at else "", corpus_import.pk],
    )


def _add_members(project: Project) -> None:
    """A name in a file never speaks for someone with an account."""
    known = dict(from_files(project).values_list("name", "id"))
    named = "SELECT DISTINCT annotator, is_simulated FROM staged_label WHERE annotator <> ''"
    rows = [
        (name, known.get(name) or project.members.create(name=name, is_simulated=simulated).pk)
        for name, simulated in dict(fetch(f"{named} ORDER BY 1, 2")).items()
    ]
    insert("staged_member", rows)
    execute(
        """UPDATE staged_label SET member_id = m.member_id
        FROM staged_member m WHERE m.annotator = staged_label.annotator"""
    )


def _name_types(given: dict[str, Any]) -> None:
    """Once for each set of labels, which spares every row that has the set a join."""
    for table in ("staged_item", "staged_label"):
        execute(
            f"""UPDATE {table} SET type_id = t.id, version = t.guideline_version
            FROM annotation_propositiontype t
            WHERE t.project_id = %(project)s AND t.key = type_key""",
            given,
        )


def _add_items(given: dict[str, Any]) -> int:
    targets = execute(
        """INSERT INTO staged_target
        SELECT r.n, p.id, p.split, r.label_set
        FROM staged_row r CROSS JOIN annotation_proposition p
        WHERE r.label_set > 0 AND p.project_id = %(project)s AND p.external_id = r.external_id
        ORDER BY r.n""",
        given,
    )
    analyse("staged_target", "staged_label", rows=targets)
    return execute(
        f"""INSERT INTO annotation_item (
            project_id, proposition_id, type_id, split, rank,
            state, answered, option, label, origin, dispute, guideline_version
        )
        SELECT %(project)s, p.proposition_id, s.type_id, p.split,
            p.proposition_id * {RANK_MULTIPLIER} %% {RANK_RANGE},
            s.state, s.answered, s.option, s.label, s.origin, s.dispute,
            CASE WHEN s.label IS NOT NULL THEN s.version END
        FROM staged_target p CROSS JOIN staged_item s
        WHERE s.label_set = p.label_set
        ON CONFLICT (proposition_id, type_id) DO NOTHING""",
        given,
    )


def _add_judgments(given: dict[str, Any]) -> int:
    # A person's latest judgment stands, so their order matters.
    return execute(
        f"""INSERT INTO annotation_judgment (
            {SHARED_COLUMNS}, queue, shown_label, note, is_raised, spans_proposed, routing_id
        )
        SELECT {SHARED_VALUES}, l.queue, l.shown_label, l.note, l.is_raised, l.spans_proposed,
            l.routing_id
        {LABELLED_ITEMS} AND NOT l.is_adjudication ORDER BY p.n, l.position""",
        given,
    )


def _add_adjudications(given: dict[str, Any]) -> int:
    if not fetch("SELECT 1 FROM staged_label WHERE is_adjudication LIMIT 1"):
        return 0
    # One that was made before the newest judgment stays as stale as it was.
    newest = "SELECT MAX(j.id) FROM annotation_judgment j WHERE j.item_id = i.id AND NOT j.is_check"
    place = """SELECT COUNT(*) FROM annotation_judgment k
        WHERE k.item_id = i.id AND k.id <= j.id AND NOT k.is_check"""
    return execute(
        f"""INSERT INTO annotation_adjudication ({SHARED_COLUMNS}, reason, last_judgment_id)
        SELECT {SHARED_VALUES}, l.note, COALESCE(
            ({newest} AND ({place}) <= l.judgments_seen),
            ({newest} AND j.created_at <= l.answered_at),
            ({newest})
        )
        {LABELLED_ITEMS} AND l.is_adjudication ORDER BY p.n, l.position""",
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
