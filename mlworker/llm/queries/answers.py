"""How much each of a project's LLMs has answered."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import current_answers
from mlworker.llm.exchange.reading import LOGPROBS, STATED


@dataclass(frozen=True)
class AnswerCount:
    machine: Machine
    answered: int
    no_answer: int
    from_logprobs: int
    from_stated: int
    last_problem: str


def answer_counts(machines: Iterable[Machine]) -> list[AnswerCount]:
    return [_count(each) for each in machines]


def _count(machine: Machine) -> AnswerCount:
    answers = current_answers(machine)
    counts = answers.aggregate(
        answered=Count("pk", filter=~Q(value="")),
        no_answer=Count("pk", filter=Q(value="")),
        from_logprobs=Count("pk", filter=Q(probability_from=LOGPROBS)),
        from_stated=Count("pk", filter=Q(probability_from=STATED)),
    )
    last = answers.filter(value="").order_by("pk").last() if counts["no_answer"] else None
    return AnswerCount(machine, **counts, last_problem=last.reason if last else "")
