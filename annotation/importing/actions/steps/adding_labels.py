"""From the staged labels to items, judgments and adjudications."""

from typing import Any

from annotation.common.sql import analyse, execute, fetch
from annotation.importing.actions.steps.selection import STORED_ROWS, Selection
from annotation.importing.actions.steps.staging import insert
from annotation.labelling.models import RANK_MULTIPLIER, RANK_RANGE
from annotation.projects.models import Project
from annotation.projects.queries import from_files
from annotation.questions.answer import FIELDS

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


def name_labels(project: Project) -> list[int]:
    """Give the staged labels their annotators and questions. Returns the new members' ids."""
    _name_types(project)
    return _add_members(project)


def _add_members(project: Project) -> list[int]:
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
    return [pk for name, pk in rows if name not in known]


def _name_types(project: Project) -> None:
    """Once for each set of labels, which spares every row that has the set a join."""
    for table in ("staged_item", "staged_label"):
        execute(
            f"""UPDATE {table} SET type_id = t.id, version = t.guideline_version
            FROM annotation_propositiontype t
            WHERE t.project_id = %s AND t.key = type_key""",
            [project.pk],
        )


def find_targets(given: dict[str, Any], rows: Selection) -> None:
    """The propositions that the labels are about, once those are stored."""
    targets = execute(
        f"""INSERT INTO staged_target
        SELECT r.n, p.id, p.split, r.label_set
        FROM staged_row r CROSS JOIN annotation_proposition p
        WHERE r.label_set > 0 AND {rows.has("r.n")}
            AND p.project_id = %(project)s AND p.external_id = r.external_id
        ORDER BY r.n""",
        given,
    )
    analyse("staged_target", "staged_label", rows=targets)


def add_items(given: dict[str, Any], rows: Selection) -> int:
    return execute(
        f"""INSERT INTO annotation_item (
            {rows.id_column} project_id, proposition_id, type_id, split, rank,
            state, answered, option, label, origin, dispute, guideline_version
        )
        SELECT {rows.id_at("p.n", "s.position")} %(project)s, p.proposition_id, s.type_id, p.split,
            p.proposition_id * {RANK_MULTIPLIER} %% {RANK_RANGE},
            s.state, s.answered, s.option, s.label, s.origin, s.dispute,
            CASE WHEN s.label IS NOT NULL THEN s.version END
        FROM staged_target p CROSS JOIN staged_item s
        WHERE s.label_set = p.label_set AND {rows.has("p.n")}
        ON CONFLICT (proposition_id, type_id) DO NOTHING""",
        given,
    )


def add_judgments(given: dict[str, Any], rows: Selection) -> int:
    # A person's latest judgment stands, so their order matters.
    return execute(
        f"""INSERT INTO annotation_judgment (
            {rows.id_column} {SHARED_COLUMNS},
            queue, shown_label, note, is_raised, spans_proposed, routing_id
        )
        SELECT {rows.id_at("p.n", "l.position")} {SHARED_VALUES},
            l.queue, l.shown_label, l.note, l.is_raised, l.spans_proposed, l.routing_id
        {LABELLED_ITEMS} AND NOT l.is_adjudication AND {rows.has("p.n")}
        ORDER BY p.n, l.position""",
        given,
    )


def relabelled_items(last_item: int) -> list[int]:
    """Those with ids up to this one that have been given a judgment."""
    found = f"{LABELLED_ITEMS} AND NOT l.is_adjudication AND {STORED_ROWS.has('p.n')}"
    return [pk for (pk,) in fetch(f"SELECT DISTINCT i.id {found} AND i.id <= %s", [last_item])]


def add_adjudications(given: dict[str, Any]) -> int:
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
