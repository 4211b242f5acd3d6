"""Scoring every unlabelled proposition for the estimates. This makes no items and no split."""

import json
from collections.abc import Sequence

import numpy as np

from annotation.analyses.models import ScoreChunk
from annotation.analyses.queries.arrays import JsonList, ids_in
from annotation.analyses.queries.samples import QuestionSample, samples_of
from annotation.analyses.queries.scores import STORED_SCORE, packed, score_columns
from annotation.analyses.stats.waves import Floats, Ints
from annotation.common.batches import batches
from annotation.jobs.attempt import Attempt
from annotation.labelling.scores.models import ModelRun, Prediction
from annotation.labelling.scores.queries import latest_run
from annotation.questions.models import PropositionType
from mlworker.actions.scoring import BATCH, CHUNK, texts_of
from mlworker.actions.starting import SCORE_CORPUS_CHUNK
from mlworker.actions.training import train_within
from mlworker.predictions import OwnScores
from mlworker.queries.reports import learnt_results
from mlworker.queries.starter import keys_started

STARTER = "default"
TRAINING_SHARE, SCORING_SHARE = 0.1, 0.85


def score_corpus(attempt: Attempt, keys: Sequence[str]) -> tuple[list[QuestionSample], set[str]]:
    """These questions' samples, and the keys of those that the latest run can score.

    Returns only when those are scored. Until then it splits the job into parts.
    """
    project = attempt.project
    if latest_run(project) is None and keys_started(project, STARTER) & set(keys):
        train_within(attempt, STARTER, TRAINING_SHARE)
    run, samples = latest_run(project), samples_of(project, keys)
    judged = judged_keys(run)
    if run is None:
        return samples, judged
    if sum(_copy_predictions(attempt, run, each) for each in samples if each.type.key in judged):
        samples = samples_of(project, keys)
    lacking = (each.unscored for each in samples if each.type.key in judged)
    if len(unscored := np.unique(np.concatenate([[], *lacking])).astype(int)):
        parts = [{"run": run.pk, "ids": ids} for ids in batches(unscored.tolist(), CHUNK)]
        attempt.report(TRAINING_SHARE, "Waiting for the scoring")
        attempt.split_into_parts(SCORE_CORPUS_CHUNK, parts, SCORING_SHARE)
    return samples, judged


def score_chunk(attempt: Attempt) -> None:
    run = attempt.project.runs.get(pk=attempt.arguments["run"])
    attempt.report(0, "Scoring the corpus")
    scorer, wanted = OwnScores(run), attempt.arguments["ids"]
    columns = {key: score_columns(scorer.specs[key]) for key in scorer.judged}
    ids: list[int] = []
    rows: dict[str, list[float | list[float]]] = {key: [] for key in columns}
    for batch in batches(wanted, BATCH):
        attempt.report(len(ids) / len(wanted), "Scoring the corpus")
        texts = texts_of(run, batch)
        ids += texts
        for scores in scorer.score_for_k(texts.values()):
            for key, options in columns.items():
                it = scores[key]
                rows[key].append([it.probabilities.get(each, 0) for each in options] or it.mean)
    with attempt.writing():
        for question in attempt.project.types.filter(key__in=columns) if ids else ():
            _store(
                run, question, np.array(ids), np.array(rows[question.key]), columns[question.key]
            )


def judged_keys(run: ModelRun | None) -> set[str]:
    return {key for key, result in learnt_results(run).items() if not result.only_proposes}


def _store(
    run: ModelRun, question: PropositionType, ids: Ints, scores: Floats, options: list[str]
) -> None:
    arrays = packed(ids=ids, scores=np.nan_to_num(scores).astype(STORED_SCORE))
    ScoreChunk.objects.create(run=run, type=question, arrays=arrays, options=options)
    # Each wave has its own copy of what it used.
    ScoreChunk.objects.filter(type=question, run__lt=run.pk).only("id").delete()


def _copy_predictions(attempt: Attempt, run: ModelRun, sample: QuestionSample) -> bool:
    """What the run scored for the queues is not scored again. Says if there was any."""
    if not (sample.type.spec.is_binary and len(unscored := sample.unscored)):
        return False
    lists = Prediction.objects.filter(run=run, item__type=sample.type).aggregate(
        ids=JsonList("item__proposition_id"), means=JsonList("mean")
    )
    ids, means = ids_in(lists["ids"]), np.array(json.loads(lists["means"]))
    if not (is_new := np.isin(ids, unscored)).any():
        return False
    with attempt.writing():
        _store(run, sample.type, ids[is_new], means[is_new], [])
    return True
