"""Fine-tunes an encoder for the options of all questions, or the paper's way, for each question."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from mlworker.engine import finetuning, tokens
from mlworker.engine.finetuning import TOKENS_AT_ONCE, Network
from mlworker.engine.options.inputs import (
    ALONE,
    OptionLogits,
    columns_of,
    context_of,
    labelled_rows,
    ways_of,
)
from mlworker.engine.questions import Question
from mlworker.engine.records import Example, Progress, Text, part_of
from mlworker.engine.runs import Run, encoder_folder
from mlworker.engine.tokens import Window, WindowedTexts, by_length

MOST_WINDOWS = 4  # of one text in one step


def prepare(plan: Path, run: Run, examples: Sequence[Example], progress: Progress) -> str:
    if encoder_folder(plan).is_dir():  # The yes-no questions start from the same copy.
        return ""
    return finetuning.prepare(plan, run, [], progress)


def fit(
    plan: Path, target: Path, run: Run, examples: Sequence[Example], fold: int, progress: Progress
) -> np.ndarray:
    held, models = np.equal(run.fold_of, fold), _models(run)
    for number, questions in enumerate(models):
        rng = np.random.default_rng([run.seed, fold, number])
        torch.manual_seed(rng.integers(2**31))
        network = _network(plan, run, questions)
        targets = np.hstack([question.targets(examples) for question in questions])
        rows = np.flatnonzero(~held & targets.any(axis=1))
        training = [examples[row] for row in rows.tolist()]
        by_way = [_by_text(_cut(network, run, training, way)) for way in ways_of(run)]
        lengths = np.array([len(windows[0].ids) for windows in by_way[ALONE]])
        # Each time, an example is read with its context or without, so that both ways are learnt.
        steps = [
            [
                (by_way[rng.integers(len(by_way))][n], targets[rows[n]], training[n].weight)
                for n in batch
            ]
            for batch in finetuning.batches(lengths, run.recipe, rng)
        ]
        share = part_of(progress, number / len(models), (number + 1) / len(models))
        losses = partial(_losses, network, columns_of(questions), rng)
        finetuning.learn(network, steps, losses, run.recipe, share)
        save_file(network.learnt(), target / f"options-{number}.safetensors")
        del network, losses
    rows = labelled_rows(run, examples)
    logits = np.zeros((len(examples), len(ways_of(run)), columns_of(run.with_options)[-1].stop))
    if texts := [examples[row] for row in rows[held[rows]]]:
        reader = Reader(plan, [target], run)
        for way in ways_of(run):
            logits[rows[held[rows]], way] = [each.logits[0] for each in reader.read(texts, way)]
    return logits[held]


def _models(run: Run) -> list[list[Question]]:
    return [[each] for each in run.with_options] if run.recipe.per_type else [run.with_options]


def _network(plan: Path, run: Run, questions: Sequence[Question]) -> Network:
    return Network(plan, run, sum(len(question.options) for question in questions))


def _cut(network: Network, run: Run, texts: Sequence[Text], way: int) -> WindowedTexts:
    contexts = None if way == ALONE else [context_of(each, run.context) for each in texts]
    return network.cut([each.text for each in texts], contexts)


def _by_text(cuts: WindowedTexts) -> list[list[Window]]:
    by_text: list[list[Window]] = [[] for _ in cuts.edges[1:]]
    for window in cuts.windows:
        by_text[window.text].append(window)
    return by_text


def _losses(
    network: Network,
    columns: list[slice],
    rng: np.random.Generator,
    batch: list[tuple[list[Window], np.ndarray, float]],
) -> Iterator[Tensor]:
    """Each window stands for its whole text."""
    samples = [
        (windows[n], targets, weight / min(len(windows), MOST_WINDOWS))
        for windows, targets, weight in batch
        for n in rng.permutation(len(windows))[:MOST_WINDOWS]
    ]
    network.train()
    for part in by_length([window for window, _, _ in samples], TOKENS_AT_ONCE):
        windows, targets, weights = zip(*(samples[n] for n in part), strict=True)
        outputs = network(windows)
        own = tokens.body_mask(windows).to(outputs)[..., None]
        logits = (outputs * own).sum(dim=1) / own.sum(dim=1)
        truth = torch.from_numpy(np.stack(targets)).to(logits)
        errors = [
            cross_entropy(logits[:, where], truth[:, where], reduction="none") for where in columns
        ]
        yield (torch.stack(errors) * torch.tensor(weights).to(logits)).sum()


class Reader:
    def __init__(self, plan: Path, folds: Sequence[Path], run: Run) -> None:
        self._run, self._folds = run, folds
        self._network = _network(plan, run, _models(run)[0])

    def read(self, texts: Sequence[Text], way: int) -> list[OptionLogits]:
        cuts, by_model = _cut(self._network, self._run, texts, way), []
        for fold in self._folds:
            for number in range(len(_models(self._run))):
                self._network.take(load_file(fold / f"options-{number}.safetensors"))
                by_model.append(np.concatenate(self._network.outputs(cuts.windows)))
        logits = np.hstack(by_model).reshape(len(cuts.offsets), len(self._folds), -1)
        return [
            OptionLogits(
                each.logits.mean(axis=0),
                each.offsets,
                None if self._network.per_type else each.logits.mean(axis=1),
            )
            for each in tokens.by_text(cuts, logits)
        ]
