"""The spans that the machine proposes to an annotator who has said yes."""

from annotation.models import Item, Prediction, Proposition, Split
from annotation.spans import Span


def proposed_spans(item: Item) -> list[Span]:
    """None in the blind sets, whose answers must owe nothing to the machine."""
    if item.split != Split.HELDOUT or item.run_id is None:
        return []
    prediction = Prediction.objects.filter(item=item, run=item.run_id).first()
    return (prediction.spans or []) if prediction else []


def proposed_for(proposition: Proposition, type_key: str) -> list[Span]:
    item = proposition.items.filter(type__key=type_key).first()
    return proposed_spans(item) if item else []
