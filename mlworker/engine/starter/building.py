"""Makes the starter's model from its examples, and measures it on real text."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from safetensors.torch import load_file
from scipy.special import expit
from sklearn.metrics import f1_score

from annotation.common.errors import Refusal
from annotation.labelling.scores.thresholds import Tally, positives_wanted
from mlworker.engine import frozen, heads
from mlworker.engine.calibration import POSITIVE_ODDS, platt
from mlworker.engine.encoders import Encoder
from mlworker.engine.folds import label_matrix
from mlworker.engine.learners import load_reader
from mlworker.engine.recipes import PRESETS
from mlworker.engine.records import Example, Progress, duplicate_key, ignore_progress, part_of
from mlworker.engine.runs import Run, encoder_folder
from mlworker.engine.starter import shipped
from mlworker.engine.starter.distilling import distil, made_up_texts
from mlworker.engine.starter.examples import KEYS, QUESTIONS, read_examples
from mlworker.engine.starter.weights import Weights
from mlworker.engine.training import prepare_run, train_fold

# It teaches beside the default's large encoder, and is not needed afterwards.
DISTILBERT = "distilbert/distilbert-base-uncased@12040accade4e8a0f71eabdb258fecc2e7e948be"
SECOND_TEACHER: dict[str, list[int] | None] = {DISTILBERT: [3, 4]}
SMALL, LARGE, SECOND = range(3)
TEACHERS, SECOND_SHARE = (LARGE, SECOND), 1 / 3
EPOCHS = 6
MADE_UP_TEXTS = 18_000
RARER_WORDS = range(2000, 15_000)  # of the small encoder's vocabulary, which is by frequency


def build(seed: int = 0, progress: Progress = ignore_progress) -> None:
    """Replace the shipped weights. `measure` must follow, since k belongs to them."""
    examples, rng = read_examples(), np.random.default_rng(seed)
    texts, default = [each.text for each in examples], PRESETS["default"]
    recipe = replace(default, encoders=default.encoders | SECOND_TEACHER, epochs=EPOCHS)
    run = Run("", "", seed, 1, QUESTIONS, [], [shipped.MARKING], recipe, {})
    with tempfile.TemporaryDirectory() as scratch:
        plan = Path(scratch)
        frozen.prepare(plan, run, texts, part_of(progress, 0, 0.1))
        small = encoder_folder(plan, SMALL)
        words = Encoder(small).tokenizer.get_vocab().items()
        rarer = sorted(word for word, n in words if n in RARER_WORDS and word.isalpha())
        texts += made_up_texts(texts, rarer, MADE_UP_TEXTS, rng)
        taught = {n: _teach(encoder_folder(plan, n), run, examples, texts, rng) for n in TEACHERS}
        pairs = zip(taught[LARGE][1], taught[SECOND][1], strict=True)
        targets = [(1 - SECOND_SHARE) * large + SECOND_SHARE * second for large, second in pairs]
        scale, share = load_file(small / frozen.SCALE), part_of(progress, 0.4, 1)
        distil(small, scale, texts, targets, rng, share).save(SMALL)
        taught[LARGE][0].save(LARGE)


def _teach(
    folder: Path, run: Run, examples: list[Example], texts: list[str], rng: np.random.Generator
) -> tuple[Weights, list[np.ndarray]]:
    """Heads for one encoder, and their token logits for each text."""
    encoded, scale = (
        frozen.encoded_examples(folder, run, examples),
        load_file(folder / frozen.SCALE),
    )
    untrained = frozen.untrained_heads(folder, run, rng)
    learnt = heads.learn(untrained, encoded, run.recipe, rng, ignore_progress)
    encoder = Encoder(folder)
    cuts = encoder.cut(texts)
    logits = np.empty((len(cuts.offsets), learnt.outer.shape[-1]), dtype=np.float32)
    for rows, states in encoder.states(cuts):
        logits[rows] = learnt.mean_of(((states - scale["mean"]) / scale["spread"]).numpy())
    by_text = np.split(logits, cuts.edges[1:-1])
    return Weights(scale["mean"], scale["spread"], learnt), by_text


def check_real(real: Sequence[Example]) -> None:
    written = {duplicate_key(each.text) for each in read_examples()}
    if 2 * sum(duplicate_key(each.text) in written for each in real) > len(real):
        raise Refusal("These are the starter's own examples. Its k must come from real text.")
    _, wanted = positives_wanted(0.95)
    for key in KEYS:
        labels = [each.labels.get(key) for each in real]
        if min(yes := labels.count(True), no := labels.count(False)) < wanted:
            raise Refusal(
                f"The starter's k takes {wanted} real propositions with a yes for {key}, and as "
                f"many with a no. The file has {yes} and {no}."
            )


def measure(real: Sequence[Example]) -> None:
    """Replace the shipped calibration and k. The model learns nothing else from `real`."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = replace(prepare_run(folder, [], QUESTIONS), folds=1)
        train_fold(folder, 0)
        raw = load_reader(folder, run).read([each.text for each in real])
    logits, labels = np.array([each.logits[0] for each in raw]), label_matrix(real, KEYS)
    shipped.write_references(dict(zip(KEYS, map(_reference, logits.T, labels.T), strict=True)))


def _reference(logits: np.ndarray, labels: np.ndarray) -> shipped.Reference:
    line, known = platt(logits, labels), ~np.isnan(labels)
    terms = np.column_stack([logits[known], np.ones(known.sum())])
    chances = expit(terms @ line)
    information = (terms.T * chances * (1 - chances)) @ terms / len(terms)
    # F1 peaks where a yes is said from a chance of half that F1, which is low for a hard question.
    f1 = f1_score(labels[known], chances >= 1 / (1 + POSITIVE_ODDS))
    odds = max(POSITIVE_ODDS, 2 / f1 - 1)
    tally = Tally.of(labels[known], expit(terms @ line + np.log(odds)))
    return shipped.Reference(line.tolist(), information.tolist(), odds, asdict(tally))
