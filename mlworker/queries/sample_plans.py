"""How many more labels a precision takes, or what some hours buy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.analyses.queries.groupings import Grouping
from annotation.analyses.queries.samples import QuestionSample, SampleProgress
from annotation.analyses.stats.planning import Planner
from annotation.labelling.scores.queries import latest_run
from annotation.projects.models import Project
from mlworker.effort import HOUR
from mlworker.queries.paces import CurrentPace
from mlworker.queries.reports import learnt_results
from mlworker.queries.starter import keys_started

# For each question in one draw, which is queued in one transaction.
MOST_DRAWN = 20_000


@dataclass(frozen=True)
class QuestionPlan:
    progress: SampleProgress
    more: int
    # The widest 95% interval that is expected once all that is drawn is answered, as ± a share.
    half_width: float
    seconds_each: float
    has_scores: bool

    @property
    def seconds(self) -> float:
        return self.more * self.seconds_each

    @property
    def owed(self) -> int:
        """What is drawn already, and has no label."""
        return self.progress.drawn - self.progress.answered

    @property
    def seconds_owed(self) -> float:
        return self.owed * self.seconds_each

    @property
    def points(self) -> float:
        return 100 * self.half_width


def plan_sample(
    samples: Sequence[QuestionSample],
    paces: Mapping[int, CurrentPace],
    grouping: Grouping | None = None,
    *,
    half_width: float = 0,
    hours: float | None = None,
    differences: bool = False,
) -> list[QuestionPlan]:
    """With `hours`, each question gets the same number of labels, or all that it has left."""
    seconds = [paces[each.type.pk].pace.annotate for each in samples]
    bought = _bought(samples, seconds, hours or 0)
    plans = []
    for sample, seconds_each in zip(samples, seconds, strict=True):
        groups = grouping.along(sample.ids) if grouping else None
        planner = Planner(
            sample.labels, sample.options, sample.waves, sample.scores, groups, differences
        )
        more = planner.labels_for(half_width) if hours is None else min(bought, planner.left)
        has_scores = sample.scores is not None
        plans.append(
            QuestionPlan(sample.progress, more, planner.half_width(more), seconds_each, has_scores)
        )
    return plans


def _bought(samples: Sequence[QuestionSample], seconds: Sequence[float], hours: float) -> int:
    """What a question cannot use goes to the others."""
    budget, rate, most = hours * HOUR, sum(seconds), 0
    lefts = [each.progress.left_to_draw for each in samples]
    for most, seconds_each in sorted(zip(lefts, seconds, strict=True)):
        if most * rate >= budget:
            return int(budget / rate)
        budget, rate = budget - most * seconds_each, rate - seconds_each
    return most


def catch_up_size(progress: SampleProgress) -> int:
    """A draw that samples the uncovered propositions as densely as the rest."""
    if not (progress.waves and progress.uncovered):
        return 0
    rate = progress.drawn / max(progress.propositions - progress.uncovered, 1)
    # A handful would leave their part of the interval as wide as it was.
    return min(max(round(progress.uncovered * rate), min(progress.uncovered, 10)), MOST_DRAWN)


def can_score(project: Project, samples: Sequence[QuestionSample]) -> bool:
    """Whether scoring the corpus would add to what is known of these questions."""
    run = latest_run(project)
    if run is None:
        known = keys_started(project, "default") if samples else set()
    else:
        known = {key for key, each in learnt_results(run).items() if not each.only_proposes}
    return any(len(each.unscored) for each in samples if each.type.key in known)
