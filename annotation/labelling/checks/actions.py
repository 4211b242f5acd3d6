"""Choosing the items whose answers are known."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from django.db import transaction
from django.db.models import QuerySet

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.files.cells import quoted
from annotation.common.seen import check_seen
from annotation.labelling.actions.submissions import checked_note
from annotation.labelling.checks.models import KnownAnswer
from annotation.labelling.checks.queries import holds, known_state
from annotation.labelling.models import Item, Origin
from annotation.questions.models import PropositionType

# Of one question. Whoever takes work searches them all, under the project's lock.
MOST_KNOWN = 1000
# The labels that are drawn from, by what a user calls them.
SOURCES = {
    "decided": (Origin.ADJUDICATED, Origin.IMPORTED),
    "adjudicated": (Origin.ADJUDICATED,),
    "imported": (Origin.IMPORTED,),
    "agreed": (Origin.AGREED,),
}


@transaction.atomic
def draw_known(question: PropositionType, total: int, source: str = "decided") -> int:
    """Draw final labels until the question has `total` known answers. Returns how many are new.

    Options take turns, or someone who always gives the commonest would pass.
    """
    question.project.lock()
    missing = total - question.known_answers.count()
    if missing <= 0:
        return 0
    by_option = defaultdict(list)
    rows = _final(question).filter(origin__in=SOURCES[source], known=None)
    for pk, option in rows.values_list("id", "option"):
        by_option[option].append(pk)
    if not by_option:
        origins = " or ".join(SOURCES[source])
        raise Refusal(f"{question.name} has no {origins} label that is not known already.")
    turns = zip_longest(*(random.sample(ids, min(len(ids), missing)) for ids in by_option.values()))
    return _add(question, [pk for pk in chain(*turns) if pk][:missing])


@transaction.atomic
def name_known(question: PropositionType, external_ids: Sequence[str]) -> int:
    """Make these propositions' final labels known answers. Returns how many are new."""
    question.project.lock()
    found: dict[str, int] = {}
    for batch in batches(external_ids):
        items = _final(question).filter(proposition__external_id__in=batch)
        found.update(items.values_list("proposition__external_id", "id"))
    if unfit := [each for each in external_ids if each not in found]:
        raise Refusal(
            f"No proposition with the id {quoted(unfit[0])} has a final label for {question.name}. "
            "Nothing was added."
        )
    known = set(question.known_answers.values_list("item", flat=True))
    return _add(question, [pk for pk in found.values() if pk not in known])


@transaction.atomic
def explain(known: KnownAnswer, explanation: str, *, seen: str = "") -> None:
    known.type.project.lock()
    stored = KnownAnswer.objects.filter(pk=known.pk)
    if (present := stored.first()) is None:
        raise Refusal("This is no longer a known answer.")
    check_seen(seen, known_state(present))
    known.explanation = checked_note(explanation)
    stored.update(explanation=known.explanation)


@transaction.atomic
def forget(known: KnownAnswer) -> None:
    """The label stays. What people answered to it as a check is no longer scored."""
    known.type.project.lock()
    KnownAnswer.objects.filter(pk=known.pk).delete()


def _final(question: PropositionType) -> QuerySet[Item]:
    return Item.objects.filter(holds(), type=question)


def _add(question: PropositionType, item_ids: Sequence[int]) -> int:
    if question.known_answers.count() + len(item_ids) > MOST_KNOWN:
        raise Refusal(f"A question takes at most {MOST_KNOWN:,} known answers.")
    KnownAnswer.objects.bulk_create(KnownAnswer(item_id=pk, type=question) for pk in item_ids)
    return len(item_ids)
