"""The adjudicator's queue: which items are in it, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Case, Exists, F, Max, OuterRef, Q, QuerySet, TextChoices, When
from django.db.models.functions import Abs, Coalesce
from django.utils import timezone

from annotation.common.errors import Refusal
from annotation.corpus.queries import corpus_order
from annotation.labelling.adjudication.models import DisputeLease
from annotation.labelling.models import Adjudication, Dispute, Item, Judgment, Origin, State
from annotation.labelling.outcome import MACHINE_SAYS_YES_FROM
from annotation.projects.models import Member, Project
from annotation.questions.answer import WITHDRAWN


class Order(TextChoices):
    CONFIDENT = "confident", "Machine's most confident first"
    DOUBTFUL = "doubtful", "Machine's least confident first"
    CORPUS = "corpus", "Corpus order"


@dataclass(frozen=True)
class DisputeFilter:
    """An empty field lets everything through."""

    type: str = ""
    split: str = ""
    # A `Dispute`, or "voted" for the labels that a vote has settled.
    cause: str = ""
    order: str = Order.CONFIDENT
    # The person's own decisions that stand, latest first, in place of the open disputes.
    decided: bool = False
    # This item alone, be it disputed or final.
    item: int | None = None

    @property
    def looks_back(self) -> bool:
        return self.decided or self.item is not None or self.cause == Origin.VOTED


def disputes(member: Member, wanted: DisputeFilter) -> QuerySet[Item]:
    """What this person may decide: not their own labels, unless the project allows it."""
    items = _matching(member, wanted)
    if not member.project.allow_self_adjudication and member.judgments.exists():
        items = items.filter(~_is_labelled_by(member))
    return _ordered(member.project, items, wanted)


def own_disputes(member: Member, wanted: DisputeFilter) -> int:
    """How many more there would be, had this person not labelled them."""
    if member.project.allow_self_adjudication:
        return 0
    return _matching(member, wanted).filter(_is_labelled_by(member)).count()


def item_to_decide(member: Member, item_id: int) -> Item:
    items = Item.stored.filter(pk=item_id, project=member.project_id)
    item = items.select_related("proposition", "type").first()
    if item is None:
        raise Refusal("There is no such item in this project.")
    return item


def newest_judgments(item_ids: Sequence[int]) -> dict[int, int]:
    """By item. One that is set aside is among them, so that putting it back undoes no decision."""
    given = Judgment.given.filter(item__in=item_ids)
    return dict(given.values_list("item").annotate(Max("id")))


def live_leases(project: Project) -> QuerySet[DisputeLease]:
    return DisputeLease.objects.filter(member__project=project, lease_until__gt=timezone.now())


def _matching(member: Member, wanted: DisputeFilter) -> QuerySet[Item]:
    if wanted.item is not None:
        answered = member.project.items.exclude(origin=Origin.MACHINE)
        return answered.filter(pk=wanted.item, state__in=[State.DISPUTED, State.FINAL])
    if wanted.decided:
        later = Adjudication.objects.filter(item=OuterRef("item_id"), pk__gt=OuterRef("pk"))
        theirs = member.adjudications.filter(~Exists(later)).values("item_id")
        items = Item.objects.filter(pk__in=theirs, origin=Origin.ADJUDICATED)
    elif wanted.cause == Origin.VOTED:
        items = member.project.items.filter(state=State.FINAL)
    else:
        items = member.project.items.filter(state=State.DISPUTED)
    why = "origin" if wanted.cause == Origin.VOTED else "dispute"
    chosen = {"type__key": wanted.type, "split": wanted.split, why: wanted.cause}
    return items.filter(
        type__is_retired=False, **{name: value for name, value in chosen.items() if value}
    )


def _is_labelled_by(member: Member) -> Exists:
    """As `outcome.standing` has it. `+ 0` keeps the search on the item's few judgments."""
    theirs = Judgment.objects.alias(person=F("member_id") + 0).filter(person=member.pk)
    later = theirs.filter(item=OuterRef("item_id"), pk__gt=OuterRef("pk"))
    return Exists(
        theirs.filter(
            ~Q(value=WITHDRAWN),
            ~Exists(later),
            item=OuterRef("pk"),
            guideline_version__gte=OuterRef("min_guideline_version"),
        )
    )


def _ordered(project: Project, items: QuerySet[Item], wanted: DisputeFilter) -> QuerySet[Item]:
    if wanted.decided:
        return items.alias(latest=Max("adjudications__id")).order_by("-latest")
    if wanted.order == Order.CORPUS:
        return items.order_by(*corpus_order(project, "proposition__"), "type_id")
    # The machine disagrees with someone whenever the annotators disagree with each other.
    in_yes_or_no = Abs(F("probability") - MACHINE_SAYS_YES_FROM) + MACHINE_SAYS_YES_FROM
    confidence = Case(
        When(
            dispute__in=[Dispute.MACHINE, Dispute.ANNOTATORS],
            then=Coalesce("confidence", in_yes_or_no),
        )
    )
    direction = confidence.desc if wanted.order == Order.CONFIDENT else confidence.asc
    return items.order_by(direction(nulls_last=True), "rank", "type_id")
