"""The items that a vote may settle, and what each way of voting would make of them."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from annotation.common.batches import batches
from annotation.common.seen import State as Seen
from annotation.labelling.models import ASKED_AGAIN, SETTLED, Item, State
from annotation.labelling.outcome import CROWD_FROM, Revision
from annotation.labelling.queries import outcomes
from annotation.labelling.queries.item_counts import items_in
from annotation.labelling.votes import stats
from annotation.labelling.votes.rule import DAWID_SKENE, Voting, Workers
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types

DISPUTED = Q(state=State.DISPUTED)
MANY_DISPUTES = 20


class Standing(NamedTuple):
    """A question's disputes: settled by vote, left for the adjudicator, and asked again."""

    settled: int = 0
    left: int = 0
    asked_again: int = 0


def at_stake(question: PropositionType) -> QuerySet[Item]:
    """The items that would be disputed under unanimity."""
    first, *others = (each.values("pk") for each in _by_standing(question))
    return Item.objects.filter(pk__in=first.union(*others, all=True))


def standing_of(question: PropositionType) -> Standing:
    return Standing(*(each.count() for each in _by_standing(question)))


def _by_standing(question: PropositionType) -> list[QuerySet[Item]]:
    """Three searches, so that each stays on an index."""
    answered = Item.stored.filter(type=question, answered__gt=0)
    disputed = items_in(question.project, states=[State.DISPUTED])
    return [
        answered.filter(SETTLED),
        disputed.filter(type=question, answered__gt=0),
        answered.filter(ASKED_AGAIN),
    ]


def needs_a_vote(project: Project) -> bool:
    """Many disputes have a crowd's answers, and their question has no way of voting."""
    unvoted = [each for each in active_types(project) if not each.vote_method]
    disputes = project.items.filter(DISPUTED, type__in=unvoted, answered__gte=CROWD_FROM)
    return disputes[MANY_DISPUTES - 1 :].exists()


def voting_state(project: Project) -> Seen:
    return {f"the rule for {each.name}": each.vote_rule for each in active_types(project)}


def fit_workers(question: PropositionType) -> Workers | None:
    """From all that several people have answered, agreed and adjudicated items too.

    A lone answer says nothing about who is right, and a large corpus holds little else.
    """
    ranks, cast = question.spec.ranks, []
    for item, judgments, decisions in _records(_answered(question).filter(answered__gt=1)):
        answers = outcomes.outcome_of(question.spec, item, judgments, decisions).answers
        cast += [(item.id, it.member_id, it.value) for it in answers if it.value in ranks]
    if not cast:
        return None
    options = sorted({value for *_, value in cast}, key=ranks.__getitem__)
    votes = stats.Votes.of(((pk, who, options.index(it)) for pk, who, it in cast), len(options))
    places = {member: place for place, member in enumerate(votes.workers)}
    return Workers(stats.dawid_skene(votes).model, options, places)


def preview(
    question: PropositionType, method: str, confidences: Sequence[float], most_answers: int = 0
) -> list[Standing]:
    """What saving each of these confidences would give. Nothing is stored."""
    workers = fit_workers(question) if method == DAWID_SKENE else None
    # An item that settles at all does so up to its own confidence, so two rules tell all.
    lowest = Voting(method, sys.float_info.min, most_answers, lambda: workers)
    everything, spec = replace(lowest, min_confidence=0), question.spec
    found: list[Counter[str]] = [Counter() for _ in confidences]
    for item, judgments, decisions in _records(at_stake(question)):
        usual = outcomes.outcome_of(spec, item, judgments, decisions, lowest if method else None)
        for counts, confidence in zip(found, confidences, strict=True):
            state = usual.state
            if method and confidence == 0 and state == State.DISPUTED:
                state = outcomes.outcome_of(spec, item, judgments, decisions, everything).state
            elif state == State.FINAL and usual.support < confidence:
                state = State.DISPUTED
            counts[state] += 1
    return [Standing(it[State.FINAL], it[State.DISPUTED], it[State.OPEN]) for it in found]


def _answered(question: PropositionType) -> QuerySet[Item]:
    return Item.objects.filter(project=question.project_id, type=question, answered__gt=0)


def _records(items: QuerySet[Item]) -> Iterator[tuple[Any, list[Revision], list[Revision]]]:
    for batch in batches(sorted(items.values_list("id", *outcomes.TERM_COLUMNS, named=True))):
        where = Q(item_id__in=[item.id for item in batch])
        decisions, judgments = outcomes.decisions_of(where), outcomes.judgments_of(where)
        for item in batch:
            yield item, judgments[item.id], decisions[item.id]
