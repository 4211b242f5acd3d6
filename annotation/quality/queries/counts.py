"""Updating a project's running counts, by counting only the items with newer records."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from zlib import crc32

from django.db.models import Q, QuerySet

from annotation.common.batches import BATCH, batches
from annotation.common.chances import Draw
from annotation.corpus.models import Split
from annotation.labelling.models import Adjudication, Item, Judgment
from annotation.labelling.outcome import Revision
from annotation.labelling.queries.draws import draws_of, undrawn_count, weighted_rounds
from annotation.labelling.queries.outcomes import decisions_of, judgments_of
from annotation.labelling.queries.revisions import Position, basis_of, newest_records
from annotation.projects.models import Project
from annotation.quality.counts import ItemFacts, RunningCounts, rules_of
from annotation.quality.models import SavedCounts
from annotation.quality.weighting import drawn_mark, rest_mark
from annotation.questions.answer import WITHDRAWN
from annotation.questions.models import Guideline, PropositionType

# Raise this when the rules for counting change, so that saved counts are dropped.
RULES = 4


class Backlog:
    """The saved counts, and the records that are newer."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.basis = f"{RULES} {basis_of(project)}"
        # The marks on the patterns hold the rounds' sizes.
        if rounds := [(each.pk, each.size) for each in weighted_rounds(project)]:
            self.basis += f" {crc32(repr(rounds).encode())}"
        readable = SavedCounts.objects.filter(basis__startswith=f"{RULES} ")
        self.saved = readable.filter(project=project).first()
        self.members, self.end = newest_records(project)
        types = PropositionType.objects.filter(project=project)
        self.specs = {each.pk: each.spec for each in types}
        self.asked_more = {each.pk for each in types if each.has_asked_more}
        self.rules = {pk: rules_of(spec) for pk, spec in self.specs.items()}
        self.start = Position()
        if self.saved and self.saved.basis == self.basis:
            counted_by = self.saved.tables["rules"]
            if all(self.rules.get(pk) == rules for pk, rules, _ in counted_by):
                self.start = Position(self.saved.last_judgment, self.saved.last_adjudication)

    def size(self, at_most: int) -> int:
        return min(at_most, sum(records[:at_most].count() for records in self._new_records()))

    def saved_counts(self) -> RunningCounts:
        return RunningCounts.from_json(self.saved.tables) if self.saved else RunningCounts()

    def count(self, report: Callable[[float], None] = lambda fraction: None) -> RunningCounts:
        """The counts as of `end`."""
        running = self.saved_counts() if self.start.judgment else RunningCounts()
        outdated = RunningCounts()
        ids = sorted({item_id for records in self._new_records() for item_id in records})
        for number, batch in enumerate(batches(ids)):
            report(number * BATCH / len(ids))
            self._count_items(batch, running, outdated)
        running.remove(outdated)
        return running

    def _new_records(self) -> list[QuerySet[Any, int]]:
        judgments = Judgment.given.filter(id__gt=self.start.judgment, id__lte=self.end.judgment)
        adjudications = Adjudication.objects.filter(
            id__gt=self.start.adjudication, id__lte=self.end.adjudication
        )
        return [
            records.filter(member_id__in=self.members).values_list("item_id", flat=True)
            for records in (judgments, adjudications)
        ]

    def _count_items(
        self, ids: Sequence[int], running: RunningCounts, outdated: RunningCounts
    ) -> None:
        histories, decisions = answer_histories(ids), decisions_of(Q(item_id__in=ids))
        set_aside = judgments_of(Q(item_id__in=ids, is_set_aside=True), Judgment.given)
        for item in self._facts(ids, histories):
            for position, counts in ((self.start, outdated), (self.end, running)):
                if history := [row for row in histories[item.id] if row.id <= position.judgment]:
                    counts.add(item, history, _decision(item, decisions[item.id], position))
                aside = [row for row in set_aside[item.id] if row.id <= position.judgment]
                counts.add_workers(item, history, aside)

    def _facts(self, ids: Sequence[int], histories: dict[int, list[Revision]]) -> list[ItemFacts]:
        rows = list(
            Item.objects.filter(pk__in=ids).values_list(
                "proposition", *ItemFacts._fields[:-7], "sample_chance"
            )
        )
        with_spans = {pk for pk, spec in self.specs.items() if spec.span_labels}
        marked = [pk for _, pk, of, *_ in rows if of in with_spans and len(histories[pk]) > 1]
        texts = dict(Item.objects.filter(pk__in=marked).values_list("id", "proposition__text"))
        # After the split, whatever has none is bound for heldout.
        unsplit = Split.HELDOUT.value if self.project.split_at else ""
        restarts = Restarts(self.project)
        return [
            ItemFacts._make(
                (
                    *(pk, of, split or unsplit, round_id, wanted, version, *machine),
                    *(self.specs[of], self.rules[of], texts.get(pk, ""), restarts.of(of, version)),
                    self._mark(proposition, round_id, split or unsplit),
                    chance is not None and wanted <= 1,
                    wanted if of in self.asked_more and wanted > 1 else None,
                )
            )
            for proposition, pk, of, split, round_id, wanted, version, *machine, chance in rows
        ]

    def _mark(self, proposition: int, round_id: int | None, split: str) -> str:
        draws, undrawn = self._draws
        if round_id and proposition in draws:
            return drawn_mark(draws[proposition])
        return rest_mark(undrawn) if draws and split == Split.HELDOUT else ""

    @cached_property
    def _draws(self) -> tuple[dict[int, Draw], int]:
        draws = draws_of(self.project)
        return draws, undrawn_count(draws) if draws else 0


class Restarts:
    """The guideline versions under which a project's earlier labels no longer hold."""

    def __init__(self, project: Project) -> None:
        moved = Guideline.objects.filter(type__project=project, earlier_labels_hold=False)
        self._versions = moved.order_by("version").values_list("type", "version")

    def of(self, type_id: int, min_guideline_version: int) -> list[int]:
        """Those that an item was queued again for."""
        if not min_guideline_version:
            return []
        earlier = [n for of, n in self._versions if of == type_id and n < min_guideline_version]
        return [*earlier, min_guideline_version]


def current_counts(project: Project) -> RunningCounts:
    """Exact, however much is left to count. Pages use `counts_for_page`, which never waits."""
    return Backlog(project).count()


def answer_histories(item_ids: Sequence[int]) -> dict[int, list[Revision]]:
    """People's judgments of up to BATCH items, oldest first."""
    found = judgments_of(Q(item_id__in=item_ids))
    return {pk: [row for row in found[pk] if row.member_id is not None] for pk in item_ids}


def _decision(item: ItemFacts, decisions: Sequence[Revision], position: Position) -> str:
    for each in reversed(decisions):
        if each.id <= position.adjudication:
            return each.value if each.guideline_version >= item.min_guideline_version else WITHDRAWN
    return ""
