"""The engine's scores in a project's terms, and scoring texts that are not stored."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, tee

from annotation.common.batches import batches
from annotation.common.errors import Refusal
from annotation.common.files.json_objects import Json
from annotation.corpus.formats.records import Record
from annotation.corpus.formats.rows import id_from
from annotation.labelling.models import Queue
from annotation.labelling.scores.models import ModelRun, TypeResult
from annotation.labelling.scores.queries import trained_run
from annotation.labelling.scores.thresholds import MAX_K
from annotation.projects.models import Project
from annotation.questions.spec import Spec
from mlworker import engine
from mlworker.engine.starter.examples import not_english
from mlworker.measures import answer_of
from mlworker.queries.columns import cells_in
from mlworker.queries.reports import KChoice, learnt_results, standing_choices

AT_ONCE = 2000


@dataclass(frozen=True)
class Scored:
    id: str
    # Both are None for a question that the run has not learnt, or only proposes spans for.
    labels: dict[str, bool | str | None] = field(default_factory=dict)
    probabilities: dict[str, float | None] = field(default_factory=dict)
    # For a choice or a scale: each option's probability, by its name.
    options: dict[str, dict[str, float]] = field(default_factory=dict)
    queues: dict[str, str] = field(default_factory=dict)
    spans: list[Json] = field(default_factory=list)


class OwnScores:
    """A run's scores with this project's keys, less whatever its questions no longer have."""

    def __init__(self, run: ModelRun) -> None:
        if not run.folder.is_dir():
            raise Refusal(
                f"The files of run {run.pk} are not in the data folder. Every worker needs the "
                "same ARGUMARK_HOME. If they are lost, train again."
            )
        self._scorer, results = engine.Scorer(run.folder), learnt_results(run)
        self.specs = {key: result.type.spec for key, result in results.items()}
        self.judged = {key for key, result in results.items() if not result.only_proposes}
        self._started = {key for key, result in results.items() if result.is_started}
        self._keys = {key: _own_keys(result) for key, result in results.items()}

    def score_for_k(self, texts: Collection[engine.Text]) -> Iterator[dict[str, engine.Score]]:
        """The starter calls any text in another language a no, so no k may cover one."""
        foreign = not_english([each.text for each in texts]) if self._started else set()
        for each, scores in zip(texts, self.score(texts), strict=True):
            for key in self._started if each.text in foreign else ():
                it = scores[key]
                scores[key] = replace(it, mean=max(it.mean, MAX_K), max=max(it.max, MAX_K))
            yield scores

    def score(self, texts: Iterable[str | engine.Text]) -> Iterator[dict[str, engine.Score]]:
        for found in self._scorer.score(texts):
            yield {key: _own(found.scores[key], keys) for key, keys in self._keys.items()}


def label_texts(project: Project, texts: Iterable[str]) -> Iterator[dict[str, float]]:
    """The chance of a yes, for each question that is answered yes or no."""
    scorer = OwnScores(trained_run(project))
    keys = [key for key, spec in scorer.specs.items() if spec.is_binary and key in scorer.judged]
    return ({key: scores[key].mean for key in keys} for scores in scorer.score(texts))


def score_records(run: ModelRun, records: Iterable[Record]) -> Iterator[Scored]:
    """Streams, at the k that is in force with the run or else the proposed one."""
    choices, scorer = standing_choices(run), OwnScores(run)
    ahead, behind = tee(records)
    texts = (
        engine.Text(it.text, context=cells_in(run.columns, it.group, it.extra)) for it in ahead
    )
    found = chain.from_iterable(map(scorer.score_for_k, batches(texts, AT_ONCE)))
    for record, scores in zip(behind, found, strict=True):
        scored = Scored(record.id or id_from(record.text, record.speaker, record.group))
        for choice in choices:
            key = choice.type
            scored.labels[key] = scored.probabilities[key] = None
            scored.queues[key] = Queue.ANNOTATE
            if key in scorer.judged:
                _add_answer(scored, scorer.specs[key], choice, scores[key])
            if key in scores:
                scored.spans.extend(_spans(record.text, key, scorer.specs[key], scores[key]))
        yield scored


def _add_answer(scored: Scored, spec: Spec, choice: KChoice, score: engine.Score) -> None:
    key, p = choice.type, getattr(score, choice.ensemble)
    scored.labels[key], scored.probabilities[key] = spec.label_of(answer_of(p, score.option)), p
    if p < choice.k:
        scored.queues[key] = Queue.REVIEW
    if score.probabilities:
        scored.options[key] = {spec.name_of(it): of for it, of in score.probabilities.items()}


def _spans(text: str, key: str, spec: Spec, score: engine.Score) -> Iterator[Json]:
    for label, start, end in score.spans:
        name = next(each.name for each in spec.span_labels if each.key == label)
        yield {"label": name, "start": start, "end": end, "text": text[start:end], "type": key}


def _own_keys(result: TypeResult) -> dict[str, str]:
    spec = result.type.spec
    known = {each.key: each.key for each in (*spec.options, *spec.span_labels)}
    return {key: own for key, own in (result.own_keys or known).items() if own in known}


def _own(score: engine.Score, keys: dict[str, str]) -> engine.Score:
    if not (score.spans or score.option):
        return score
    return replace(
        score,
        spans=tuple(it._replace(label=keys[it.label]) for it in score.spans if it.label in keys),
        option=keys.get(score.option, ""),
        probabilities={keys[it]: p for it, p in score.probabilities.items() if it in keys},
    )
