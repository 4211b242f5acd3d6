"""The admin's list of known answers."""

from dataclasses import dataclass

from django.db.models import BooleanField, ExpressionWrapper, QuerySet

from annotation.common.seen import fingerprint
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.checks.queries import Score, holds, known_state, scores_by
from annotation.projects.models import Project


@dataclass(frozen=True)
class ListedKnown:
    id: int
    type: str
    question: str
    proposition: int
    external_id: str
    text: str
    # None while the item has no final label that holds. It is then neither asked nor scored.
    answer: str | None
    explanation: str
    # Of the people who had it as a check, outside review.
    right: int
    asked: int
    seen: str


def all_known(project: Project) -> QuerySet[KnownAnswer]:
    return KnownAnswer.objects.filter(type__project=project)


def listed_known(project: Project) -> list[ListedKnown]:
    """Those that people miss most come first, since the label may be what is wrong."""
    scores = scores_by(project, "item")
    rows = all_known(project).select_related("item__proposition", "type").order_by("id")
    listed = [
        ListedKnown(
            *(each.pk, each.type.key, each.type.name, each.item.proposition_id),
            *(each.item.proposition.external_id, each.item.proposition.text),
            each.type.spec.name_of(each.item.option) if each.is_usable else None,
            each.explanation,
            *scores.get(each.item_id, Score()),
            fingerprint(known_state(each)),
        )
        for each in rows.annotate(is_usable=ExpressionWrapper(holds("item__"), BooleanField()))
    ]
    return sorted(listed, key=lambda each: each.right - each.asked)
