"""What LLMs and imported machines say of disputed items. Only adjudicators are shown it."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.labelling.machines.models import MachineAnswer
from annotation.labelling.machines.queries import current_answers, shown_machines
from annotation.labelling.models import Item


def advice_on(items: Sequence[Item]) -> dict[int, list[MachineAnswer]]:
    """By item id, in the order of the machines."""
    advice: dict[int, list[MachineAnswer]] = defaultdict(list)
    ids = {(each.proposition_id, each.type_id): each.pk for each in items}
    for machine in shown_machines(items[0].project) if items else ():
        answers = current_answers(machine).filter(
            proposition__in={each.proposition_id for each in items},
            type__in={each.type_id for each in items},
        )
        for each in answers.exclude(value=""):
            if item_id := ids.get((each.proposition_id, each.type_id)):
                each.machine = machine
                advice[item_id].append(each)
    return advice
