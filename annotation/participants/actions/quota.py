"""Keeping a participant within their quota. Callers are inside `taking_part.present`."""

from collections.abc import Collection, Mapping

from annotation.common.errors import Refusal
from annotation.labelling.actions.leases import HELD, Workload
from annotation.labelling.models import Assignment, Judgment, Queue
from annotation.labelling.queries.queues import ANNOTATE_QUEUES
from annotation.participants.models import Participant
from annotation.questions.answer import WITHDRAWN

DONE = Assignment.Status.DONE


class QuotaWorkload(Workload):
    """What is answered and what is held, checks included, never come to more than the quota."""

    def __init__(self, participant: Participant) -> None:
        super().__init__(participant.member)
        self.participant = participant
        # Their newest value for each item and its text, as far as the judgment `_read_to`.
        self._newest: dict[tuple[int, int], str] = {}
        self._read_to = 0

    def take(self, queue: Queue, type_ids: set[int], count: int, at_least: int) -> bool:
        count = min(count, self._room())
        return count > 0 and super().take(queue, type_ids, count, min(at_least, count))

    def check_answers(self, values: Mapping[int, str], token: str) -> None:
        """By assignment id. An answer may come long after its lease, so leases are not enough."""
        participant, assignments = self.participant, self.own(self.still_asked(values))
        items = {each.item_id for each in assignments}
        if items & {each["item"] for each in participant.qualification}:
            raise Refusal("That was a question of the qualification.")
        if participant.has_ended and any(each.status == DONE for each in assignments):
            if not Judgment.stored.filter(item__in=items, member=self.member, token=token).exists():
                raise Refusal("You have finished, so your answers can no longer be changed.")
            return
        given = {it.item.proposition_id for it in assignments if values[it.pk] != WITHDRAWN}
        if len(given | self._answered()) > participant.quota:
            raise Refusal("You have labelled all the texts that this study asks of you.")

    def try_out(self, assignment_ids: Collection[int]) -> None:
        """A trial's answer is counted, and its items go back to the pool."""
        if any(each.status == HELD for each in self.own(assignment_ids)):
            self.participant.texts += 1
            self.skip(assignment_ids)

    def settle_up(self) -> None:
        """Count what is answered, and give back what a late answer has left no room for."""
        participant, done = self.participant, self._answered()
        if not participant.is_trial:
            # A question can be deleted, but work that has ended is still to be paid.
            participant.texts = max(len(done), participant.texts if participant.has_ended else 0)
        held = self.member.assignments.filter(status=HELD).order_by("handed_at", "item__rank")
        rows = list(held.values_list("id", "item__proposition", "item__type"))
        texts = dict.fromkeys(text for _, text, _ in rows if text not in done)
        kept = done | set(list(texts)[: max(participant.quota - participant.texts, 0)])
        if spare := [pk for pk, text, of in rows if text not in kept or self.types[of].is_retired]:
            self.skip(spare)

    def queues(self) -> list[Queue]:
        """The pool's, beginning with any in which they hold something."""
        holding = set(self.member.assignments.filter(status=HELD).values_list("queue", flat=True))
        return sorted(ANNOTATE_QUEUES, key=lambda queue: queue not in holding)

    def _room(self) -> int:
        tried = self.participant.texts if self.participant.is_trial else 0
        held = self.member.assignments.filter(status=HELD).values_list(
            "item__proposition", flat=True
        )
        return self.participant.quota - tried - len(self._answered().union(held))

    def _answered(self) -> set[int]:
        """Also the texts that a new guideline has opened again: that work was done."""
        unread = Judgment.stored.filter(member=self.member, pk__gt=self._read_to).order_by("id")
        for pk, item, text, value in unread.values_list("id", "item", "item__proposition", "value"):
            self._newest[item, text], self._read_to = value, pk
        return {text for (_, text), value in self._newest.items() if value != WITHDRAWN}
