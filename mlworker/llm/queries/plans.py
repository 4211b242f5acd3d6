"""What labelling would send: which items, in which words, and for about how many tokens."""

import hashlib
import heapq
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q, TextChoices
from django.utils.crypto import salted_hmac

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import State
from annotation.corpus.models import Proposition
from annotation.jobs.models import Job
from annotation.labelling.machines.models import Machine
from annotation.labelling.machines.queries import current_answers
from annotation.labelling.models import State as ItemState
from annotation.labelling.models import rank_of
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import current_guideline, types_named
from mlworker.llm.exchange.asking import Asking
from mlworker.llm.exchange.records import Prompt
from mlworker.llm.models import Endpoint
from mlworker.llm.queries.access import required_endpoint
from mlworker.queries.columns import readable_columns, stored_cells

# So many prompts of each question are measured for the estimate.
MEASURED = 200
IN_A_ROW = 50


class Scope(TextChoices):
    LABELLED = "labelled", "What people have answered"
    DISPUTED = "disputed", "What is with the adjudicator"
    SAMPLE = "sample", "A random sample"
    ALL = "all", "Everything"


@dataclass(frozen=True)
class Selection:
    scope: str = Scope.LABELLED.value
    # By key. None given is all that are in use.
    questions: Sequence[str] = ()
    # Of a sample. A larger one with the same seed contains the smaller.
    size: int = 200
    seed: int = 0
    # Whether to pay again where a reply was of no use.
    again: bool = False


@dataclass(frozen=True)
class Part:
    """One question's share of a plan."""

    project: Project
    question: PropositionType
    asking: Asking
    # Whose earlier answers were given to the same prompt. None if there is none yet.
    machine: Machine | None
    selected: int
    # The propositions that are still to be asked about, in an order that is as good as random.
    to_ask: list[int]

    def prompt(self, proposition: Proposition) -> Prompt:
        columns = self.asking.columns
        cells = stored_cells(self.project, columns, proposition.group, proposition.extra)
        return self.asking.prompt(proposition.text, cells)

    @cached_property
    def examples(self) -> list[Prompt]:
        found = Proposition.objects.in_bulk(self.to_ask[:MEASURED])
        return [self.prompt(found[pk]) for pk in self.to_ask[:MEASURED] if pk in found]

    @property
    def example(self) -> Prompt | None:
        return next(iter(self.examples), None)

    @cached_property
    def starts_anew(self) -> bool:
        """Whether only other prompts, models or settings have answered this question."""
        machines = self.project.machines.filter(kind=Machine.Kind.LLM)
        asked = [each for each in machines if self.question.key in each.record.get("prompt", ())]
        return bool(asked) and self.machine not in asked

    @property
    def requests(self) -> int:
        return len(self.to_ask)

    @property
    def answered(self) -> int:
        return self.selected - self.requests

    @property
    def expected_tokens(self) -> int:
        return self._scaled([each.expected_tokens for each in self.examples])

    @property
    def most_tokens(self) -> int:
        return self._scaled([each.most_tokens for each in self.examples])

    def _scaled(self, counts: list[int]) -> int:
        return round(sum(counts) * self.requests / max(len(counts), 1))


@dataclass(frozen=True)
class Plan:
    endpoint: Endpoint
    parts: list[Part]
    columns: tuple[str, ...]

    @property
    def selected(self) -> int:
        return sum(each.selected for each in self.parts)

    @property
    def starts_anew(self) -> bool:
        return any(each.starts_anew for each in self.parts)

    @property
    def requests(self) -> int:
        return sum(each.requests for each in self.parts)

    @property
    def expected_tokens(self) -> int:
        return sum(each.expected_tokens for each in self.parts)

    @property
    def most_tokens(self) -> int:
        return sum(each.most_tokens for each in self.parts)

    @property
    def suggested_cap(self) -> int:
        """Room for a poor estimate, and for the requests that are under way at their most."""
        largest = max((it.most_tokens for part in self.parts for it in part.examples), default=0)
        room = self.expected_tokens * 1.5 + largest * self.endpoint.side_by_side
        return math.ceil(max(room, 1) / 1000) * 1000

    @property
    def wording(self) -> State:
        """All that decides what is sent about a proposition, and where."""
        return {
            "the address": self.endpoint.address,
            "the model": self.endpoint.model,
            "the tokens of a reply": self.endpoint.reply_tokens,
            "the columns that are sent": list(self.columns),
            **{f"the question {it.question.key}": prompt_record(it.asking) for it in self.parts},
        }

    @property
    def state(self) -> State:
        """The count is rounded to its size, because people go on answering meanwhile."""
        return {**self.wording, "how much there is to send": [self.requests.bit_length()]}

    def prompts(self, seed: str = "") -> Iterator[tuple[tuple[Part, Proposition], Prompt]]:
        """Shuffled, so that a job that stops early leaves a fair sample.

        One question's follow each other for a while, since servers cache a prompt's start.
        """
        wanted = [set(part.to_ask) for part in self.parts]
        order = sorted(set().union(*wanted))
        random.Random(seed).shuffle(order)
        for ids in batches(order, IN_A_ROW):
            for part, its_own in zip(self.parts, wanted, strict=True):
                for pk in filter(its_own.__contains__, ids):
                    # Read when its turn comes, since it may have been left out meanwhile.
                    if each := Proposition.objects.filter(pk=pk).first():
                        yield (part, each), part.prompt(each)


def plan_labelling(
    project: Project, selection: Selection, *, up_to: int | None = None, job: Job | None = None
) -> Plan:
    """`up_to` is the last proposition's id. What `job` has paid for is never asked again."""
    endpoint, columns = required_endpoint(), tuple(readable_columns(project))
    if selection.scope not in Scope.values:
        raise Refusal(f"The scope is one of {', '.join(Scope.values)}.")
    if selection.size < 1:
        raise Refusal("A sample takes at least one proposition.")
    shared = _propositions(project, selection, up_to)
    parts = []
    for question in types_named(project, list(dict.fromkeys(selection.questions))):
        asking = Asking(
            question.question,
            current_guideline(question).body,
            question.spec,
            columns,
            endpoint.reply_tokens,
        )
        ids = _of_items(project, question, selection.scope, up_to) if shared is None else shared
        machine = machine_for(endpoint, question, asking)
        paid = _paid_for(machine, question, selection.again, job) if machine else set()
        to_ask = sorted(ids - paid, key=rank_of)
        parts.append(Part(project, question, asking, machine, len(ids), to_ask))
    return Plan(endpoint, parts, columns)


def _propositions(project: Project, selection: Selection, up_to: int | None) -> set[int] | None:
    """None where each question has its own."""
    rows = project.propositions.filter(Q(pk__lte=up_to) if up_to else Q())
    if selection.scope == Scope.ALL:
        return set(rows.values_list("pk", flat=True))
    if selection.scope != Scope.SAMPLE:
        return None

    def lot(row: tuple[int, str]) -> bytes:
        return hashlib.blake2b(f"llm {selection.seed} {row[1]}".encode(), digest_size=8).digest()

    named = rows.values_list("pk", "external_id").iterator(10_000)
    return {pk for pk, _ in heapq.nsmallest(selection.size, named, key=lot)}


def _of_items(
    project: Project, question: PropositionType, scope: str, up_to: int | None
) -> set[int]:
    wanted = Q(state=ItemState.DISPUTED)
    if scope == Scope.LABELLED:
        wanted |= Q(state=ItemState.FINAL, label__isnull=False) | Q(answered__gt=0)
    items = project.items.filter(wanted, Q(proposition__lte=up_to) if up_to else Q(), type=question)
    return set(items.values_list("proposition", flat=True))


def _paid_for(
    machine: Machine, question: PropositionType, again: bool, job: Job | None
) -> set[int]:
    answers = current_answers(machine, question)
    if again:
        answers = answers.filter(~Q(value="") | Q(job=job.pk if job else 0))
    return set(answers.values_list("proposition", flat=True))


def machine_for(endpoint: Endpoint, question: PropositionType, asking: Asking) -> Machine | None:
    """A machine is one model with one set of settings, and one prompt for each question."""
    machines = Machine.objects.filter(project=question.project_id, kind=Machine.Kind.LLM)
    alike = [
        each
        for each in machines.order_by("-id")
        if each.record.get("model") == endpoint.model
        and each.record.get("settings") == settings_record(endpoint)
    ]
    for wanted in (prompt_record(asking), None):
        for each in alike:
            if each.record["prompt"].get(question.key) == wanted:
                return each
    return None


def settings_record(endpoint: Endpoint) -> dict[str, Any]:
    """Two servers may give one name to different models. A release must not tell the address."""
    server = salted_hmac("llm server", endpoint.address).hexdigest()[:12]
    return {"temperature": 0, "reply_tokens": endpoint.reply_tokens, "server": server}


def prompt_record(asking: Asking) -> dict[str, Any]:
    return {
        "instructions": asking.instructions,
        "schema": asking.schema,
        "columns": list(asking.columns),
        "default": asking.spec.name_of(asking.spec.default),
    }
