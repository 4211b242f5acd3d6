"""Scoring eval and heldout in chunks, and letting the machine label eval."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.sql import large_cache, pragmas
from annotation.corpus.models import Proposition, Split
from annotation.jobs.attempt import Attempt
from annotation.jobs.models import Job
from annotation.jobs.slices import SMALLEST, write_in_slices
from annotation.labelling.actions.items import ensure_items, outdate_counts, settle
from annotation.labelling.models import Item, State
from annotation.labelling.queries.heldout import heldout_by_type
from annotation.labelling.scores.models import ModelRun, Prediction, TypeResult
from annotation.labelling.scores.queries import latest_run, why_unusable
from annotation.projects.models import Member
from annotation.questions.spans import Span, spans_to_json
from annotation.study.splits.actions import assign_unsplit
from mlworker import engine
from mlworker.actions.starting import SCORE, SCORE_CHUNK, start_once
from mlworker.predictions import OwnScores
from mlworker.queries.columns import stored_cells
from mlworker.queries.machine_scores import answers_of, predictions_of
from mlworker.queries.reports import has_applied_run, learnt_results, type_report

# In propositions. A chunk is one part's work, or one statement's; a batch is scored at a time.
CHUNK = 5000
BATCH = 1000
NO_OPINION: dict[str, Any] = {"probability": None, "machine_option": "", "confidence": None}
UNANSWERED = Q(split=Split.HELDOUT, state__in=[State.WAITING, State.OPEN])


@transaction.atomic
def start_scoring(run: ModelRun, by: Member | None = None) -> Job:
    """Score whatever the run has not yet: all of it, or what was imported since."""
    run.project.lock()
    check_usable(run)
    return start_once(run.project, SCORE, {"run": run.pk}, by)


def check_usable(run: ModelRun) -> None:
    if reason := why_unusable(run):
        raise Refusal(reason)


def score(attempt: Attempt) -> dict[str, Any]:
    run = attempt.project.runs.get(pk=attempt.arguments["run"])
    score_project(attempt, run, start=0.0, end=1.0)
    return {"run": run.pk}


def score_project(attempt: Attempt, run: ModelRun, start: float, end: float) -> None:
    """Returns only when everything is scored. Until then it splits the job into parts."""
    check_usable(run)
    make_heldout_items(attempt)
    unscored = _unscored(run).order_by("proposition_id").values_list("proposition_id", flat=True)
    chunks = [
        {"run": run.pk, "first": ids[0], "last": ids[-1]}
        for ids in batches(unscored.distinct().iterator(), CHUNK)
    ]
    if chunks:
        attempt.report(start, "Waiting for the scoring")
        attempt.split_into_parts(SCORE_CHUNK, chunks, (end - start) * 0.98)
    _conclude(attempt, run)


def make_heldout_items(attempt: Attempt) -> None:
    """In short transactions, and with no effect that anyone sees: the new items are waiting."""
    project = attempt.project
    if not any(each.waiting for each in heldout_by_type(project).values()):
        return
    with attempt.writing():
        assign_unsplit(project)
    # By id alone: filtered by split, SQLite would walk the project's index for each slice.
    over_heldout(attempt, lambda ids: ensure_items(project, Proposition.objects.filter(pk__in=ids)))


def over_heldout(attempt: Attempt, write: Callable[[Sequence[int]], object]) -> None:
    """Give `write` the propositions' ids under the lock: at once, if the corpus is not large."""
    project = attempt.project
    heldout = project.propositions.filter(split=Split.HELDOUT)
    ids = sorted(heldout.values_list("id", flat=True)) or [0]

    @contextmanager
    def locked() -> Iterator[None]:
        with attempt.writing():
            project.lock()
            yield

    if len(ids) <= CHUNK:
        write_in_slices(ids, write, locked, CHUNK, CHUNK)
        return
    # The queues' indexes are in random order, so SQLite's journal of a statement is large.
    with large_cache(), pragmas(temp_store="MEMORY"):
        write_in_slices(ids, write, locked, CHUNK, SMALLEST)


def score_chunk(attempt: Attempt) -> None:
    """Each batch is kept, so a resumed chunk scores only the rest."""
    arguments = attempt.arguments
    run = attempt.project.runs.get(pk=arguments["run"])
    keys = dict(attempt.project.types.values_list("id", "key"))
    in_range = Q(proposition__gte=arguments["first"], proposition__lte=arguments["last"])
    items = defaultdict(list)
    chunk = _unscored(run, Item.objects.filter(in_range))
    if not run.is_trained:
        _copy_answers(attempt, run, chunk)
        return
    for pk, type_id, proposition in chunk.values_list("id", "type", "proposition"):
        items[proposition].append((pk, keys[type_id]))
    attempt.report(0, "Scoring eval and heldout")
    scorer = OwnScores(run)
    for number, batch in enumerate(batches(sorted(items), BATCH)):
        attempt.report(number * BATCH / len(items), "Scoring eval and heldout")
        texts = texts_of(run, batch)
        rows = [
            _row(run, pk, scores[key])
            for each, scores in zip(texts, scorer.score_for_k(texts.values()), strict=True)
            for pk, key in items[each]
            if key in scores
        ]
        _store(attempt, rows)


def _copy_answers(attempt: Attempt, run: ModelRun, chunk: QuerySet[Item]) -> None:
    for result in learnt_results(run).values():
        items = chunk.filter(type=result.type_id).values_list("id", "proposition")
        _store(attempt, list(predictions_of(result, items)))


def _store(attempt: Attempt, rows: Sequence[Prediction]) -> None:
    create = partial(Prediction.objects.bulk_create, ignore_conflicts=True)
    write_in_slices(rows, create, attempt.writing, BATCH)


def opinion_from(result: TypeResult, ensemble: str) -> dict[str, Any]:
    """For updating items that the run has scored. See also NO_OPINION."""
    if result.is_unmeasured:  # nobody knows how many right answers it would dispute
        return dict(NO_OPINION)
    own = Prediction.objects.filter(item=OuterRef("pk"), run=result.run_id)
    columns = {} if result.only_proposes else {"probability": ensemble}
    if not result.spec.is_binary:
        columns |= {"machine_option": "option", "confidence": "confidence"}
    opinion = NO_OPINION | {name: Subquery(own.values(column)) for name, column in columns.items()}
    if "machine_option" in columns:
        opinion["machine_option"] = Coalesce(opinion["machine_option"], Value(""))
    return opinion


def label_eval(result: TypeResult, ensemble: str, *, replace: bool) -> None:
    """Give eval the machine's opinion, so that disagreements with it reach the adjudicator.

    Eval follows the newest run until a k is applied, and then keeps that run's labels, so that
    retraining never reopens it. The caller holds the project's lock.
    """
    run, project = result.run, result.run.project
    items = project.items.filter(split=Split.EVAL, type=result.type_id)
    scored = Exists(Prediction.objects.filter(item=OuterRef("pk"), run=run))
    to_label = items.filter(scored) if replace else items.filter(scored, probability=None)
    if to_label.update(run=run, **opinion_from(result, ensemble)):
        settle(items)
        outdate_counts(project)


def _unscored(run: ModelRun, items: QuerySet[Item] | None = None) -> QuerySet[Item]:
    learnt = [result.type_id for result in learnt_results(run).values()]
    answer = answers_of(run).filter(type=OuterRef("type"), proposition=OuterRef("proposition"))
    return (run.project.items if items is None else items).filter(
        Q() if run.is_trained else Exists(answer),
        Q(split=Split.EVAL) | UNANSWERED,
        ~Exists(Prediction.objects.filter(item=OuterRef("pk"), run=run)),
        type__in=learnt,
    )


def texts_of(run: ModelRun, ids: Sequence[int]) -> dict[int, engine.Text]:
    rows = Proposition.objects.filter(pk__in=ids).order_by("id")
    return {
        pk: engine.Text(text, context=stored_cells(run.project, run.columns, group, extra))
        for pk, text, group, extra in rows.values_list("id", "text", "group", "extra")
    }


def _row(run: ModelRun, item_id: int, score: engine.Score) -> Prediction:
    return Prediction(
        run=run,
        item_id=item_id,
        mean=score.mean,
        max=score.max,
        option=score.option,
        confidence=score.confidence,
        evidence=score.evidence or None,
        spans=spans_to_json(Span(*each) for each in score.spans) or None,
    )


def _conclude(attempt: Attempt, run: ModelRun) -> None:
    with attempt.writing():
        run.project.lock()
        # Another machine has no say on eval until its k is applied.
        results = learnt_results(run if run.is_trained else None).values()
        is_newest = run == latest_run(run.project)
        for result in results:
            ensemble = type_report(result, run.project).ensemble
            label_eval(result, ensemble, replace=is_newest and not has_applied_run(result.type))
        run.scored_at = timezone.now()
        run.save(update_fields=["scored_at"])
