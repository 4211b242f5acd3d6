"""Shares in the whole corpus and in its groups, from the sample or else from the machine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from annotation.analyses.queries.columns import SPEAKER, read_column
from annotation.analyses.queries.groupings import Grouping
from annotation.analyses.queries.members import MOST_COMPARED
from annotation.analyses.queries.samples import (
    LABELS,
    MACHINE,
    SAMPLE,
    QuestionSample,
    samples_of,
)
from annotation.analyses.stats import estimating
from annotation.analyses.stats.clusters import SpeakerTest, speaker_test
from annotation.analyses.stats.means import Mean
from annotation.analyses.stats.waves import Floats, Ints, by_option
from annotation.labelling.models import State
from annotation.labelling.queries.item_counts import items_in
from annotation.projects.models import Project


@dataclass(frozen=True)
class Share:
    """With its 95% interval. The machine's own share has none."""

    share: float | None
    low: float | None
    high: float | None
    # People's labels among its propositions, and how many of those were drawn.
    labelled: int
    sampled: int
    propositions: int
    # With no label and no answered wave to stand for them. The interval allows for any answer.
    uncovered: int


@dataclass(frozen=True)
class Difference:
    """The first group's share minus the second's, with its 95% interval, in this corpus."""

    first: str
    second: str
    difference: float
    low: float
    high: float
    # Whether it would hold for other speakers of the same groups.
    speaker_test: SpeakerTest


@dataclass(frozen=True)
class Estimate:
    """Of a question's yes, or of one option."""

    all: Share
    groups: dict[str, Share]
    # Between each pair, if there are intervals and the groups are few enough to compare.
    differences: list[Difference]
    # `sample`, `labels`, `machine` or `nothing`.
    basis: str
    # What a reader must know of these figures, in sentences.
    notes: list[str]


@dataclass(frozen=True)
class Figures:
    """One question's figures for one division of the corpus. Each is worked out when asked for."""

    sample: QuestionSample
    names: Sequence[str]
    # Along the corpus: the number of each proposition's name, or -1.
    groups: Ints

    @classmethod
    def of(cls, sample: QuestionSample, grouping: Grouping | None = None) -> "Figures":
        if grouping is None:
            return cls(sample, [""], np.zeros(len(sample.ids), dtype=np.int64))
        return cls(sample, grouping.names, grouping.along(sample.ids))

    @property
    def has_intervals(self) -> bool:
        return self.sample.basis in (SAMPLE, LABELS)

    def shares(self, option: int) -> dict[str, Share]:
        it, figures = self._estimates, np.full((3, len(self.names)), np.nan)
        if self.has_intervals:
            figures = np.array([it.value, it.low, it.high])[:, :, option]
        elif self.sample.basis == MACHINE:
            figures[0] = self._machines[:, option]
        counts = np.array([it.labelled, it.sampled, it.size, it.uncovered]).T.tolist()
        rows = zip(self.names, figures.T.tolist(), counts, strict=True)
        return {
            name: Share(_known(share), _known(low), _known(high), *four)
            for name, (share, low, high), four in rows
        }

    def means(self) -> dict[str, Mean]:
        """Of a scale."""
        sample, numbers = self.sample, self.sample.type.spec.numbers
        it = estimating.estimate_means(
            sample.labels, numbers, sample.waves, self.groups, len(self.names)
        )
        figures = np.full((len(self.names), 3), np.nan)
        if self.has_intervals:
            figures = np.hstack([it.value, it.low, it.high])
        elif sample.basis == MACHINE:
            figures[:, 0] = self._machines @ numbers
        rows = zip(self.names, it.labelled.tolist(), figures.tolist(), strict=True)
        return {name: Mean(labelled, *map(_known, three)) for name, labelled, three in rows}

    def differences(self, option: int) -> list[Difference]:
        if not self.has_intervals or len(self.names) > MOST_COMPARED:
            return []
        found = []
        for one, other in combinations(np.flatnonzero(self._estimates.size).tolist(), 2):
            figures = (float(each[option]) for each in self._estimates.difference(one, other))
            value, low, high = figures
            speakers = self._speakers(one, option), self._speakers(other, option)
            is_drawn = self.sample.basis == SAMPLE
            test = speaker_test(*speakers, (value, low, high) if is_drawn else None)
            found.append(Difference(self.names[one], self.names[other], value, low, high, test))
        return found

    @cached_property
    def _estimates(self) -> estimating.Estimates:
        return self._estimated(self.groups, len(self.names))

    def _estimated(self, groups: Ints, count: int) -> estimating.Estimates:
        sample = self.sample
        return estimating.estimate_shares(
            sample.labels, sample.options, sample.waves, groups, count
        )

    @cached_property
    def _machines(self) -> Floats:
        """A label counts as itself, and stands for nothing else."""
        labels, scores = self.sample.labels, self.sample.scores
        assert scores is not None
        table = by_option(scores).astype(float)
        table[labels >= 0] = np.eye(self.sample.options)[labels[labels >= 0]]
        return estimating.machine_shares(table, self.groups, len(self.names))

    @cached_property
    def _by_speaker(self) -> tuple[Ints, estimating.Estimates]:
        owners, clusters = speaker_clusters(self.sample.type.project, self.sample.ids, self.groups)
        return owners, self._estimated(clusters, len(owners))

    def _speakers(self, group: int, option: int) -> tuple[Floats, Ints]:
        owners, it = self._by_speaker
        return it.total[owners == group, option], it.size[owners == group]


def speaker_clusters(project: Project, ids: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Each cluster's group, and each proposition's cluster or -1. A cluster is one speaker's part
    of a group. Propositions that name nobody may all be one person's, so they are one cluster.
    """
    column = read_column(project, SPEAKER)
    speakers, width = Grouping([], column.code_by_id).along(ids) + 1, len(column.codes) + 1
    cells, numbers = np.unique((groups * width + speakers)[groups >= 0], return_inverse=True)
    clusters = np.full(len(ids), -1)
    clusters[groups >= 0] = numbers
    return cells // width, clusters


def estimates_of(
    project: Project, grouping: Grouping | None = None, keys: Sequence[str] = ()
) -> dict[str, Estimate]:
    """By the question's key, or `KEY:option`. `keys` are the questions; by default all in use."""
    return {
        key: estimate
        for sample in samples_of(project, keys)
        for key, estimate in estimates_from(sample, grouping).items()
    }


def estimates_from(sample: QuestionSample, grouping: Grouping | None = None) -> dict[str, Estimate]:
    whole, parts = Figures.of(sample), grouping and Figures.of(sample, grouping)
    notes = notes_on(sample)
    return {
        key: Estimate(
            whole.shares(option)[""],
            parts.shares(option) if parts else {},
            parts.differences(option) if parts else [],
            sample.basis,
            notes,
        )
        for key, option in sample.keys.items()
    }


def notes_on(sample: QuestionSample) -> list[str]:
    done, notes = sample.progress, []
    if sample.basis not in (SAMPLE, LABELS):
        what = "No share can be given yet."
        if sample.basis == MACHINE:
            what = "These are the machine's own shares, with no interval and no test."
            what += f" {done.labelled:,} labels count as themselves." * bool(done.labelled)
            if unscored := len(sample.unscored):
                what += f" It has yet to score {unscored:,} propositions."
        return [f"{what} {'Answer the' if done.drawn else 'Draw a'} sample for an estimate."]
    if done.answered < done.drawn:
        notes.append(f"{done.answered:,} of the {done.drawn:,} drawn items have a label so far.")
    if done.unsettled:
        notes.append(
            f"Disputed or skipped: {done.unsettled:,}. The intervals allow for any answer there, "
            "and narrow once those are settled."
        )
    if done.uncovered:
        notes.append(
            f"Not covered: {done.uncovered:,} of {done.propositions:,} propositions, which have no "
            "label and were in no draw. The intervals allow for any answer there. The next draw "
            "gives them their share."
        )
    if sample.type.holds_from_version > 1 and (outdated := _outdated(sample)):
        notes.append(
            f"Labels from before the guideline set them aside: {outdated:,}. They count until "
            "they are queued again."
        )
    return notes


def _outdated(sample: QuestionSample) -> int:
    question = sample.type
    items = items_in(question.project, states=[State.FINAL]).filter(type=question)
    return items.filter(guideline_version__lt=question.holds_from_version).count()


def _known(figure: float) -> float | None:
    return None if math.isnan(figure) else figure
