"""The job that rates a league from its first debate, and then evaluates the forecasts."""

import json
from collections.abc import Callable
from typing import Any

from django.db.models import Q

from annotation.common.batches import batches
from annotation.common.sql import analyse, delete_in_batches, insert_rows
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from skill.debates.models import Transcript
from skill.formats.records import RESULTS
from skill.importing.actions.imports import sweep_transcripts
from skill.league.actions.changes import is_evaluated, lock_league
from skill.league.models import Evaluation, League
from skill.league.queries import league_of
from skill.ratings.actions.run_rows import RunRows
from skill.ratings.models import FeatureCounts, RatingRun
from skill.ratings.queries.history import load_played
from skill.stats.evaluation import evaluate
from skill.stats.features import VERSION, count_features
from skill.stats.predictors import History, forecast_all
from skill.stats.rating import rate_skill
from skill.stats.word_lists import word_lists

# Few enough that other projects' answers hardly wait for SQLite's lock.
BATCH_ROWS = 2000
BATCH_DEBATES = 200


class _Steps:
    """Divides what is left of the progress bar among the steps, as each begins."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt, self.done = attempt, 0.0

    def begin(self, message: str, share_of_rest: float) -> Callable[[float], None]:
        start, width = self.done, (1 - self.done) * share_of_rest

        def report(fraction: float) -> None:
            self.done = start + width * fraction
            self.attempt.report(self.done, message)

        return report


def rate_in_background(attempt: Attempt) -> dict[str, Any]:
    # Read before the debates: a change that slips in between leaves this run outdated, as it must.
    league, steps = league_of(attempt.project), _Steps(attempt)
    wants_evaluation = attempt.arguments["evaluate"] and not is_evaluated(league)
    if league.is_current and not wants_evaluation:
        return {"revision": league.revision}
    count_missing_features(attempt, league, steps.begin("Counting words", 0.7))
    played = load_played(league)
    report = steps.begin("Rating", 0.3 if wants_evaluation else 0.6)
    skill = rate_skill(played.matches, report, schools=played.schools)
    history = History(played.matches, skill.forecasts, played.features, played.type_shares)
    forecasts = forecast_all(history)
    if not league.is_current:
        rows = RunRows(league, played, history, skill, forecasts)
        _publish(attempt, league, rows, steps.begin("Saving", 0.3 if wants_evaluation else 1))
        _sweep(attempt, league)
    # After a further change, the job that it queued evaluates instead.
    if wants_evaluation and league_of(league.project).revision == league.revision:
        chances = {key: each.p_instigator for key, each in forecasts.items()}
        report = steps.begin("Evaluating", 1)
        figures = evaluate(history, chances, league.least_career, report, skill.places)
        with attempt.writing():
            if lock_league(league.project).revision == league.revision:
                values = {"revision": league.revision, "figures": figures}
                Evaluation.objects.update_or_create(project=league.project, defaults=values)
    return {"revision": league.revision}


def _publish(
    attempt: Attempt, league: League, rows: RunRows, report: Callable[[float], None]
) -> None:
    """Write a new run in short transactions, and then show it in place of the old in one."""
    run = league.project.rating_runs.create(
        job=attempt.job, revision=league.revision, summary=rows.summary()
    )
    tables = rows.tables()
    for number, (model, columns, values) in enumerate(tables):
        for batch in batches(values, BATCH_ROWS):
            report(number / len(tables))
            with attempt.writing():
                insert_rows(model, ["run_id", *columns], [(run.pk, *row) for row in batch])
    analyse("skill_forecast", "skill_rating", rows=run.forecasts.count())
    report(1)
    with attempt.writing():
        current = lock_league(league.project)
        if current.run is None or current.run.revision < run.revision:
            current.run = run
            current.save(update_fields=["run"])


def _sweep(attempt: Attempt, league: League) -> None:
    """The run that was just replaced stays until next time: a page may be reading it."""
    being_written = Q(job__status__in=Job.ACTIVE) & ~Q(job=attempt.job)
    # One query, so that another job cannot show its run and end between two looks.
    shown = Q(pk__in=League.objects.exclude(run=None).values("run")) | Q(pk=league.run_id or 0)
    for run in RatingRun.objects.filter(project=league.project).exclude(shown | being_written):
        for table in (run.ratings, run.teams, run.profiles, run.forecasts):
            delete_in_batches(table.all(), BATCH_ROWS)
        run.delete()
    sweep_transcripts(league.project)


def count_missing_features(
    attempt: Attempt, league: League, report: Callable[[float], None]
) -> None:
    """Count the rated debates that are new, or whose word lists changed."""
    rated = league.project.debates.filter(has_text=True, **{f"{league.rule}__in": RESULTS})
    if not rated.exists():
        return
    lists = word_lists(league.word_lists)
    recipe = f"{VERSION}-{lists.digest}"
    missing = rated.exclude(transcript__counts__recipe=recipe)
    ids = list(missing.values_list("transcript", flat=True))
    for number, batch in enumerate(batches(ids, BATCH_DEBATES)):
        report(number * BATCH_DEBATES / len(ids))
        transcripts = Transcript.objects.filter(pk__in=batch)
        values = {
            each.pk: json.dumps(count_features(each.counted_turns, lists))
            for each in transcripts.defer("stored_votes")
        }
        with attempt.writing():
            league.project.lock()
            # Counts under lists that have since been replaced must not overwrite newer ones.
            if League.objects.get(pk=league.pk).word_lists != league.word_lists:
                break
            FeatureCounts.objects.filter(pk__in=batch).delete()
            rows = [(pk, recipe, values[pk]) for pk in transcripts.values_list("pk", flat=True)]
            insert_rows(FeatureCounts, ["transcript_id", "recipe", "values"], rows)
