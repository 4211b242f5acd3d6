"""Known answers, those that a person has not met, and how people did on them."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from annotation.common.seen import State as Seen
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.models import Adjudication, Assignment, Item, Judgment, State
from annotation.labelling.review.models import ReviewCheck, ReviewPage
from annotation.projects.models import Member, Project
from annotation.questions.answer import WITHDRAWN
from annotation.questions.queries import specs_of
from annotation.questions.spec import Spec


class Score(NamedTuple):
    right: int = 0
    seen: int = 0


def holds(item: str = "") -> Q:
    """Of an item: people gave it a final label, under a guideline that still holds."""
    return Q(
        (f"{item}state", State.FINAL),
        (f"{item}label__isnull", False),
        (f"{item}guideline_version__gte", F(f"{item}type__holds_from_version")),
    )


def known_answers(project: Project) -> QuerySet[KnownAnswer]:
    """Those that can be asked now. The answer's key is `item.option`."""
    usable = KnownAnswer.objects.filter(holds("item__"), type__project=project)
    return usable.filter(type__is_retired=False).select_related("item__proposition", "item__type")


def known_state(known: KnownAnswer) -> Seen:
    return {"the explanation": known.explanation}


def is_right(spec: Spec, value: str, known: str) -> bool:
    """Within a scale's tolerance. Spans are not compared."""
    return value in spec.ranks and not spec.differ(value, known)


def has_met(member: Member) -> Exists:
    """Of an item: this person has had its proposition before them, for any question."""
    # `+ 0` keeps each search on the item's few rows, and off all of the person's.
    met = [
        rows.alias(person=F(person) + 0).filter(item=OuterRef("pk"), person=member.pk)
        for rows, person in (
            (Assignment.objects.all(), "member_id"),
            (Judgment.stored.all(), "member_id"),
            (Adjudication.objects.all(), "member_id"),
            (ReviewCheck.objects.all(), "page__member_id"),
        )
    ]
    return Exists(
        Item.objects.filter(
            Q(*map(Exists, met), _connector=Q.OR), proposition=OuterRef("proposition_id")
        )
    )


def unmet_known(member: Member, type_ids: Collection[int]) -> QuerySet[Item]:
    known = KnownAnswer.objects.filter(type__in=type_ids).values("item")
    return Item.objects.filter(holds(), ~has_met(member), pk__in=known)


def check_scores(project: Project) -> dict[int, Score]:
    """By member id, in all queues."""
    scores = scores_by(project, "member")
    for member_id, (caught, seen) in review_scores(project).items():
        other = scores.get(member_id, Score())
        scores[member_id] = Score(other.right + caught, other.seen + seen)
    return scores


def scores_by(project: Project, column: str) -> dict[int, Score]:
    """By "member" or "item", outside review, against the labels as they stand now.

    Unsure is not the known answer, or saying it to everything would fail no check.
    """
    later = Judgment.stored.alias(person=F("member_id") + 0).filter(
        item=OuterRef("item"), person=OuterRef("member"), is_check=True, pk__gt=OuterRef("pk")
    )
    known = KnownAnswer.objects.filter(type__project=project).values("item")
    answers = Judgment.stored.filter(
        holds("item__"),
        ~Exists(later),
        is_check=True,
        item__in=known,
        guideline_version__gte=F("item__type__holds_from_version"),
    ).exclude(value=WITHDRAWN)
    rows = list(answers.values_list(column, "item__type", "value", "item__option"))
    specs = specs_of(row[1] for row in rows)
    marks = defaultdict(list)
    for pk, type_id, value, option in rows:
        marks[pk].append(is_right(specs[type_id], value, option))
    return {pk: Score(sum(each), len(each)) for pk, each in marks.items()}


def review_scores(project: Project) -> dict[int, Score]:
    """On review pages alone, where a check counts while it stays a positive."""
    checks = ReviewCheck.objects.filter(
        page__member__project=project, page__status=ReviewPage.Status.CONFIRMED, item__label=True
    )
    rows = checks.values_list("page__member_id").annotate(
        caught=Count("id", filter=Q(is_caught=True)), seen=Count("id")
    )
    return {member_id: Score(caught, seen) for member_id, caught, seen in rows}
