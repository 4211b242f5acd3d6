"""Each question's labels and waves, in the estimator's terms, and how far its sample has come."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from annotation.analyses.models import Wave
from annotation.analyses.queries.arrays import corpus_version
from annotation.analyses.queries.labels import FinalLabels, labels_of
from annotation.analyses.queries.scores import (
    as_asked,
    is_unscored,
    positions_in,
    stored_scores,
    unpacked,
)
from annotation.analyses.stats import waves as stats
from annotation.analyses.stats.waves import UNREACHED, UNSETTLED, Floats, Ints, Mask
from annotation.common import seen
from annotation.common.batches import batches
from annotation.corpus.models import Proposition
from annotation.labelling.models import (
    RANK_MULTIPLIER,
    RANK_RANGE,
    SAMPLED,
    Assignment,
    Item,
    Mark,
    State,
    rank_of,
)
from annotation.labelling.scores.models import ModelRun
from annotation.labelling.scores.queries import latest_run
from annotation.projects.models import Project
from annotation.questions.models import PropositionType
from annotation.questions.queries import active_types, types_named

# What a question's figures rest on: an answered sample, labels on all but a few propositions,
# the machine's uncorrected scores wherever there is no label, or nothing.
SAMPLE, LABELS, MACHINE, NOTHING = "sample", "labels", "machine", "nothing"
# With at most this share unlabelled, limits that allow for any answer there are still of use.
FEW_UNLABELLED = 0.02


@dataclass(frozen=True)
class SampleProgress:
    """One question's sample, in propositions of today's corpus."""

    type: str
    name: str
    propositions: int
    waves: int
    drawn: int
    # Of the drawn: with a final label; and disputed or skipped.
    answered: int
    unsettled: int
    # All that people have labelled, drawn or not.
    labelled: int
    # With no label and no chance in any wave, such as later imports.
    uncovered: int
    # What the next wave could draw.
    left_to_draw: int


@dataclass(frozen=True)
class DrawnItem:
    id: str
    type: str
    draw: int
    # Of being in that draw, given the earlier ones.
    chance: float


@dataclass(frozen=True)
class QuestionSample:
    """Every array runs along `ids`, the corpus's propositions."""

    type: PropositionType
    ids: Ints
    # People's final labels as the ranks of their options, or else UNREACHED or UNSETTLED.
    labels: Ints
    waves: Sequence[stats.Wave]

    @property
    def options(self) -> int:
        return len(self.type.spec.options)

    @property
    def keys(self) -> dict[str, int]:
        """The option behind each figure, by its key: the question's, or `KEY:option`."""
        key, spec = self.type.key, self.type.spec
        if spec.is_binary:
            return {key: 1}
        return {f"{key}:{each.name}": rank for rank, each in enumerate(spec.options)}

    @cached_property
    def run(self) -> ModelRun | None:
        return latest_run(self.type.project)

    @cached_property
    def stored_scores(self) -> Floats:
        return stored_scores(self.run, self.type, self.ids)

    @cached_property
    def scores(self) -> Floats | None:
        """The latest run's, or None. What it has not scored is taken to be like the rest."""
        missing = is_unscored(scores := self.stored_scores.copy())
        if missing.all():
            return None
        scores[missing] = scores[~missing].mean(axis=0)
        return scores

    @property
    def unscored(self) -> Ints:
        """The ids of the propositions with neither a label nor a score of the latest run."""
        return self.ids[is_unscored(self.stored_scores) & (self.labels < 0)]

    @property
    def is_answered(self) -> bool:
        return any((self.labels[each.drawn] >= 0).any() for each in self.waves)

    @cached_property
    def basis(self) -> str:
        if self.is_answered:
            return SAMPLE
        if len(self.ids) and (self.labels < 0).mean() <= FEW_UNLABELLED:
            return LABELS
        return NOTHING if self.scores is None else MACHINE

    @cached_property
    def progress(self) -> SampleProgress:
        drawn = np.concatenate([[], *(self.labels[each.drawn] for each in self.waves)])
        return SampleProgress(
            type=self.type.key,
            name=self.type.name,
            propositions=len(self.ids),
            waves=len(self.waves),
            drawn=len(drawn),
            answered=int((drawn >= 0).sum()),
            unsettled=int((drawn == UNSETTLED).sum()),
            labelled=int((self.labels >= 0).sum()),
            uncovered=int((~stats.covered(self.labels, self.waves)).sum()),
            left_to_draw=len(stats.open_items(self.labels, self.waves)),
        )


def waves_of(project: Project) -> QuerySet[Wave]:
    """Oldest first, and without their arrays."""
    return Wave.objects.filter(type__project=project).select_related("type").defer("arrays")


def last_draw(project: Project) -> int:
    return waves_of(project).aggregate(last=Max("number"))["last"] or 0


def sample_state(project: Project) -> seen.State:
    return {
        "the number of draws": last_draw(project),
        "the number of propositions": project.propositions.count(),
        "the questions": [each.pk for each in active_types(project)],
    }


def samples_of(project: Project, keys: Sequence[str] = ()) -> list[QuestionSample]:
    """Of the questions with these keys, or all in use. Labels count as they were given."""
    labels, wanted = labels_of(project), types_named(project, list(dict.fromkeys(keys)))
    return [sample_in(labels, labels.types.index(each), as_given=True) for each in wanted]


def sample_in(final: FinalLabels, row: int, *, as_given: bool) -> QuestionSample:
    """Unless `as_given`, reported speech whose source is the speaker is a no."""
    question, ids = final.types[row], final.layout.ids
    values = final.values[row] | final.is_own_report[row] if as_given else final.values[row]
    labels = np.where(final.is_labelled[row, ids], values[ids], UNREACHED).astype(np.int16)
    project, options = question.project, tuple(question.spec.ranks)
    numbers = tuple(question.waves.values_list("id", flat=True))
    waves = _waves(question, numbers, _Corpus(ids, (corpus_version(project), options)))
    if waves:
        _mark_unsettled(question, ids, labels, waves)
    return QuestionSample(question, ids, labels, waves)


@dataclass(frozen=True)
class _Corpus:
    """Lets a cache go by the version alone."""

    ids: Ints = field(compare=False)
    version: Hashable


@lru_cache(maxsize=12)
def _waves(question: PropositionType, pks: tuple[int, ...], corpus: _Corpus) -> list[stats.Wave]:
    """Without the propositions that have been left out, merged, split or taken back since."""
    waves = []
    for wave in question.waves.filter(pk__in=pks):
        arrays = unpacked(wave.arrays)
        frame, is_there = positions_in(corpus.ids, arrays["ids"])
        scores = arrays.get("scores")
        if scores is not None:
            scores = as_asked(scores[is_there], wave.options, question.spec)
        chances = arrays["chances"][is_there].astype(float)
        waves.append(stats.Wave(frame, chances, arrays["is_drawn"][is_there], scores))
    return waves


def _mark_unsettled(
    question: PropositionType, ids: Ints, labels: Ints, waves: Sequence[stats.Wave]
) -> None:
    """Those that people came to and left without a label. They are harder than the rest."""
    items = Item.objects.filter(SAMPLED, type=question, state__in=[State.OPEN, State.DISPUTED])
    marks = Mark.objects.filter(proposition=OuterRef("proposition"), status=Mark.Status.OPEN)
    given_back = Assignment.objects.filter(
        item=OuterRef("pk"), status=Assignment.Status.RELEASED, revoked_at=None
    )

    def among(where: Q | Exists) -> Mask:
        found = list(items.filter(where).values_list("proposition", flat=True))
        return np.isin(ids, found) & (labels < 0)

    is_stuck, is_given_back = (
        among(Q(state=State.DISPUTED) | Q(Exists(marks))),
        among(Exists(given_back)),
    )
    ranks = ids * RANK_MULTIPLIER % RANK_RANGE
    for drawn in (each.drawn for each in waves):
        # A lease also ends when its holder stops for the day, but then they answer nothing later.
        is_passed = ranks[drawn] < ranks[drawn[labels[drawn] >= 0]].max(initial=0)
        labels[drawn[is_stuck[drawn] | (is_given_back[drawn] & is_passed)]] = UNSETTLED


def drawn_chances(wave: Wave) -> dict[int, float]:
    """By the id of each drawn proposition."""
    arrays = unpacked(wave.arrays)
    ids, chances = (arrays[name][arrays["is_drawn"]].tolist() for name in ("ids", "chances"))
    return dict(zip(ids, chances, strict=True))


def drawn_items(project: Project, number: int | None = None) -> list[DrawnItem]:
    """Of one draw or of all, in the order of work: any stretch from its start is a fair part."""
    rows = []
    for wave in waves_of(project).defer(None).filter(Q(number=number) if number else Q()):
        rows += [(pk, wave, chance) for pk, chance in drawn_chances(wave).items()]
    rows.sort(key=lambda row: (rank_of(row[0]), row[1].type_id))
    named = Proposition.objects.values_list("id", "external_id")
    names = {
        pk: name
        for ids in batches({row[0] for row in rows})
        for pk, name in named.filter(pk__in=ids)
    }
    return [
        DrawnItem(names[pk], wave.type.key, wave.number, chance)
        for pk, wave, chance in rows
        if pk in names
    ]
