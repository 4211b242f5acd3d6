"""Setting all of a worker's answers aside, and putting them back. Nothing is ever deleted."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import Combinable
from django.utils import timezone

from annotation.common.batches import batches
from annotation.common.sql import execute
from annotation.corpus.models import Split, has_arrived
from annotation.labelling.actions.items import outdate_counts, settle
from annotation.labelling.actions.leases import revoke
from annotation.labelling.models import Assignment, Item, Judgment, Origin, Queue, State
from annotation.projects.models import Member, Project

OWN_FIELDS = ("set_aside_at", "is_paused", "paused_at")


@transaction.atomic
def set_aside(member: Member) -> int:
    """Their answers stop counting, and they are paused. Returns how many items are asked again."""
    project = member.project
    project.lock()
    project.refresh_from_db(fields=["overlap"])
    member.refresh_from_db(fields=OWN_FIELDS)
    member.set_aside_at = member.set_aside_at or timezone.now()
    if not member.is_paused:
        member.is_paused, member.paused_at = True, member.set_aside_at
    member.save(update_fields=OWN_FIELDS)
    revoke(member)
    # Their share is anyone's now, or nobody else could answer it.
    Item.stored.filter(project=project, owner=member).update(owner=None)
    asked_again = 0
    for ids in batches(_mark_answers(member)):
        items = Item.objects.filter(pk__in=ids)
        items.update(owner=None)
        _settle_and_ask_again(project, items)
        asked_again += items.filter(state=State.OPEN).count()
    return asked_again


@transaction.atomic
def put_answers_back(member: Member) -> None:
    """What others have answered meanwhile counts too, and so will what they have on screen."""
    member.project.lock()
    member.refresh_from_db(fields=OWN_FIELDS)
    if member.set_aside_at is None:
        return
    # An earlier pause is the admin's own, and stays.
    if member.paused_at == member.set_aside_at:
        member.is_paused, member.paused_at = False, None
    member.set_aside_at = None
    member.save(update_fields=OWN_FIELDS)
    for ids in batches(_mark_answers(member)):
        items = Item.objects.filter(pk__in=ids)
        settle(items)
        _unqueue_untouched(items)


def _mark_answers(member: Member) -> list[int]:
    """Make their judgments follow `set_aside_at`. Returns the ids of the items that it changes."""
    is_aside = member.set_aside_at is not None
    changing = Judgment.given.filter(member=member, is_set_aside=not is_aside)
    if ids := sorted(set(changing.values_list("item", flat=True))):
        execute(
            f"""UPDATE annotation_judgment SET is_set_aside = %s
            WHERE member_id = %s AND NOT is_check AND {has_arrived("id", "judgment")}""",
            [is_aside, member.pk],
        )
        outdate_counts(member.project)
    return ids


def _settle_and_ask_again(project: Project, items: QuerySet[Item]) -> None:
    """Answers from a file were never asked for. Ask where too few are left, or a label is lost.

    A label that the rest still bear out stays: a file's crowd may have nobody here to ask.
    """
    _queue(items.filter(queue="", answered__range=(1, project.overlap)), F("answered"))
    had_label = list(items.filter(queue="", state=State.FINAL).values_list("id", flat=True))
    settle(items)
    lost = Item.objects.filter(pk__in=had_label, state=State.DISPUTED)
    _queue(lost, F("answered") + 1)
    settle(lost)


def _queue(short: QuerySet[Item], wanted: Combinable) -> None:
    is_final_in_file = Exists(Judgment.objects.filter(item=OuterRef("pk"), member=None))
    short = short.exclude(origin=Origin.ADJUDICATED).filter(~is_final_in_file)
    queues = {Split.TRAINING: Queue.TRAINING, Split.EVAL: Queue.EVAL}
    for split, queue in queues.items():
        short.filter(split=split).update(queue=queue, wanted=wanted)
    short.filter(queue="").update(queue=Queue.ANNOTATE, wanted=wanted)


def _unqueue_untouched(items: QuerySet[Item]) -> None:
    """Undo `_queue`, where nobody has taken the item. Eval may be open, so it stays."""
    items.filter(
        ~Q(state=State.OPEN),
        ~Exists(Assignment.objects.filter(item=OuterRef("pk"), is_check=False)),
        ~Exists(Judgment.given.filter(item=OuterRef("pk"), queue=OuterRef("queue"))),
        queue__in=[Queue.ANNOTATE, Queue.TRAINING],
        **dict.fromkeys(("round", "routing", "sample_chance", "audit_place")),
    ).update(queue="", wanted=0)
