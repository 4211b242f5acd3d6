"""Storing a plan. The caller holds the league's lock."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Max

from annotation.common.batches import batches
from annotation.common.sql import analyse, insert_rows
from annotation.projects.models import Project
from skill.debates.actions.following import adopt_sentences, follow_debates
from skill.debates.actions.ordering import moment_of, settle_order
from skill.debates.actions.sides import store_sides
from skill.debates.actions.splitting import follow_splits
from skill.debates.actions.storing import (
    category_speller,
    debaters_of,
    facts_of,
    update_debates,
)
from skill.debates.actions.tournaments import settle_tournaments
from skill.debates.models import Debate, SentDebate, Transcript
from skill.debates.queries.debates import debates_of
from skill.formats.cells import NAMES, ROOM, Cells, record_of
from skill.importing.actions.planning import DebatePlan
from skill.importing.actions.texts import Texts
from skill.importing.actions.tournaments import store_tournaments
from skill.importing.models import DebateImport, ImportedFile
from skill.importing.queries.known import Known


def apply_plan(project: Project, plan: DebatePlan, stored: DebateImport, texts: Texts) -> bool:
    """Whether any debate or debater has changed."""
    order = plan.league.order
    new = [debate for debate in order if debate.pk is None]
    changed = {d.pk: (d.stored, d.planned) for d in order if d.pk and d.stored and d.planned}
    _add(project, new, stored, texts)
    change_debates(project, changed, texts)
    rename_debaters(project, plan.renamed)
    store_tournaments(project, plan.files)
    if not plan.is_appended:
        settle_order(project, [debate.pk or 0 for debate in order])
    adopt_sentences(project, [d.pk for d in new if d.pk and d.now.get("text")])
    for file in plan.files:
        fields = sorted(set().union(*file.rows))
        ImportedFile.objects.create(
            debate_import=stored,
            name=file.name[:255],
            is_partial=file.is_partial,
            debate_ids=[debate.pk for debate in file.debates],
            fields=fields,
            rows=[tuple(map(row.get, fields)) for row in file.rows],
        )
    heard = {debate.pk for file in plan.files for debate in file.debates if not debate.digest}
    unheard = project.debates.exclude(digest="").values_list("pk", flat=True)
    update_debates((pk, {"digest": ""}) for pk in list(unheard) if pk in heard)
    stored.undo = {
        "cells": {
            str(pk): {
                field: [old[field], cell] for field, cell in now.items() if cell != old[field]
            }
            for pk, (old, now) in changed.items()
        },
        "names": plan.renamed,
        "order": list(dict.fromkeys(debate.pk for debate in plan.reordered)),
    }
    settle_tournaments(project)
    follow_splits(project)
    return bool(new or changed or plan.renamed or plan.reordered)


def _add(project: Project, new: Sequence[Known], stored: DebateImport, texts: Texts) -> None:
    """After all the others, in this order."""
    debaters = debaters_of(project, (record_of(each.now) for each in new))
    last = project.debates.aggregate(moment=Max("moment"), position=Max("position"))
    latest, start = last["moment"] or 0, last["position"] or 0
    spell = category_speller(project)
    owners = {"project_id": project.pk, "debate_import_id": stored.pk, "digest": ""}
    for batch in batches(enumerate(new, start + 1), 5_000):
        rows = []
        for position, debate in batch:
            record = record_of(debate.now)
            record.category = spell(record.category)
            moment = moment_of(record.date, record.time) or latest
            latest = max(latest, moment)
            place = {"external_id": debate.external_id, "position": position, "moment": moment}
            text = texts.columns(debate.now.get("text", ""))
            rows.append(facts_of(record, debaters) | place | owners | text)
        insert_rows(Debate, list(rows[0]), (tuple(row.values()) for row in rows))
    analyse("skill_debate", "skill_debater", rows=len(new))
    added = project.debates.filter(position__gt=start).order_by("position")
    for debate, pk in zip(new, added.values_list("pk", flat=True), strict=True):
        debate.pk = pk
    for some in batches((each for each in new if any(map(each.now.get, ROOM))), 5_000):
        store_sides({each.pk or 0: record_of(each.now) for each in some}, debaters)


def change_debates(
    project: Project, changes: Mapping[int, tuple[Cells, Cells]], texts: Texts
) -> None:
    """By its id, each debate as it is and as it is to be."""
    if not changes:
        return
    debaters = debaters_of(project, (record_of(new) for _, new in changes.values()))
    spell = category_speller(project)

    def having_other(*fields: str) -> list[int]:
        return [pk for pk, (old, new) in changes.items() if any(old[f] != new[f] for f in fields)]

    def facts() -> Iterator[tuple[int, dict[str, Any]]]:
        for pk, (_, cells) in changes.items():
            yield pk, facts_of(record_of(cells | {"category": spell(cells["category"])}), debaters)

    at_school = list(_held_with_school(project, changes))
    update_debates(facts())
    for pk, side, person in at_school:
        Debate.objects.filter(pk=pk).update(**{side: person})
    roomy = (pk for pk, both in changes.items() if any(c.get(f) for c in both for f in ROOM))
    store_sides({pk: record_of(changes[pk][1]) for pk in roomy}, debaters)
    retold = having_other("text")
    for pk in retold:
        columns = texts.columns(changes[pk][1]["text"], pk)
        texts.retire(Transcript.objects.filter(debate=pk), pk)
        Debate.objects.filter(pk=pk).update(**columns)
        SentDebate.objects.filter(debate=pk).delete()
    if having_other("date"):
        settle_order(project)
    follow_debates(project, having_other(*NAMES, "sides"))
    if retold:
        adopt_sentences(project, retold)


def _held_with_school(
    project: Project, changes: Mapping[int, tuple[Cells, Cells]]
) -> Iterator[tuple[int, str, int]]:
    """A plain row's cell holds no school, so by name alone it would lose a person who has one."""
    for side in NAMES:
        plain = project.debates.filter(sides=None, **{f"{side}__institution__gt": ""})
        for pk, person in plain.values_list("pk", side):
            old, new = changes.get(pk, ({}, {}))
            for place in NAMES:
                if old and not new.get("sides") and new[place] == old[side]:
                    yield pk, place if new[side] != old[side] else side, person


def rename_debaters(project: Project, renamed: Mapping[str, Sequence[str]]) -> None:
    """By key, the spelling that each must have now, and the one that they are to have."""
    ids: list[int] = []
    for key, (old, new) in renamed.items():
        if debater := project.debaters.filter(key=key, name=old).first():
            debater.name = new
            debater.save(update_fields=["name"])
            ids += debates_of(debater.pk).values_list("pk", flat=True)
    follow_debates(project, ids)
