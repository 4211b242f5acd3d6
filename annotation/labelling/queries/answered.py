"""Which propositions have been answered, after which they are no longer edited."""

from collections.abc import Iterable

from django.db.models import Q

from annotation.common.batches import batches
from annotation.labelling.models import Item, State


def answered_among(ids: Iterable[int]) -> set[int]:
    """Those with an answer or a label that counts, or would if they were not left out."""
    items = Item.stored.filter(Q(answered__gt=0) | Q(state=State.FINAL, label__isnull=False))
    return {
        pk
        for batch in batches(ids)
        for pk in items.filter(proposition__in=batch).values_list("proposition", flat=True)
    }
