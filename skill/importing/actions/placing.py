"""Where the debates of a file go in the order of play."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from skill.importing.queries.known import Known


def placed(
    order: list[Known], own: Sequence[Known], known: Collection[Known], stay_together: bool
) -> tuple[list[Known] | None, list[Known]]:
    """A version's debates share out their places in its order.

    Its last new rows come last, unless they `stay_together` with the rest, as a tournament's do.
    Gives the new order, or None if `order` has only grown, and the debates that change places.
    """
    before: dict[Known, list[Known]] = defaultdict(list)
    waiting: list[Known] = []
    for debate in own:
        if debate in known:
            before[debate], waiting = waiting, []
        else:
            waiting.append(debate)
    present = [debate for debate in order if debate in before] if before else []
    moved = present if present != list(before) else []
    last = present[-1] if stay_together and present and waiting else None
    if not moved and not any(before.values()) and (last is None or last is order[-1]):
        order += waiting
        return None, []
    wanted, result = iter(before), []
    for debate in order:
        taking = next(wanted) if debate in before else debate
        result += [*before.get(taking, ()), taking]
        if debate is last:
            result, waiting = result + waiting, []
    return result + waiting, moved
