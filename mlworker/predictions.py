"""Scoring texts that are not stored."""

from collections.abc import Iterable, Iterator

from annotation.errors import Refusal
from annotation.models import ModelRun, Project
from annotation.queries.machine import trained_run
from annotation.spans import Span
from mlworker import engine


def scorer_of(run: ModelRun) -> engine.Scorer:
    if not run.folder.is_dir():
        raise Refusal(
            f"The files of run {run.pk} are not in the data folder. Every worker needs the same "
            "ARGUMARK_HOME. If they are lost, train again."
        )
    return engine.Scorer(run.folder)


def proposed_spans(prediction: engine.Prediction) -> list[Span]:
    """Where source and content would be, if the text is reported speech."""
    spans = {"source": prediction.source, "content": prediction.content}
    return [Span(label=label, start=at.start, end=at.end) for label, at in spans.items() if at]


def label_texts(project: Project, texts: Iterable[str]) -> Iterator[dict[str, float]]:
    predictions = scorer_of(trained_run(project)).score(texts)
    return ({key: score.mean for key, score in each.scores.items()} for each in predictions)
