"""Putting imported items where their study had them, so that `derive` finds the same state."""

from typing import Any

from annotation.common.batches import batches
from annotation.common.sql import execute, fetch
from annotation.corpus.models import Split
from annotation.importing.actions.steps.setting_up import Adopted
from annotation.importing.actions.steps.staging import insert
from annotation.labelling.actions.items import settle
from annotation.labelling.models import RANK_MULTIPLIER, RANK_RANGE, Item, Queue, State
from annotation.projects.models import Project

PLACED = """
    FROM staged_placement s CROSS JOIN annotation_proposition p
        CROSS JOIN annotation_propositiontype t
    WHERE p.project_id = %(project)s AND p.external_id = s.external_id
        AND t.project_id = %(project)s AND t.key = s.type_key"""
OWN_ITEM = "annotation_item.proposition_id = p.id AND annotation_item.type_id = t.id"
JUDGED = "SELECT 1 FROM annotation_judgment j WHERE j.item_id = annotation_item.id"


def _id_of(kind: str, number: str) -> str:
    return f"(SELECT row_id FROM staged_number WHERE kind = '{kind}' AND number = {number})"


def take_splits(given: dict[str, Any]) -> None:
    execute(
        """UPDATE annotation_proposition SET split = s.split FROM staged_placement s
        WHERE s.split <> '' AND project_id = %(project)s
            AND annotation_proposition.external_id = s.external_id""",
        given,
    )


def number_labels(adopted: Adopted) -> None:
    """Give the staged labels their own guideline versions and routings."""
    numbered = {"round": adopted.rounds, "run": adopted.runs, "routing": adopted.routings}
    insert("staged_number", [(kind, *row) for kind, ids in numbered.items() for row in ids.items()])
    execute(f"UPDATE staged_label SET routing_id = {_id_of('routing', 'routing')}")
    for type_id in adopted.types:
        execute(
            """UPDATE staged_label SET version = given_version
            WHERE type_id = %s AND given_version BETWEEN 1 AND version""",
            [type_id],
        )


def place_as_in_study(project: Project, given: dict[str, Any]) -> None:
    """For a project that took the study's setup. No item has an owner, so anyone may finish it."""
    execute(
        f"""INSERT INTO annotation_item (project_id, proposition_id, type_id, split, rank)
        SELECT %(project)s, p.id, t.id, p.split, p.id * {RANK_MULTIPLIER} %% {RANK_RANGE}
        {PLACED} AND s.split IS NOT NULL ON CONFLICT (proposition_id, type_id) DO NOTHING""",
        given,
    )
    execute(
        f"""UPDATE annotation_item SET queue = s.queue, probability = s.probability,
            machine_option = s.machine_option, confidence = s.confidence,
            wanted = CASE WHEN s.queue = '' THEN 0 ELSE s.wanted END, is_audit = s.is_audit,
            sample_chance = s.sample_chance,
            round_id = {_id_of("round", "s.round")}, run_id = {_id_of("run", "s.run")},
            routing_id = {_id_of("routing", "s.routing")}
        {PLACED} AND s.split IS NOT NULL AND {OWN_ITEM}""",
        given,
    )
    execute(
        """UPDATE annotation_proposition SET chance = s.chance FROM staged_placement s
        WHERE s.chance IS NOT NULL AND project_id = %(project)s
            AND annotation_proposition.external_id = s.external_id""",
        given,
    )
    execute(
        f"""UPDATE annotation_item SET audit_place = s.audit_place,
            accepted_under = s.accepted_under
        {PLACED} AND t.is_audited AND s.audit_place IS NOT NULL AND s.probability IS NOT NULL
            AND s.split = '{Split.HELDOUT}' AND {OWN_ITEM}""",
        given,
    )
    settle(project.items.all())


def place_beside_own_study(given: dict[str, Any]) -> list[int]:
    """Keep disputes with the machine, and queue what is half answered.

    An item that the project has queued, scored or labelled itself stays where it is. Returns the
    ids of those that were placed, and whose propositions the project had before.
    """
    rows = fetch(
        f"""UPDATE annotation_item SET wanted = s.wanted, probability = s.probability,
            machine_option = s.machine_option, confidence = s.confidence
        {PLACED} AND s.split IS NULL AND {OWN_ITEM}
            AND annotation_item.queue = '' AND annotation_item.probability IS NULL
            AND EXISTS ({JUDGED})
            AND NOT EXISTS ({JUDGED} AND COALESCE(j.corpus_import_id, 0) <> %(import)s)
        RETURNING annotation_item.id""",
        given,
    )
    older: list[int] = []
    for batch in batches(pk for (pk,) in rows):
        items = Item.objects.filter(pk__in=batch)
        older += items.exclude(proposition__corpus_import=given["import"]).values_list(
            "id", flat=True
        )
        settle(items)
        items.exclude(state=State.OPEN).update(wanted=0)
        unfinished = items.filter(state=State.OPEN)
        unfinished.update(queue=Queue.ANNOTATE)
        for split, queue in ((Split.TRAINING, Queue.TRAINING), (Split.EVAL, Queue.EVAL)):
            unfinished.filter(split=split).update(queue=queue)
    return older
