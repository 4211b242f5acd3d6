"""A project as the writers read it, with every revision of every answer for those that ask."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Q

from annotation.corpus.formats.records import LabelRecord, Placement, Type
from annotation.corpus.formats.setup import Setup
from annotation.corpus.models import Split
from annotation.corpus.queries import extra_columns
from annotation.labelling.audits.queries import machine_labelled
from annotation.labelling.models import LEFT_OUT, SAMPLED, Item, Judgment, Origin, State
from annotation.labelling.outcome import Revision
from annotation.labelling.queries.outcomes import decisions_of, judgments_of, outcome_of
from annotation.projects.models import Project
from annotation.publishing.queries.edits import answered_left_out
from annotation.publishing.queries.entries import NOT_SELECTED, DatasetEntries, is_withheld
from annotation.publishing.queries.facts import study_facts
from annotation.publishing.queries.machines import machine_entries
from annotation.publishing.queries.selection import Selection
from annotation.publishing.queries.setup import Numbering
from annotation.publishing.writers.card import write_card
from annotation.publishing.writers.dataset import Dataset, DatasetEntry, RawAnswer, RawItem
from annotation.questions.spec import Spec

ITEM = (
    *("proposition_id", "type_id", "id", "state", "queue", "wanted", "min_guideline_version"),
    *("machine_option", "confidence", "sample_chance", "origin", "audit_place", "accepted_under"),
    *("probability", "is_audit", "round_id", "run_id", "routing_id", "proposition__chance"),
)


def dataset_of(
    project: Project, selection: Selection | None = None, blind_for: int | None = None
) -> Dataset:
    selection = selection or Selection()
    entries = DatasetEntries(project, selection, blind_for)

    columns = [entries.headers.get(it, it) for it in selection.kept_columns(extra_columns(project))]

    def history() -> tuple[Setup, Iterator[tuple[DatasetEntry, list[RawItem]]]]:
        numbering = Numbering(project, entries.names)
        return numbering.setup(selection, blind_for is not None), raw_items(entries, numbering)

    return Dataset(
        name=project.name,
        types=[Type(each.key, each.name, entries.specs[each.pk]) for each in entries.types],
        extra_columns=list(dict.fromkeys([*columns, *entries.origins.columns])),
        has_links=entries.has_links,
        splits=selection.splits or (Split.values if project.split_at else [""]),
        entries=entries,
        history=history,
        card=lambda: write_card(study_facts(project, selection)),
        machine_entries=lambda: machine_entries(entries),
        offsets=selection.offsets,
        voted={each.key for each in entries.types if each.vote_method},
        has_sample=Item.stored.filter(SAMPLED, type__in=entries.types).exists(),
        has_machine_labels=not selection.without_machine
        and any(machine_labelled(each).exists() for each in entries.types),
        has_vote_shares=selection.vote_shares,
        defined=entries.definitions.keys(),
    )


def raw_items(
    entries: DatasetEntries, numbering: Numbering
) -> Iterator[tuple[DatasetEntry, list[RawItem]]]:
    """Every entry, with those of its items that anything has happened to.

    The answers to a left-out proposition are there too, though none of them stands.
    """
    positions = {each.pk: position for position, each in enumerate(entries.types)}
    left_out = answered_left_out(entries.project) if entries.selection.has_left_out else []
    set_aside = set(entries.project.members.exclude(set_aside_at=None).values_list("id", flat=True))
    for batch in entries.batches(also=left_out):
        ids = list(batch)
        where = Q(item__proposition_id__in=ids)
        decisions, judgments = decisions_of(where), judgments_of(where, Judgment.given)
        items = Item.stored.filter(proposition_id__in=ids, type__in=list(positions))
        found: dict[int, list[RawItem]] = defaultdict(list)
        for item in sorted(items.values_list(*ITEM, named=True)):
            position, history = positions[item.type_id], judgments[item.id]
            final = batch[item.proposition_id].finals[position]
            spec = entries.specs[item.type_id]
            placement = _placement(entries.types[position].key, spec, item, numbering)
            has_opinions = bool(history) or item.probability is not None
            if final is NOT_SELECTED or not (has_opinions or item.state == State.OPEN):
                continue
            if is_withheld(final):
                blind = placement._replace(probability=None, is_audit=False, run=None)
                blind = blind._replace(machine_option="", confidence=None, chance=None)
                blind = blind._replace(sample_chance=None)
                raw = RawItem(blind, [], is_withheld=has_opinions)
            else:
                answers = _history(
                    entries, numbering, placement.type, item, history, decisions[item.id], set_aside
                )
                if item.state == LEFT_OUT:
                    answers = [each._replace(stands=False) for each in answers]
                raw = RawItem(placement, answers, is_machines=item.origin == Origin.MACHINE)
            found[item.proposition_id].append(raw)
        yield from ((entry, found[pk]) for pk, entry in batch.items())


def _placement(key: str, spec: Spec, item: Any, numbering: Numbering) -> Placement:
    placement = Placement(
        *(key, item.queue, item.wanted, item.probability if spec.default else None, item.is_audit),
        numbering.rounds.get(item.round_id),
        numbering.runs.get(item.run_id),
        numbering.routings.get(item.routing_id),
        *(item.machine_option, item.confidence, item.proposition__chance, item.sample_chance),
    )
    if key in numbering.audited:
        return placement._replace(audit_place=item.audit_place, accepted_under=item.accepted_under)
    # Without its audit, what that has kept from people is in no queue.
    is_unseen = item.audit_place is not None and not item.wanted
    return placement._replace(queue="", routing=None) if is_unseen else placement


def _history(
    entries: DatasetEntries,
    numbering: Numbering,
    key: str,
    item: Any,
    judgments: list[Revision],
    decisions: list[Revision],
    people_set_aside: set[int],
) -> list[RawAnswer]:
    """Oldest first. A decision follows the last answer that its author saw."""
    names, is_named = entries.names, not entries.selection.pseudonyms
    counted = [each for each in judgments if each.member_id not in people_set_aside]
    outcome = outcome_of(entries.specs[item.type_id], item, counted, decisions)
    first_at: dict[tuple[int | None, bool], datetime] = {}

    def answer(row: Revision, step: int) -> RawAnswer:
        is_set_aside = row.guideline_version < item.min_guideline_version
        # The hours that someone keeps tell who they are, and a note may well name a colleague.
        label = LabelRecord(
            *(key, row.answer, names.person(row.member_id), row.seconds),
            *(row.created_at if is_named else None, row.queue, row.shown_label),
            note=row.note if is_named else "",
            is_raised=row.is_raised,
            is_adjudication=bool(row.last_judgment_id),
            spans_proposed=row.spans_proposed,
            step=step,
            is_simulated=names.is_simulated(row.member_id),
            guideline_version=row.guideline_version,
            routing=numbering.routings.get(row.routing_id or 0),
        )
        if label.is_adjudication:
            return RawAnswer(label, row is outcome.source, is_set_aside, None, None, None)
        since = row.created_at - first_at.setdefault((row.member_id, is_set_aside), row.created_at)
        model, k = names.machine(row.routing_id, None)
        revised_after = round(abs(since.total_seconds()), 3) or None
        return RawAnswer(
            *(label, row in outcome.answers, is_set_aside, model, k, revised_after),
            is_author_set_aside=row.member_id in people_set_aside,
        )

    rows = sorted([*judgments, *decisions], key=lambda it: it.last_judgment_id or it.id)
    return [answer(row, step) for step, row in enumerate(rows, 1)]
