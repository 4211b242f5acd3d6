"""The three steps of a run."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from annotation.common.errors import Refusal
from mlworker.engine import runs
from mlworker.engine.calibration import PROBES, Calibration, Prior, probe_texts
from mlworker.engine.folds import assign_folds, label_matrix
from mlworker.engine.learners import (
    hardware_record,
    learner_for,
    load_reader,
    option_learner_for,
)
from mlworker.engine.options import scoring as options
from mlworker.engine.options.inputs import context_columns
from mlworker.engine.questions import (
    MIN_PER_CLASS,
    Question,
    as_questions,
    calibrating,
    can_learn,
    distinct_counts,
)
from mlworker.engine.recipes import recipe_for
from mlworker.engine.records import Example, OutOfFold, Progress, ignore_progress, part_of
from mlworker.engine.runs import Run
from mlworker.engine.starter import shipped
from mlworker.engine.starter.examples import read_examples

OUT_OF_FOLD = "out-of-fold.safetensors"
LIBRARIES = ("torch", "transformers", "tokenizers", "scikit-learn", "numpy")
# The starter's calibration counts for this many of the project's labels.
STARTERS_SAY = 300


def prepare_run(
    folder: Path,
    examples: Sequence[Example],
    types: Sequence[str | Question],
    *,
    model: str = "default",
    seed: int = 0,
    folds: int = 5,
    progress: Progress = ignore_progress,
) -> Run:
    """Fetch the model, assign the folds and store both. A prepared folder is left as it is."""
    if not runs.plan_folder(folder).is_dir():
        questions, recipe = as_questions(types), recipe_for(model)
        started = [each.key for each in questions if shipped.starts(recipe, each)]
        _check(examples, questions, started, folds, seed)
        run = Run(
            model=model,
            revision="",
            seed=seed,
            folds=folds,
            questions=questions,
            fold_of=assign_folds(examples, questions, folds, seed),
            markings=[] if recipe.per_type else shipped.markings_with(started, questions, examples),
            recipe=recipe,
            versions={"python": platform.python_version()}
            | {library: version(library) for library in LIBRARIES},
            context=context_columns(examples) if any(it.options for it in questions) else {},
            started=started,
        )
        of_types, of_options = _shared_out(run, progress)
        with runs.written_whole(runs.plan_folder(folder)) as plan:
            revisions = []
            if run.types:
                texts = [example.text for example in examples]
                revisions += learner_for(recipe).prepare(plan, run, texts, of_types).split("+")
            if run.with_options:
                learner = option_learner_for(recipe)
                revisions += learner.prepare(plan, run, examples, of_options).split("+")
            revision = "+".join(dict.fromkeys(filter(None, revisions)))
            versions = run.versions | hardware_record(plan, recipe)
            runs.write_plan(plan, replace(run, revision=revision, versions=versions), examples)
    return runs.read_run(folder)


def train_fold(folder: Path, fold: int, progress: Progress = ignore_progress) -> None:
    """Train one fold, unless it is there already. Folds may run in any order, on any worker."""
    run = runs.read_run(folder)
    if fold not in range(run.folds):
        raise ValueError(f"The run has no fold {fold}.")
    if runs.fold_folder(folder, fold).is_dir():
        return
    of_types, of_options = _shared_out(run, progress)
    with runs.written_whole(runs.fold_folder(folder, fold)) as target:
        task = runs.plan_folder(folder), target, run, runs.read_examples(folder), fold
        found = {}
        if run.types:
            found["logits"] = learner_for(run.recipe).fit(*task, of_types)
        if run.with_options:
            found["options"] = option_learner_for(run.recipe).fit(*task, of_options)
        if not all(np.isfinite(logits).all() for logits in found.values()):
            raise Refusal(
                f"Training {run.model} diverged. Try another seed or another model, or start "
                "Argumark with ARGUMARK_PRECISION=float32."
            )
        save_file({k: np.ascontiguousarray(v) for k, v in found.items()}, target / OUT_OF_FOLD)


def finish_run(folder: Path) -> dict[str, OutOfFold]:
    """Calibrate the trained folds, and give the out-of-fold scores. Cheap when repeated."""
    run = runs.read_run(folder)
    if missing := run.folds - len(runs.finished_folds(folder)):
        raise Refusal(f"{missing} of the model's {run.folds} folds are not trained yet.")
    examples, found = runs.read_examples(folder), _out_of_fold_logits(folder, run)
    final, labels = runs.final_folder(folder), label_matrix(examples, run.types)
    if not final.is_dir():
        with runs.written_whole(final) as target:
            _calibrate(folder, target, run, examples, found)
    runs.remove_partials(folder)

    scores = options.out_of_fold(final, run, examples, found["options"]) if run.with_options else {}
    if run.types:
        mean, highest = Calibration.load(final).as_ensemble(found["logits"])
        for t, key in enumerate(run.types):
            rows = np.flatnonzero(~np.isnan(labels[:, t]))
            scores[key] = OutOfFold(rows, labels[rows, t] == 1, mean[rows, t], highest[rows, t])
    return {question.key: scores[question.key] for question in run.questions}


def train(
    folder: Path,
    examples: Sequence[Example],
    types: Sequence[str | Question],
    *,
    model: str = "default",
    seed: int = 0,
    folds: int = 5,
    progress: Progress = ignore_progress,
) -> dict[str, OutOfFold]:
    """All three steps in this process, going on from whatever the folder already holds."""
    preparing, training, _ = recipe_for(model).step_shares
    run = prepare_run(
        folder,
        examples,
        types,
        model=model,
        seed=seed,
        folds=folds,
        progress=part_of(progress, 0, preparing),
    )
    edges = np.linspace(preparing, preparing + training, run.folds + 1).tolist()
    for fold in range(run.folds):
        train_fold(folder, fold, part_of(progress, edges[fold], edges[fold + 1]))
    out_of_fold = finish_run(folder)
    progress(1.0)
    return out_of_fold


def _shared_out(run: Run, progress: Progress) -> tuple[Progress, Progress]:
    """A step's progress with the yes-no questions, and with those that have options."""
    middle = bool(run.types) / (bool(run.types) + bool(run.with_options))
    return part_of(progress, 0, middle), part_of(progress, middle, 1)


def _out_of_fold_logits(folder: Path, run: Run) -> dict[str, np.ndarray]:
    """In the order of the examples."""
    stored = [load_file(runs.fold_folder(folder, n) / OUT_OF_FOLD) for n in range(run.folds)]
    order = np.argsort(run.fold_of, kind="stable").argsort()
    return {
        name: np.concatenate([fold[name] for fold in stored], dtype=np.float32)[order]
        for name in stored[0]
    }


def _calibrate(
    folder: Path, target: Path, run: Run, examples: Sequence[Example], found: dict[str, np.ndarray]
) -> None:
    if run.types:
        are_few = run.started and len(examples) < PROBES / 4
        probes = probe_texts(read_examples() if are_few else examples, run.seed)
        raw = load_reader(folder, run).read([each.text for each in probes])
        labels, logits = label_matrix(examples, run.types), np.stack([it.logits for it in raw])
        asked = [each for each in run.questions if not each.options]
        labels[~np.column_stack([calibrating(each, examples) for each in asked])] = np.nan
        Calibration.fit(found["logits"], labels, logits, _priors(run)).save(target)
    if run.with_options:
        probes = probe_texts(examples, run.seed)
        options.calibrate(folder, target, run, examples, found["options"], probes)


def _priors(run: Run) -> list[Prior | None]:
    known = {
        key: Prior(np.array(each.line), STARTERS_SAY * np.array(each.information), each.odds)
        for key, each in shipped.read_references().items()
        if key in run.started
    }
    return [known.get(key) for key in run.types]


def _check(
    examples: Sequence[Example],
    questions: list[Question],
    started: list[str],
    folds: int,
    seed: int,
) -> None:
    if not questions:
        raise Refusal("There is no question to learn. Add one, and label some propositions.")
    if not 2 <= folds <= MIN_PER_CLASS * 2:
        raise Refusal(f"The number of folds must be from 2 to {MIN_PER_CLASS * 2}, not {folds}.")
    if seed < 0:
        raise Refusal(f"The seed must be 0 or more, not {seed}.")
    for question in questions:
        _check_labels(question, examples, question.key in started)


def _check_labels(question: Question, examples: Sequence[Example], is_started: bool) -> None:
    key, allowed = question.key, question.options or (True, False)
    for label in (question.default or None, *(example.labels.get(key) for example in examples)):
        if label is not None and label not in allowed:
            raise Refusal(f"{key} is answered {' or '.join(map(str, allowed))}, not {label!r}.")
    if is_started or can_learn(question, examples):
        return
    if question.options:
        usual = "the default" if question.default else "the commonest option"
        lack = f"it takes {MIN_PER_CLASS} distinct propositions with {usual}, and as many without"
    else:
        counts = distinct_counts(question, examples)
        answer = "yes" if counts["yes"] < MIN_PER_CLASS else "no"
        lack = f"{counts[answer]} distinct propositions are labelled {answer}"
        lack += f", and it takes {MIN_PER_CLASS}"
    raise Refusal(f"Too few labels to learn {key}: {lack}. Label more, then train again.")
