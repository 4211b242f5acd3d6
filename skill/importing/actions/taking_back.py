"""Undoing an import of debates.

`DebateImport.undo` has the "cells" that it changed, by debate and field, as the old and the new
one; the "names" that it respelt, by key; and the earlier "order" of debates that it moved. What a
later import also brought stays, and becomes that import's to undo.
"""

from collections import defaultdict
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.projects.models import Member
from skill.debates.actions.ordering import settle_order
from skill.debates.actions.tournaments import settle_tournaments
from skill.debates.models import Debate
from skill.formats.cells import NAMES, Cells
from skill.importing.actions.applying import change_debates, rename_debaters
from skill.importing.actions.changes import BY_SIDE, is_same
from skill.importing.actions.texts import Texts
from skill.importing.models import DebateImport, ImportedFile
from skill.importing.queries.imports import can_take_back, import_state
from skill.importing.queries.known import KnownLeague, stored_cells
from skill.league.actions.changes import lock_league, note_change


class TakenBack(NamedTuple):
    deleted: int
    restored: int
    # Those that it added, but a later import also brought.
    kept: int


@transaction.atomic
def take_back_import(stored: DebateImport, by: Member | None = None, seen: str = "") -> TakenBack:
    project = stored.project
    assert project is not None
    league = lock_league(project)
    stored.refresh_from_db()
    if stored.taken_back_at:
        raise Refusal("This import has been taken back already.")
    if not can_take_back(stored):
        raise Refusal("Nothing that this import added or changed is left.")
    check_seen(seen, import_state(stored))
    added = set(stored.debates.values_list("pk", flat=True))
    known = KnownLeague(project)
    kept = _hand_over(stored, added, known)
    restored = _restorations(stored, known)
    change_debates(project, restored, Texts(project, stored))
    rename_debaters(
        project, {key: pair[::-1] for key, pair in stored.undo.get("names", {}).items()}
    )
    for ids in batches(added):
        Debate.objects.filter(pk__in=ids).only("pk").delete()
    settle_order(project, stored.undo.get("order", []))
    settle_tournaments(project)
    stored.files.all().delete()
    stored.taken_back_at, stored.undo = timezone.now(), {}
    stored.save(update_fields=["taken_back_at", "undo"])
    note_change(league, by)
    return TakenBack(len(added), len(restored.keys() - added), kept)


def _hand_over(stored: DebateImport, added: set[int], known: KnownLeague) -> int:
    """Take out of `added` and of `stored.undo` what later imports brought too."""
    undo, total = defaultdict(dict, stored.undo), len(added)
    later = DebateImport.objects.filter(
        project=stored.project, pk__gt=stored.pk, taken_back_at=None
    )
    for heir in later.order_by("pk").iterator(1):
        inherited = defaultdict(dict, heir.undo)
        file: ImportedFile
        for file in heir.files.order_by("pk"):
            rows = dict(zip(file.debate_ids, file.cells, strict=True))
            for ids in batches(added.intersection(rows)):
                Debate.objects.filter(pk__in=ids).update(debate_import=heir)
            added.difference_update(rows)
            for key, cells in undo["cells"].items():
                for field, (old, new) in list(cells.items()) if int(key) in rows else []:
                    again = inherited["cells"].get(key, {}).get(field)
                    if again or is_same(field, new, rows[int(key)].get(field), known.who):
                        inherited["cells"].setdefault(key, {})[field] = [
                            old,
                            again[1] if again else new,
                        ]
                        del cells[field]
            written = {row[side] for row in rows.values() for side in NAMES}
            for key, (old, new) in list(undo["names"].items()):
                if key in inherited["names"] or (new in written and not file.is_partial):
                    inherited["names"][key] = [old, inherited["names"].get(key, [old, new])[1]]
                    del undo["names"][key]
            if not file.is_partial and not rows.keys().isdisjoint(undo["order"]):
                inherited["order"] = list(dict.fromkeys([*undo.pop("order"), *inherited["order"]]))
        heir.undo = dict(inherited)
        heir.save(update_fields=["undo"])
    stored.undo = dict(undo)
    return total - len(added)


def _restorations(stored: DebateImport, known: KnownLeague) -> dict[int, tuple[Cells, Cells]]:
    """A cell that has been corrected on the site since stays as it is."""
    changed, found = stored.undo.get("cells", {}), {}
    for pk, now in stored_cells(map(int, changed)):
        cells = changed[str(pk)]
        old = {f: old for f, (old, new) in cells.items() if is_same(f, new, now[f], known.who)}
        sides = [known.who((now | old)[side]) for side in NAMES]
        is_swap = sides == [known.who(now[side]) for side in reversed(NAMES)]
        # Half of such a change cannot be undone: it would give a debate to the wrong side.
        if sides[0] == sides[1] or (is_swap and (cells.keys() - old.keys()) & {*BY_SIDE}):
            old = {field: cell for field, cell in old.items() if field not in BY_SIDE}
        if old:
            found[pk] = now, now | old
    return found
