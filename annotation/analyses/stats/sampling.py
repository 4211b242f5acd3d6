"""Which final labels may be counted while a study is under way.

Whether an item is final yet depends on its label: the queues hold very different shares of yeses,
and so do the disputes. The shuffled order of work does not. So only an unbroken stretch from the
start of that order is counted. It is a random sample whatever the queues, people and models were,
and needs no weights: counts, exact intervals and chi-squared hold as they are. Rounds that
favoured likely positives are thinned until they are such a sample too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotation.common.chances import Draw, weights_of

Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
# Labels: whether each is a yes, or the rank of its option.
Values = Mask | NDArray[np.int8]

# A stretch may have so few gaps that they could move its share by this many standard errors.
MOST_SHIFT = 0.25
# A shorter stretch depends too much on the item that ended it.
SHORTEST_STRETCH = 50
# Later imports are joined up to this size, because a tiny one is finished or not by its labels.
SMALLEST_COHORT = 200

# Which labels files gave a proposition. These are no random sample, so each kind is kept apart.
NO_LABEL, OTHER_LABELS, THIS_LABEL = KINDS = range(3)
OUTSIDE = -1
# The splits' numbers. A round that is a part of its own has one above these.
TRAINING, EVAL, HELDOUT = range(3)


class Part(NamedTuple):
    # Cohort 0 is what the corpus held when it was split. Later imports follow.
    cohort: int
    split: int
    # In the order of work.
    ids: Ids


@dataclass(frozen=True)
class CorpusLayout:
    parts: Sequence[Part]
    # By proposition id: its position in the order of work, from 0 to 1.
    position: Floats
    # By proposition id, if any round favoured likely positives. Each round is then a part.
    draws: Mapping[int, Draw] = field(default_factory=dict)

    @property
    def propositions(self) -> int:
        return sum(len(part.ids) for part in self.parts)

    @cached_property
    def ids(self) -> Ids:
        """Sorted."""
        return np.sort(np.concatenate([np.zeros(0, np.int64), *(it.ids for it in self.parts)]))


@dataclass(frozen=True)
class Basis:
    """What a figure rests on, in propositions or in support pairs."""

    in_corpus: int
    # Those with a final label.
    final: int
    # Those of the final ones that are counted. Each had the same chance.
    counted: int
    # Those that the counted ones were drawn from. The figure says nothing about the rest.
    stands_for: int

    @property
    def is_whole(self) -> bool:
        return self.counted == self.in_corpus

    @property
    def held_back(self) -> int:
        return self.final - self.counted

    @property
    def beyond(self) -> int:
        return self.in_corpus - self.stands_for

    def words(self, unit: str) -> str:
        if self.is_whole:
            return f"All {self.in_corpus:,} {unit} are counted."
        if not self.counted:
            return f"None of the {self.in_corpus:,} {unit} can be counted yet."
        words = f"{self.counted:,} of {self.in_corpus:,} {unit} are counted"
        if not self.beyond:
            return f"{words}: a random sample of them all."
        if self.counted < self.stands_for:
            words += f": a random sample of {self.stands_for:,}"
        return f"{words}. They say nothing about the other {self.beyond:,}."


class EstimatedBasis(Basis):
    """The machine's scores, corrected by a drawn sample. Every final label is counted."""

    def words(self, unit: str) -> str:
        words = (
            f"Estimated for all {self.in_corpus:,} {unit} from a drawn sample, with "
            f"{self.counted:,} labels."
        )
        return words + f" No answered draw covers {self.beyond:,} of them." * bool(self.beyond)


class Sample(NamedTuple):
    is_counted: Mask
    stands_for: int


class SampleProgress(NamedTuple):
    """How far the work has come in each population: one cohort's propositions of one kind."""

    # By proposition id.
    population: Ids
    is_reached: Mask
    # By population, and then by split: how many it has, how many were reached, and up to where.
    sizes: Ids
    reached: Ids
    ends: Floats

    @property
    def fractions(self) -> Floats:
        fractions: Floats = self.reached.sum(axis=1) / np.maximum(self.sizes.sum(axis=1), 1)
        return fractions


def basis_lines(basis: Mapping[str, Basis], names: Mapping[str, str]) -> list[str]:
    """What each type's figures rest on, said once where it is the same for all."""
    words = {key: each.words("propositions") for key, each in basis.items()}
    if len(set(words.values())) == 1:
        return list(set(words.values()))
    return [f"{names[key]}: {each}" for key, each in words.items()]


def layout_of(position: Floats, ids: Ids, splits: Ids, later_imports: Ids) -> CorpusLayout:
    """For each of the ids: its split as a small number, and its import if after the split, or 0."""
    imports, which, sizes = np.unique(later_imports, return_inverse=True, return_counts=True)
    cohort_of, cohort, filled = np.zeros(len(imports), dtype=np.int64), 0, SMALLEST_COHORT
    for index in np.flatnonzero(imports):
        if filled >= SMALLEST_COHORT:
            cohort, filled = cohort + 1, 0
        cohort_of[index], filled = cohort, filled + sizes[index]
    cohorts = cohort_of[which]
    order = np.lexsort((position[ids], splits, cohorts))
    cuts = np.flatnonzero(np.diff(cohorts[order]) | np.diff(splits[order])) + 1
    runs = [run for run in np.split(order, cuts) if len(run)]
    return CorpusLayout(
        [Part(int(cohorts[r[0]]), int(splits[r[0]]), ids[r]) for r in runs], position
    )


def stretch_length(is_final: Mask, values: Values) -> int:
    """How many items from the start are final, but for gaps too few to matter.

    The gaps may all hold the rarest of the values that occur, so that one sets the limit.
    """
    if is_final.all():
        return len(is_final)
    # No stretch is longer than all the final items and the most gaps that they could allow.
    count = np.count_nonzero(is_final)
    longest = count + int(MOST_SHIFT * count**0.5) + 1
    is_final, values = is_final[:longest], values[:longest]
    final = rarest = np.cumsum(is_final)
    for value in np.flatnonzero(np.bincount(values[is_final])):
        rarest = np.minimum(rarest, np.cumsum((values == value) & is_final))
    gaps = np.arange(1, len(final) + 1) - final
    deviation = np.sqrt(rarest * (final - rarest) / np.maximum(final, 1))
    fitting = np.flatnonzero((gaps <= MOST_SHIFT * deviation) & (final >= SHORTEST_STRETCH))
    return int(fitting[-1]) + 1 if len(fitting) else 0


def progress_of(
    layout: CorpusLayout, kinds: NDArray[np.int8], is_final: Mask, values: Values
) -> SampleProgress:
    """The arrays are by proposition id. One whose kind is OUTSIDE takes no part."""
    cohorts = 1 + max((part.cohort for part in layout.parts), default=0)
    shape = cohorts * len(KINDS), 1 + max((part.split for part in layout.parts), default=0)
    population, is_reached = np.full(len(kinds), OUTSIDE), np.zeros(len(kinds), dtype=bool)
    sizes, reached = np.zeros((2, *shape), dtype=np.int64)
    ends = np.ones(shape)
    for part in layout.parts:
        its_kinds = kinds[part.ids]
        for kind in KINDS:
            ids, cell = part.ids[its_kinds == kind], (part.cohort * len(KINDS) + kind, part.split)
            length = stretch_length(is_final[ids], values[ids])
            population[ids], is_reached[ids[:length]] = cell[0], True
            sizes[cell], reached[cell] = len(ids), length
            if length:
                ends[cell] = layout.position[ids[length - 1]]
    ends[(reached == sizes).all(axis=1)] = 1
    progress = SampleProgress(population, is_reached, sizes, reached, ends)
    if layout.draws:
        _even_out(layout, progress)
    return progress


def _even_out(layout: CorpusLayout, progress: SampleProgress) -> None:
    """Take propositions out of reach at random, until each had the same chance of being in it.

    The rounds hold too many likely positives and the rest too few, which cancels where the same
    share of both is counted. What the rounds hold beyond that share is thinned by its weights.
    """
    sizes, reached = progress.sizes[NO_LABEL], progress.reached[NO_LABEL]
    is_open = progress.is_reached & (progress.population == NO_LABEL)
    ids = {part.split: part.ids[is_open[part.ids]] for part in layout.parts if not part.cohort}
    rounds = [split for split in ids if split > HELDOUT and sizes[split]]
    if not rounds:
        return
    rest = [split for split in (TRAINING, HELDOUT) if split in ids]
    done = reached / np.maximum(sizes, 1)
    rest_done = reached[rest].sum() / sizes[rest].sum() if sizes[rest].any() else 1.0
    share = min(rest_done, done[rounds].min())
    keep = np.ones(len(is_open))
    for split in rest:
        keep[ids[split]] = share / rest_done if rest_done else 0
    if len(drawn := np.concatenate([ids[split] for split in rounds])):
        weights = weights_of([layout.draws[pk] for pk in drawn.tolist()]).of_corpus
        matched = share / np.repeat(done[rounds], reached[rounds])
        keep[drawn] = matched + weights * ((1 - matched) / weights).min()
    for split in (*rest, *rounds):
        # Other numbers than those of the later thinning, which goes by the ids themselves.
        dropped = ids[split][_uniform_draws(ids[split] + 2**40) >= keep[ids[split]]]
        progress.is_reached[dropped] = False
        reached[split] -= len(dropped)


def sample_propositions(progress: SampleProgress, is_final: Mask) -> Sample:
    """A split is drawn at random, so the stretches of one population's splits are pooled."""
    fractions, sizes = progress.fractions, progress.sizes.sum(axis=1)
    chance = _common_chance(fractions, sizes)
    is_covered = fractions >= chance
    is_counted = progress.is_reached & is_final & is_covered[progress.population]
    ids = np.flatnonzero(is_counted & (fractions > chance)[progress.population])
    is_counted[ids] = _uniform_draws(ids) * fractions[progress.population[ids]] < chance
    return Sample(is_counted, int(sizes[is_covered].sum()))


def sample_pairs(
    layout: CorpusLayout, progress: SampleProgress, is_final: Mask, pairs: Ids
) -> Sample:
    """`pairs` has three rows: their own ids, and those of their two ends."""
    ends, fractions = pairs[1:], progress.fractions
    first, second = progress.population[ends]
    is_inside = (first != OUTSIDE) & (second != OUTSIDE)
    # A pair belongs with the population of that end which is further behind.
    home = np.where(fractions[first] <= fractions[second], first, second)
    chances = _pair_chances(layout, progress, ends)
    least = np.ones(len(fractions))
    np.minimum.at(least, home[is_inside], chances[is_inside])
    chance = _common_chance(least, np.bincount(home[is_inside], minlength=len(least)))
    is_covered = is_inside & (least[home] >= chance)
    is_counted = is_covered & (progress.is_reached & is_final)[ends].all(axis=0)
    return Sample(is_counted & (_uniform_draws(pairs[0]) * chances < chance), int(is_covered.sum()))


def _pair_chances(layout: CorpusLayout, progress: SampleProgress, ends: Ids) -> Floats:
    """The chance that both ends were reached.

    The order of work spreads neighbours far apart, so a short stretch holds too few of the pairs
    whose ends stand next to each other in the file.
    """
    first, second = progress.population[ends]
    fractions = progress.fractions
    chances: Floats = fractions[first] * fractions[second]
    rows = np.flatnonzero((chances > 0) & (fractions[first] < 1) & (fractions[second] < 1))
    first, second = first[rows], second[rows]
    apart = (layout.position[ends[1, rows]] - layout.position[ends[0, rows]]) % 1
    totals = np.maximum(progress.sizes.sum(axis=1, keepdims=True), 1)
    density = progress.reached / totals / progress.ends
    chances[rows] = 0
    for one, other in product(np.flatnonzero(progress.reached.any(axis=0)), repeat=2):
        last, end = apart + progress.ends[first, one], progress.ends[second, other]
        both = np.clip(np.minimum(last, end) - apart, 0, None) + np.clip(last - 1, 0, end)
        chances[rows] += density[first, one] * density[second, other] * both
    return chances


def _common_chance(chances: Floats, sizes: Ids) -> float:
    """The chance with which every population is counted. Those further behind are left out.

    A lower one stands for more of the corpus but counts less of it. This maximises the product.
    """
    order = np.argsort(-chances)
    worth = chances[order] * np.cumsum(sizes[order], dtype=float) ** 2
    return float(chances[order[worth.argmax()]]) if worth.any() else np.inf


def _uniform_draws(ids: Ids) -> Floats:
    """From 0 to 1, fixed for each id and unrelated to the order of work (SplitMix64's mixer)."""
    mixed = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return (mixed >> np.uint64(32)) / 2.0**32
