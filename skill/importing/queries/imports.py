"""What there is to take back of an import."""

from django.db.models import Count, Max

from annotation.common.batches import batches
from annotation.common.seen import State
from skill.debates.models import Debate
from skill.importing.models import DebateImport


def can_take_back(stored: DebateImport) -> bool:
    if stored.taken_back_at:
        return False
    if stored.debates.exists() or stored.undo.get("names"):
        return True
    touched = [*map(int, stored.undo.get("cells", {})), *stored.undo.get("order", [])]
    return any(Debate.objects.filter(pk__in=ids).exists() for ids in batches(touched))


def import_state(stored: DebateImport) -> State:
    """What taking it back rests on."""
    found = stored.debates.aggregate(count=Count("id"), corrected=Max("corrected_at"))
    return {
        "the number of its debates": found["count"],
        "their corrections": [found["corrected"]],
        "what it would restore": [stored.undo],
    }
