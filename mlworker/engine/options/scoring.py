"""From the logits of options to scores: for the examples of a run, and for unseen texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import logit

from mlworker.engine.calibration import Calibration
from mlworker.engine.learners import OptionReader, load_option_reader
from mlworker.engine.options.calibration import TINY, OptionCalibration
from mlworker.engine.options.inputs import (
    ALONE,
    IN_CONTEXT,
    OptionLogits,
    columns_of,
    has_context,
    ways_of,
)
from mlworker.engine.questions import Question, calibrating
from mlworker.engine.records import Example, OutOfFold, Score, Span, Text
from mlworker.engine.runs import Run, final_folder
from mlworker.engine.words import EVIDENCE_MARGIN, Words


def calibrate(
    folder: Path,
    target: Path,
    run: Run,
    examples: Sequence[Example],
    logits: np.ndarray,
    probes: Sequence[Text],
) -> None:
    """`logits` is examples x ways x columns, from the folds that left them out."""
    asked = list(zip(run.with_options, columns_of(run.with_options), strict=True))
    for number, (question, columns) in enumerate(asked):
        ranks = np.where(calibrating(question, examples), question.ranks(examples), -1)
        own = logits[ranks >= 0][..., columns].astype(float)
        ways = [OptionCalibration.fit(question, own[:, n], ranks[ranks >= 0]) for n in ways_of(run)]
        for way, found in enumerate(ways):
            if found.loss <= ways[ALONE].loss:  # Context is read only where it helped.
                arrays = {k: np.array(v) for k, v in vars(found).items() if k != "question"}
                save_file(arrays, _file(target, number, way))
    if any(question.default for question in run.with_options):
        judges = _judges(run, target)
        for judge, read in zip(
            judges, _read(load_option_reader(folder, run), judges, probes), strict=True
        ):
            folds, _, _ = judge.judged(probes, np.stack([each.logits for each in read]))
            matched = Calibration.matching(np.ones(1), np.zeros(1), judge.log_odds(folds))
            matched.save(target, judge.ensemble_file)


def out_of_fold(
    final: Path, run: Run, examples: Sequence[Example], logits: np.ndarray
) -> dict[str, OutOfFold]:
    return {it.question.key: it.out_of_fold(final, examples, logits) for it in _judges(run, final)}


class OptionScorer:
    def __init__(self, folder: Path, run: Run) -> None:
        self._judges = _judges(run, final_folder(folder))
        self._reader = load_option_reader(folder, run)

    def score(self, texts: Sequence[Text]) -> list[dict[str, Score]]:
        scores: list[dict[str, Score]] = [{} for _ in texts]
        for judge, read in zip(self._judges, _read(self._reader, self._judges, texts), strict=True):
            for own, score in zip(scores, judge.scores(texts, read), strict=True):
                own[judge.question.key] = score
        return scores


class Judge:
    """One question's calibration, for each way of reading that it uses."""

    def __init__(self, run: Run, number: int, final: Path) -> None:
        self.question: Question = run.with_options[number]
        self.ensemble_file = f"options-{number}-ensemble.safetensors"
        self._run, self._columns = run, columns_of(run.with_options)[number]
        files = {way: _file(final, number, way) for way in ways_of(run)}
        stored: dict[int, Any] = {way: load_file(it) for way, it in files.items() if it.is_file()}
        self._ways = {way: OptionCalibration(self.question, **it) for way, it in stored.items()}

    def way_of(self, texts: Sequence[Text]) -> np.ndarray:
        helps = IN_CONTEXT in self._ways
        return np.array(
            [IN_CONTEXT if helps and has_context(it, self._run) else ALONE for it in texts]
        )

    def judged(
        self, texts: Sequence[Text], logits: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Texts x folds x options of probabilities, the likeliest options, and the confidence."""
        folds, way_of = logits[..., self._columns].astype(float), self.way_of(texts)
        likeliest, confidence = np.zeros(len(texts), dtype=int), np.zeros(len(texts))
        for way, calibration in self._ways.items():
            rows = way_of == way
            folds[rows] = calibration.probabilities(folds[rows])
            likeliest[rows], confidence[rows] = calibration.likeliest(folds[rows].mean(axis=1))
        return folds, likeliest, confidence

    def out_of_fold(
        self, final: Path, examples: Sequence[Example], logits: np.ndarray
    ) -> OutOfFold:
        ranks, options = self.question.ranks(examples), np.array(self.question.options)
        rows = np.flatnonzero(ranks >= 0)
        texts = [examples[row] for row in rows.tolist()]
        folds, likeliest, confidence = self.judged(texts, logits[rows, self.way_of(texts), None])
        mean = highest = np.ones((len(rows), 1))
        if self.question.default:
            matched = Calibration.load(final, self.ensemble_file)
            mean, highest = matched.as_ensemble(self.log_odds(folds)[:, 0])
        truth = options[ranks[rows]]
        return OutOfFold(
            *(rows, truth != self.question.default, mean[:, 0], highest[:, 0]),
            *(truth, options[likeliest], confidence, folds[:, 0]),
        )

    def scores(self, texts: Sequence[Text], read: Sequence[OptionLogits]) -> list[Score]:
        folds, likeliest, confidence = self.judged(texts, np.stack([it.logits for it in read]))
        options, p, chances = self.question.options, self._positive(folds), folds.mean(axis=1)
        return [
            Score(
                mean=float(p[n].mean()),
                max=float(p[n].max()),
                evidence=self._evidence(texts[n].text, read[n], chances[n]),
                option=options[likeliest[n]],
                confidence=float(confidence[n]),
                probabilities=dict(zip(options, chances[n].tolist(), strict=True)),
            )
            for n in range(len(texts))
        ]

    def log_odds(self, folds: np.ndarray) -> np.ndarray:
        return logit(np.clip(self._positive(folds), TINY, 1 - TINY))[..., None]

    def _positive(self, folds: np.ndarray) -> np.ndarray:
        if not self.question.default:
            return np.ones(folds.shape[:-1])
        return 1 - folds[..., self.question.options.index(self.question.default)]

    def _evidence(self, text: str, raw: OptionLogits, chances: np.ndarray) -> tuple[Span, ...]:
        """For the likeliest option but the default, which is what a reviewer looks for."""
        if raw.evidence is None or not len(raw.evidence):
            return ()
        is_default = [option == self.question.default for option in self.question.options]
        shares = raw.evidence[:, self._columns]
        lead = shares[:, np.where(is_default, -1, chances).argmax()] - shares.mean(axis=1)
        if lead.max() <= 0:
            return ()
        # On this scale, a word comes close with half of the strongest word's lead.
        scaled = 2 * EVIDENCE_MARGIN * lead / lead.max()
        return Words(text, raw.offsets).evidence(scaled[:, None])[0]


def _judges(run: Run, final: Path) -> list[Judge]:
    return [Judge(run, number, final) for number in range(len(run.with_options))]


def _file(final: Path, number: int, way: int) -> Path:
    return final / f"options-{number}-{way}.safetensors"


def _read(
    reader: OptionReader, judges: Sequence[Judge], texts: Sequence[Text]
) -> list[list[OptionLogits]]:
    """By question and text. A text is read only in the ways that some question wants."""
    wanted = np.stack([judge.way_of(texts) for judge in judges])
    read: dict[tuple[int, int], OptionLogits] = {}
    for way in np.unique(wanted).tolist():
        rows = np.flatnonzero((wanted == way).any(axis=0)).tolist()
        found = reader.read([texts[row] for row in rows], way)
        read |= {(row, way): logits for row, logits in zip(rows, found, strict=True)}
    return [[read[place] for place in enumerate(ways)] for ways in wanted.tolist()]
