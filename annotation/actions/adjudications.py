"""Storing the adjudicator's decisions, and their undoing."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from annotation.actions.settling import settle
from annotation.actions.verdicts import checked_note, checked_token, verdict_fields
from annotation.errors import Refusal
from annotation.models import Adjudication, Item, Judgment, Member, Origin, State, Value
from annotation.outcome import standing
from annotation.spans import Span


@dataclass(frozen=True)
class Decision:
    # Yes or no; Value.WITHDRAWN undoes the decision that stands.
    value: str
    spans: Sequence[Span] = ()
    credibility: str = ""
    reason: str = ""
    seconds: float | None = None
    # The newest judgment that was on screen, so that nobody decides on answers they did not see.
    last_judgment_id: int | None = None
    # False when no decision was on screen, so that a colleague's is not replaced unseen.
    may_overrule: bool = True
    token: str = ""


@transaction.atomic
def adjudicate(member: Member, item_id: int, decision: Decision) -> Adjudication:
    """Decide a disputed item, or overrule a final one. A token's decision is stored once."""
    member.project.lock()
    items = member.project.items.filter(pk=item_id)
    item = items.select_related("proposition", "type").first()
    if item is None:
        raise Refusal("There is no such item in this project.")
    earlier = list(item.adjudications.select_related("member").order_by("id"))
    for each in earlier:
        if decision.token and (each.member_id, each.token) == (member.pk, decision.token):
            return each
    history = list(item.judgments.order_by("id"))
    _check(member, item, history, decision)
    is_colleagues = item.origin == Origin.ADJUDICATED and earlier[-1].member_id != member.pk
    if is_colleagues and not decision.may_overrule:
        raise Refusal(f"{earlier[-1].member.name} decided this item meanwhile.")
    adjudication = item.adjudications.create(
        member=member,
        last_judgment=history[-1],
        guideline_version=item.type.guideline_version,
        reason=checked_note(decision.reason),
        token=checked_token(decision.token),
        **verdict_fields(
            item, decision.value, decision.spans, decision.credibility, decision.seconds
        ),
    )
    settle(items)
    return adjudication


def _check(member: Member, item: Item, history: Sequence[Judgment], decision: Decision) -> None:
    if decision.value not in (Value.YES, Value.NO, Value.WITHDRAWN):
        raise Refusal(f"A decision is yes or no, not “{decision.value}”.")
    if item.state not in (State.DISPUTED, State.FINAL):
        raise Refusal("This item is still waiting for an annotator's answer.")
    if decision.value == Value.WITHDRAWN and item.origin != Origin.ADJUDICATED:
        raise Refusal("There is no decision to undo.")
    if decision.last_judgment_id not in (None, history[-1].pk):
        raise Refusal("An answer changed while you were deciding. Look at the item again.")
    authors = {answer.member_id for answer in standing(history, item.min_guideline_version)}
    if member.pk in authors and not member.project.allow_self_adjudication:
        raise Refusal("You labelled this item, and this project has someone else decide it.")
