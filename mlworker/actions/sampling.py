"""Drawing a sample for the estimates, and scoring the corpus for them."""

from collections.abc import Mapping, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from django.db import transaction
from django.db.models import Q

from annotation.analyses.models import Wave
from annotation.analyses.queries.groupings import Grouping, grouping_of
from annotation.analyses.queries.samples import (
    QuestionSample,
    drawn_chances,
    last_draw,
    sample_state,
    samples_of,
    waves_of,
)
from annotation.analyses.queries.scores import STORED_SCORE, packed, score_columns
from annotation.analyses.stats.waves import draw_wave
from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.seen import check_seen
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.labelling.actions.items import outdate_counts, queue_sampled, unqueue_sampled
from annotation.labelling.models import Item, Judgment
from annotation.projects.models import Member, Project
from annotation.questions.queries import types_named
from annotation.study.splits.actions import MAX_SEED
from mlworker.actions.corpus_scores import score_corpus
from mlworker.actions.starting import DRAW_SAMPLE, SCORE_CORPUS, start_once
from mlworker.queries.sample_plans import MOST_DRAWN

NOTHING_LEFT = "Every item is labelled or drawn already, so there is nothing to draw."


@transaction.atomic
def start_draw(
    project: Project,
    size: int | Mapping[str, int],
    keys: Sequence[str] = (),
    by: Member | None = None,
    *,
    seed: int = 0,
    column: str = "",
    values: Sequence[str] = (),
    groups: Sequence[str] = (),
    period: str = "",
    seen: str = "",
) -> Job:
    """Draw about `size` more items for each of these questions, by default all, and queue them.

    A `size` by question key names the questions itself.
    `column` to `period` are as for `grouping_of`, and give its small groups a higher chance.
    The job's result is {"number", "drawn": {key: n}, "uniform": [key]}.
    """
    project.lock()
    check_seen(seen, sample_state(project))
    sizes = size if isinstance(size, Mapping) else dict.fromkeys(_keys(project, keys), size)
    for n in sizes.values():
        if not 1 <= n <= MOST_DRAWN:
            raise Refusal(f"A draw takes 1 to {MOST_DRAWN:,} items for each question, not {n:,}.")
    if not 0 <= seed <= MAX_SEED:
        raise Refusal(f"A seed is a whole number from 0 to {MAX_SEED:,}.")
    favour: dict[str, Any] = {"by": column, "period": period}
    favour |= {"values": list(values), "groups": list(groups)}
    grouping_of(project, **favour)
    arguments = {"sizes": dict(sizes), "seed": seed, "favour": favour}
    arguments |= {"keys": _keys(project, list(sizes)), "number": last_draw(project) + 1}
    active = project.jobs.filter(kind=DRAW_SAMPLE, status__in=Job.ACTIVE)
    if any(job.arguments != arguments for job in active):
        raise Refusal("Another sample is being drawn. Wait for it, or cancel it.")
    return start_once(project, DRAW_SAMPLE, arguments, by)


@transaction.atomic
def start_scoring_corpus(
    project: Project, keys: Sequence[str] = (), by: Member | None = None
) -> Job:
    """For the machine's own shares and the planner. With no run, the starter is trained first."""
    project.lock()
    return start_once(project, SCORE_CORPUS, {"keys": _keys(project, keys)}, by)


@transaction.atomic
def take_back_draw(project: Project, *, seen: str = "") -> int:
    """Undo the latest draw, and return how many items it had.

    Only until its first answer: a sample that may be dropped for what it shows is no fair one.
    Items that it took from heldout's queues wait for the next hand-out.
    """
    project.lock()
    check_seen(seen, sample_state(project))
    waves = list(waves_of(project).defer(None).filter(number=last_draw(project)))
    if not waves:
        raise Refusal("No sample has been drawn, so there is none to take back.")
    if project.jobs.filter(kind=DRAW_SAMPLE, status__in=Job.ACTIVE).exists():
        raise Refusal("Another sample is being drawn. Wait for it, or cancel it.")
    for wave in waves:
        for ids in batches(drawn_chances(wave)):
            items = Item.stored.filter(proposition__in=ids, type=wave.type_id)
            answers = Judgment.given.filter(item__in=items)
            if answers.filter(Q(created_at__gte=wave.created_at) | Q(member=None)).exists():
                raise Refusal("The latest draw has answers by now, so it cannot be taken back.")
            unqueue_sampled(items)
        wave.delete()
    outdate_counts(project)
    return sum(each.drawn for each in waves)


def score(attempt: Attempt) -> None:
    score_corpus(attempt, attempt.arguments["keys"])


def draw(attempt: Attempt) -> None:
    """Chances are worked out before the lock. A label given meanwhile owes nothing to them."""
    project, arguments = attempt.project, attempt.arguments
    _check_not_overtaken(attempt)
    if not any(each.progress.left_to_draw for each in samples_of(project, arguments["keys"])):
        raise Refusal(NOTHING_LEFT)
    samples, judged = score_corpus(attempt, arguments["keys"])
    attempt.report(0.95, "Drawing")
    grouping = grouping_of(project, **arguments["favour"])
    drawn = [
        _wave(attempt.job, each, each.type.key in judged, grouping)
        for each in samples
        if each.progress.left_to_draw
    ]
    if not drawn:
        raise Refusal(NOTHING_LEFT)
    with attempt.writing():
        project.lock()
        _check_not_overtaken(attempt)
        for wave in drawn:
            wave.save()
            queue_sampled(project, wave.type_id, drawn_chances(wave))
        outdate_counts(project)
        attempt.finish(
            {
                "number": arguments["number"],
                "drawn": {wave.type.key: wave.drawn for wave in drawn},
                "uniform": [wave.type.key for wave in drawn if wave.run is None],
            }
        )


def _keys(project: Project, keys: Sequence[str]) -> list[str]:
    if not project.propositions.exists():
        raise Refusal("There are no propositions yet. Import a corpus first.")
    if not (types := types_named(project, list(dict.fromkeys(keys)))):
        raise Refusal("This project has no question in use. Add one first.")
    return [each.key for each in types]


def _check_not_overtaken(attempt: Attempt) -> None:
    types_named(attempt.project, attempt.arguments["keys"])
    if last_draw(attempt.project) + 1 != attempt.arguments["number"]:
        raise Refusal("Another sample was drawn after this one was asked for, so this one was not.")


def _wave(job: Job, sample: QuestionSample, is_judged: bool, grouping: Grouping | None) -> Wave:
    """Unsaved."""
    seed, number, favour = (job.arguments[it] for it in ("seed", "number", "favour"))
    size = job.arguments["sizes"][sample.type.key]
    scores = sample.scores if is_judged else None
    generator = np.random.default_rng([seed, number, crc32(sample.type.key.encode())])
    groups = grouping.along(sample.ids) if grouping else None
    made = draw_wave(size, sample.labels, sample.waves, generator, scores, groups)
    chances = made.chances.astype(np.float32)
    arrays = {"ids": sample.ids[made.frame], "chances": chances, "is_drawn": made.is_drawn}
    if made.scores is not None:
        arrays["scores"] = made.scores.astype(STORED_SCORE)
    return Wave(
        type=sample.type,
        number=number,
        size=size,
        drawn=len(made.drawn),
        pool=len(made.frame),
        seed=seed,
        favoured_column=favour["by"],
        favoured_groups=favour["groups"],
        run=None if scores is None else sample.run,
        arrays=packed(**arrays),
        options=score_columns(sample.type.spec),
        created_by=job.created_by,
    )
