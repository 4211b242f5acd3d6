"""Giving disputes to adjudicators, and storing their decisions, under the project's lock."""

from collections.abc import Collection, Sequence

from django.db import transaction

from annotation.common.errors import Refusal
from annotation.labelling.actions.items import settle
from annotation.labelling.actions.leases import SHARED_WORK_DIVISOR, lease_end
from annotation.labelling.actions.submissions import (
    Submission,
    checked_columns,
    checked_note,
    names_stored,
    note_guidelines_read,
)
from annotation.labelling.adjudication.models import DisputeLease
from annotation.labelling.adjudication.queries import item_to_decide, live_leases
from annotation.labelling.audits.actions import after_answers
from annotation.labelling.models import Adjudication, Item, Judgment, Origin, State
from annotation.labelling.outcome import standing
from annotation.projects.models import Member, Role
from annotation.questions.answer import WITHDRAWN, Answer
from annotation.questions.options import listed
from annotation.questions.spec import Spec


@transaction.atomic
def claim_disputes(member: Member, offered: Sequence[int], count: int) -> list[int]:
    """Up to `count` of these items: those that the member holds, and then free ones.

    Beside colleagues they take a fair share only, so that a short queue still has work for each.
    """
    member.project.lock()
    holders = dict(live_leases(member.project).values_list("item_id", "member_id"))
    held = [pk for pk in offered if holders.get(pk) == member.pk][:count]
    free = [pk for pk in offered if pk not in holders]
    colleagues = member.project.members.exclude(pk=member.pk).exclude(user=None)
    if any(each.has_role(Role.ADJUDICATOR) for each in colleagues):
        count = min(count, max((len(held) + len(free)) // SHARED_WORK_DIVISOR, 1))
    wanted = held + free[: max(count - len(held), 0)]
    # The offer was drawn up outside the lock, and may be out of date.
    disputed = set(_disputed(member, wanted))
    lease_disputes(member, disputed)
    return [pk for pk in wanted if pk in disputed]


def lease_disputes(member: Member, item_ids: Collection[int]) -> None:
    until = lease_end(member.project)
    DisputeLease.objects.bulk_create(
        [DisputeLease(item_id=pk, member=member, lease_until=until) for pk in item_ids],
        update_conflicts=True,
        unique_fields=["item", "member"],
        update_fields=["lease_until"],
    )


def release_disputes(member: Member, **which: int) -> None:
    DisputeLease.objects.filter(member=member, **which).update(lease_until=None)


def keep_decision_draft(member: Member, item_id: int, answer: Answer, reason: str) -> None:
    item = item_to_decide(member, item_id)
    checked = item.type.spec.checked_details(answer, item.proposition.text).fields()
    del checked["value"]
    checked["reason"] = checked_note(reason)
    DisputeLease.objects.update_or_create(item=item, member=member, defaults={"draft": checked})


def _disputed(member: Member, item_ids: Sequence[int]) -> list[int]:
    rows = Item.objects.filter(pk__in=item_ids).values_list("pk", "project_id", "state")
    return [pk for pk, *rest in rows if rest == [member.project_id, State.DISPUTED]]


class StaleDecision(Refusal):
    def __init__(self, member: Member, stored: Adjudication | None) -> None:
        self.stored = stored
        if stored is None:
            super().__init__("The decision that you saw was undone meanwhile.")
            return
        option = stored.item.type.spec.name_of(stored.value)
        if stored.member_id == member.pk:
            super().__init__(f"You decided {option} elsewhere meanwhile.")
        else:
            super().__init__(f"{stored.member.name} decided this item meanwhile: {option}.")


@transaction.atomic
def adjudicate(member: Member, item_id: int, decision: Submission) -> Adjudication:
    """Decide a disputed item, or overrule a final one. Saying it again changes nothing."""
    member.project.lock()
    item = item_to_decide(member, item_id)
    earlier = list(item.adjudications.select_related("member").order_by("id"))
    for each in earlier:
        if decision.token and (each.member_id, each.token) == (member.pk, decision.token):
            return each
    history = list(Judgment.given.filter(item=item).order_by("id"))
    _check(member, item, history, decision)
    new = Adjudication(**checked_columns(item, decision), member=member, last_judgment=history[-1])
    new.reason = checked_note(decision.reason)
    if new.guideline_version < item.min_guideline_version:
        raise Refusal("The guideline has changed since this page was loaded. Load it again.")
    stored = earlier[-1] if item.origin == Origin.ADJUDICATED else None
    if stored and _adds_nothing(new, stored):
        return stored
    is_colleagues = stored is not None and stored.member_id != member.pk
    is_barred = decision.replaces is None and is_colleagues and not decision.may_overrule
    if is_barred or not names_stored(stored, decision.replaces):
        raise StaleDecision(member, stored)
    new.save()
    note_guidelines_read(member, [new])
    settle(Item.objects.filter(pk=item_id))
    after_answers([item.type], are_revised=item.label is not None)
    if stored and new.value == WITHDRAWN:
        lease_disputes(member, [item.pk])
        keep_decision_draft(member, item.pk, stored.answer, stored.reason)
    else:
        item.dispute_leases.all().delete()
    return new


def _adds_nothing(new: Adjudication, stored: Adjudication) -> bool:
    is_as_recent = stored.guideline_version >= new.guideline_version
    return (
        is_as_recent and new.reason in ("", stored.reason) and new.answer.is_same_as(stored.answer)
    )


def must_be_an_option(spec: Spec) -> str:
    return f"A decision is one of {listed(spec.options, spec.most_options)}."


def _check(member: Member, item: Item, history: Sequence[Judgment], decision: Submission) -> None:
    if decision.answer.value not in (*item.type.spec.ranks, WITHDRAWN):
        raise Refusal(must_be_an_option(item.type.spec))
    if item.proposition.left_out:
        raise Refusal(item.proposition.why_left_out)
    if item.origin == Origin.MACHINE:
        raise Refusal("Nobody has answered this item. An admin can send its question to review.")
    if item.state not in (State.DISPUTED, State.FINAL):
        raise Refusal("This item is still waiting for an annotator's answer.")
    if decision.answer.value == WITHDRAWN and item.origin != Origin.ADJUDICATED:
        raise Refusal("There is no decision to undo.")
    if decision.last_judgment_id not in (None, history[-1].pk):
        raise Refusal("An answer changed while you were deciding. Look at the item again.")
    counted = [each for each in history if not each.is_set_aside]
    authors = {answer.member_id for answer in standing(counted, item.min_guideline_version)}
    if member.pk in authors and not member.project.allow_self_adjudication:
        raise Refusal("You labelled this item, and this project has someone else decide it.")
