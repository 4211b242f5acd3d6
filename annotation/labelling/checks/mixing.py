"""Mixing checks into the work that a person takes.

A check is an `Assignment` with `is_check`, and its answer a `Judgment` with `is_check`. So it is
leased, drafted, undone and listed as any work is, and whoever counts a person's assignments
counts their checks too.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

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
    checks = _screens_like(member, screens, due, type_ids)
    mixed = list(screens[: len(screens) - len(checks)])
    for check in checks:
        mixed.insert(random.randint(0, len(mixed)), check)
    return mixed, {item.pk for check in checks for item in check}


def _screens_like(
    member: Member, screens: Sequence[Screen], count: int, type_ids: Collection[int]
) -> list[Screen]:
    """Each asks the questions that a real screen does, though only known answers are scored."""
    real = [screen[0].proposition_id for screen in screens]
    unmet = unmet_known(member, type_ids).exclude(proposition__in=real)
    known = list(unmet.values_list("proposition", "type"))
    known = random.sample(known, min(len(known), count + SPARE_CANDIDATES))
    items: dict[int, dict[int, Item]] = defaultdict(dict)
    found = Item.objects.filter(proposition__in=[pk for pk, _ in known])
    for item in found.select_related("proposition"):
        items[item.proposition_id][item.type_id] = item
    checks = []
    for model in random.sample(screens, count):
        asked = {item.type_id for item in model}
        # An open question is left for real work, where they may yet be asked it.
        fitting = {
            pk: asked - {of for of, item in items[pk].items() if item.state == State.OPEN}
            for pk, type_id in known
            if type_id in asked and pk in items
        }
        if fitting:
            pk = max(fitting, key=lambda each: len(fitting[each]))
            its = items.pop(pk)
            checks.append([its.get(of) or _beside(its, of) for of in sorted(fitting[pk])])
    return checks


def _beside(items: dict[int, Item], type_id: int) -> Item:
    """A waiting item for another question on the same proposition."""
    other = next(iter(items.values()))
    same = {name: getattr(other, name) for name in ("project_id", "proposition", "split", "rank")}
    return Item.objects.create(type_id=type_id, **same)


def keep_from_checks(member: Member, items: Iterable[Item]) -> None:
    """They have seen these elsewhere, as in a qualification, so no check may repeat them."""
    now = timezone.now()
    shown = {"queue": Queue.ANNOTATE, "handed_at": now, "lease_until": now, "is_check": True}
    shown |= {"project_id": member.project_id, "status": Assignment.Status.RELEASED}
    Assignment.objects.bulk_create(
        [Assignment(item=item, member=member, **shown) for item in items], ignore_conflicts=True
    )
