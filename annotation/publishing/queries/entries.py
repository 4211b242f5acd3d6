"""Propositions with their final labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import orjson

from annotation.common.batches import batches
from annotation.common.sql import fetch
from annotation.corpus.formats.columns import (
    CONFIDENCE,
    DEFINITION,
    MACHINE_OPTION,
    MEDIAN_OF,
    PROVENANCE,
    SPANS_BY,
    VOTE_CONFIDENCE,
    VOTE_METHOD,
    VOTE_SHARES,
    VOTERS,
    VOTES,
)
from annotation.corpus.formats.definitions import definition_text
from annotation.corpus.formats.records import LinkTo
from annotation.corpus.models import Link
from annotation.corpus.queries import positions_of
from annotation.labelling.models import Origin, State
from annotation.labelling.outcome import Outcome, vote_counts
from annotation.labelling.queries.outcomes import Opinion, OutcomeReader
from annotation.labelling.votes.rule import tally
from annotation.projects.models import Project
from annotation.publishing.queries.names import Names
from annotation.publishing.queries.origins import Origins
from annotation.publishing.queries.selection import Selection
from annotation.publishing.writers.dataset import DatasetEntry, FinalLabel
from annotation.questions.answer import BLANK
from annotation.questions.queries import active_types
from annotation.questions.spec import Spec

PROPOSITIONS = """
    SELECT id, external_id, text, speaker, "group", split, extra
    FROM annotation_proposition WHERE id IN ({ids}) ORDER BY id"""


def _without_label(state: str) -> FinalLabel:
    known = {"state": state, "annotators": [], "adjudicated": False}
    return FinalLabel(BLANK, dict.fromkeys(PROVENANCE) | known)


WAITING = _without_label(State.WAITING.value)
NOT_SELECTED = _without_label("not selected")
# All that is told of an item to someone who may yet answer it.
STILL_BLIND = {State.WAITING.value: WAITING, State.OPEN.value: _without_label(State.OPEN.value)}
ANYONE = 0


def is_withheld(final: FinalLabel) -> bool:
    return final is NOT_SELECTED or any(final is each for each in STILL_BLIND.values())


class DatasetEntries:
    def __init__(self, project: Project, selection: Selection, blind_for: int | None) -> None:
        """`blind_for` is the id of a member who annotates, or ANYONE, or None to tell all."""
        self.project, self.selection, self.blind_for = project, selection, blind_for
        self.names = Names(project, selection.pseudonyms)
        self.headers = self.names.headers(selection.columns) if selection.pseudonyms else {}
        self.types = active_types(project)
        # By the type's id, with the names that the file is to have.
        self.specs = {each.pk: self.names.spec(each.spec) for each in self.types}
        self.definitions = {
            each.key: text
            for each in self.types
            if (text := definition_text(each.name, each.question, self.specs[each.pk]))
        }
        self.has_links = Link.objects.filter(corpus_import__project=project).exists()
        self.origins = Origins(project, selection.pseudonyms)
        self._outcomes = OutcomeReader(self._final)

    def __call__(self, split: str | None = None) -> Iterator[DatasetEntry]:
        entries = chain.from_iterable(map(dict.values, self.batches(split)))
        return chain(map(self._with_definitions, islice(entries, 1)), entries)

    def _with_definitions(self, entry: DatasetEntry) -> DatasetEntry:
        finals = list(entry.finals)
        for position, each in enumerate(self.types):
            if text := self.definitions.get(each.key):
                answer, provenance = finals[position]
                finals[position] = FinalLabel(answer, provenance | {DEFINITION: text})
        return entry._replace(finals=finals)

    def batches(
        self, split: str | None = None, also: Sequence[int] = ()
    ) -> Iterator[dict[int, DatasetEntry]]:
        """Entries by their propositions' keys, in corpus order. `also` has left-out ones."""
        propositions = self.project.propositions.all()
        if splits := self.selection.splits if split is None else [split]:
            propositions = propositions.filter(split__in=splits)
        ids = sorted([*propositions.values_list("id", flat=True).iterator(), *also])
        if positions := dict(positions_of(self.project)):
            ids.sort(key=lambda pk: positions.get(pk, pk))
        for batch in batches(ids):
            entries = dict(self._entries(sorted(batch)))
            found = {pk: entries[pk] for pk in batch if pk in entries}
            is_whole = not (self.selection.only_finished or self.selection.narrows_labels)
            yield (
                found if is_whole else {pk: it for pk, it in found.items() if self._is_selected(it)}
            )

    def _is_selected(self, entry: DatasetEntry) -> bool:
        if self.selection.only_finished:
            return all(final.answer.option for final in entry.finals)
        return any(final.answer.option for final in entry.finals)

    def _entries(self, ids: Sequence[int]) -> Iterator[tuple[int, DatasetEntry]]:
        finals, links, origins = self._finals(ids), self._links(ids), self.origins.cells(ids)
        for pk, *own, extra in fetch(PROPOSITIONS.format(ids=", ".join(map(str, ids)))):
            cells = orjson.loads(extra)
            if self.selection.pseudonyms:
                cells = {self.headers[name]: cells[name] for name in cells if name in self.headers}
            if pk in origins:
                cells |= origins[pk]
            yield pk, DatasetEntry._make((*own, cells, links.get(pk, ()), finals[pk]))

    def _links(self, ids: Sequence[int]) -> dict[int, list[LinkTo]]:
        links = defaultdict(list)
        rows = Link.objects.filter(premise_id__in=ids) if self.has_links else Link.objects.none()
        for premise, kind, claim in sorted(
            rows.values_list("premise", "kind", "claim__external_id")
        ):
            links[premise].append(LinkTo(kind, claim))
        return links

    def _finals(self, ids: Sequence[int]) -> dict[int, list[FinalLabel]]:
        positions = {each.pk: position for position, each in enumerate(self.types)}
        finals = {pk: [WAITING] * len(positions) for pk in ids}
        for pk, type_id, opinion, final in self._outcomes.read(ids):
            if type_id in positions:
                if opinion and not is_withheld(final):
                    scored = final.provenance | _told(self.specs[type_id], opinion)
                    final = FinalLabel(final.answer, scored)
                finals[pk][positions[type_id]] = final
        return finals

    def _final(
        self, type_id: int, outcome: Outcome, queue: str, routing_id: int | None, run_id: int | None
    ) -> FinalLabel:
        origins, queues = self.selection.origins, self.selection.queues
        is_other = (origins and outcome.origin not in origins) or (queues and queue not in queues)
        is_unwanted = self.selection.without_machine and outcome.origin == Origin.MACHINE
        if is_other or is_unwanted or type_id not in self.specs:
            return NOT_SELECTED
        may_answer = all(each.member_id != self.blind_for for each in outcome.answers)
        if self.blind_for is not None and may_answer and outcome.state in STILL_BLIND:
            return STILL_BLIND[outcome.state]
        answer, person = outcome.answer, self.names.person
        author = person(outcome.source.member_id) if outcome.source else ""
        model, k = self.names.machine(routing_id, run_id)
        provenance = {
            "state": str(outcome.state),
            "origin": str(outcome.origin) or None,
            "annotators": [person(each.member_id) for each in outcome.answers if each.member_id],
            "queue": queue or None,
            "adjudicated": outcome.origin == Origin.ADJUDICATED,
            "adjudicator": author if outcome.origin == Origin.ADJUDICATED else None,
            "model": model,
            "k": k,
            "probability": None,
            "guideline_version": outcome.guideline_version,
        }
        is_agreed = (outcome.state, outcome.origin) == (State.FINAL, Origin.AGREED)
        if is_agreed and not all(answer.is_same_as(each.answer) for each in outcome.answers):
            values = [each.value for each in outcome.answers]
            if len(set(values)) > 1:
                provenance[MEDIAN_OF] = list(map(self.specs[type_id].name_of, values))
            else:
                provenance[SPANS_BY] = author or Origin.IMPORTED.value
        if outcome.verdict:
            provenance[VOTE_METHOD] = outcome.verdict.method
            provenance[VOTE_CONFIDENCE] = round(outcome.verdict.confidence, 6)
            provenance[VOTES] = tally(self.specs[type_id], [it.value for it in outcome.answers])
            if any(each.answer.spans not in ((), answer.spans) for each in outcome.answers):
                provenance[SPANS_BY] = author if answer.spans else None
        if self.selection.vote_shares:
            provenance |= _votes(self.specs[type_id], outcome)
        return FinalLabel(answer, provenance)


def _votes(spec: Spec, outcome: Outcome) -> dict[str, Any]:
    counts = vote_counts(spec, outcome.answers)
    if not (voters := sum(counts.values())):
        return {}
    shares = {spec.name_of(option): round(n / voters, 6) for option, n in counts.items()}
    return {VOTERS: voters, VOTE_SHARES: shares}


def _told(spec: Spec, opinion: Opinion) -> dict[str, Any]:
    """Where there is no default option, p says nothing."""
    probability, option, confidence = opinion
    told: dict[str, Any] = {"probability": round(probability, 6) if spec.default else None}
    if option:
        told[MACHINE_OPTION] = spec.name_of(option)
        told[CONFIDENCE] = confidence and round(confidence, 6)
    return told
