"""The job that scores candidates for a round, and draws likely positives more often."""

from typing import Any

import numpy as np

from annotation.common.batches import batches
from annotation.common.chances import chances_from, draw
from annotation.common.errors import Refusal
from annotation.jobs.attempt import Attempt
from annotation.labelling.scores.models import ModelRun
from annotation.study.rounds.actions import check_reach, generator_of, open_drawn
from annotation.study.rounds.pool import undrawn
from annotation.study.rounds.queries import next_round_number
from mlworker.actions.scoring import BATCH, check_usable, texts_of
from mlworker.predictions import OwnScores

# Only a random sample of the corpus is scored: this many for each place, within these bounds.
CANDIDATES_PER_PLACE = 20
FEWEST_CANDIDATES, MOST_CANDIDATES = 1000, 5000


def draw_round(attempt: Attempt) -> None:
    """The scores are not stored: blind items must owe nothing to the machine."""
    project, size = attempt.project, attempt.arguments["size"]
    run = project.runs.get(pk=attempt.arguments["run"])
    _check(attempt, run)
    generator = generator_of(project)
    pool = list(undrawn(project).order_by("id").values_list("id", flat=True))
    wanted = min(max(size * CANDIDATES_PER_PLACE, FEWEST_CANDIDATES), MOST_CANDIDATES)
    scores = _scores(attempt, run, generator.sample(pool, min(wanted, len(pool))))
    with attempt.writing():
        project.lock()
        _check(attempt, run)
        # Some may have been edited or labelled by a file meanwhile.
        left = undrawn(project)
        ids = sorted(
            pk
            for batch in batches(scores)
            for pk in left.filter(pk__in=batch).values_list("id", flat=True)
        )
        if not ids:
            raise Refusal("The corpus changed while it was scored. Open the round again.")
        chances = chances_from(np.array([scores[pk] for pk in ids]), size)
        drawn = draw(chances, np.random.default_rng(generator.getrandbits(64)))
        share = len(scores) / len(pool)
        by_id = {ids[n]: float(chances[n] * share) for n in drawn}
        attempt.finish({"round": open_drawn(project, by_id, len(pool), is_enriched=True).number})


def _check(attempt: Attempt, run: ModelRun) -> None:
    project = attempt.project
    project.refresh_from_db()
    if next_round_number(project) != attempt.arguments["number"]:
        raise Refusal("Another round was opened or closed meanwhile, so this one was not drawn.")
    check_reach(project, attempt.arguments["size"])
    check_usable(run)


def _scores(attempt: Attempt, run: ModelRun, ids: list[int]) -> dict[int, Any]:
    """By proposition: the probability of a positive, for each question that has a default."""
    attempt.report(0, "Looking for likely positives")
    scorer, found = OwnScores(run), {}
    keys = sorted(key for key in scorer.judged if scorer.specs[key].default)
    if not keys:
        raise Refusal("The model knows no question with a default. Train again, or draw at random.")
    for number, batch in enumerate(batches(ids, BATCH)):
        attempt.report(number * BATCH / len(ids), "Looking for likely positives")
        texts = texts_of(run, batch)
        for pk, scores in zip(texts, scorer.score(texts.values()), strict=True):
            found[pk] = [scores[key].mean for key in keys]
    return found
