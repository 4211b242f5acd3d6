"""Mixing checks into the work that a person takes.

A check is an `Assignment` with `is_check`, and its answer a `Judgment` with `is_check`. So it is
leased, drafted, undone and listed as any work is, and whoever counts a person's assignments
counts their checks too.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from django.utils import timezone

from annotation.labelling.checks.queries import unmet_known
from annotation.labelling.models import Assignment, Item, Queue, State
from annotation.projects.models import Member

# The items of one proposition, which are asked together.
Screen = list[Item]
SPARE_CANDIDATES = 20


def with_checks(
    member: Member, screens: Sequence[Screen], type_ids: Collection[int]
) -> tuple[list[Screen], set[int]]:
    """As many screens, the project's share of them checks, and the ids of the checks' items.

    The last of the real ones give way. `type_ids` are the questions that have known answers.
    """
    # Rounding by chance keeps the share even from one batch to the next, but not predictable.
    due = min(int(member.project.check_share * len(screens) + random.random()), len(screens))
    if not due:
        return list(screens), set()
    checks = _screens_like(member, random.sample(screens, due), type_ids)
    mixed = list(screens[: len(screens) - len(checks)])
    for check in checks:
        mixed.insert(random.randint(0, len(mixed)), check)
    return mixed, {item.pk for check in checks for item in check}


def _screens_like(
    member: Member, models: Sequence[Screen], type_ids: Collection[int]
) -> list[Screen]:
    """Each asks the questions that a real screen does, as far as its text has final labels."""
    known = list(unmet_known(member, type_ids).values_list("proposition", "type"))
    known = random.sample(known, min(len(known), len(models) + SPARE_CANDIDATES))
    finals: dict[int, list[Any]] = defaultdict(list)
    items = Item.objects.filter(proposition__in=[pk for pk, _ in known])
    for item in items.select_related("proposition").order_by("type_id"):
        # An unfinished one may need this very person's answer.
        if item.state == State.FINAL:
            finals[item.proposition_id].append(item)
    screens = []
    for model in models:
        asked = {item.type_id for item in model}
        fitting = [
            [item for item in finals[pk] if item.type_id in asked]
            for pk, type_id in known
            if type_id in asked
        ]
        if screen := max(fitting, key=len, default=None):
            screens.append(screen)
            del finals[screen[0].proposition_id]
    return screens


def keep_from_checks(member: Member, items: Iterable[Item]) -> None:
    """They have seen these elsewhere, as in a qualification, so no check may repeat them."""
    now = timezone.now()
    shown = {"queue": Queue.ANNOTATE, "handed_at": now, "lease_until": now, "is_check": True}
    shown |= {"project_id": member.project_id, "status": Assignment.Status.RELEASED}
    Assignment.objects.bulk_create(
        [Assignment(item=item, member=member, **shown) for item in items], ignore_conflicts=True
    )
