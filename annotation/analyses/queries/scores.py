"""The machine's scores of the whole corpus, and how arrays are kept in a row."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.analyses.models import ScoreChunk
from annotation.analyses.stats.waves import Floats, Ints, Mask
from annotation.labelling.scores.models import ModelRun
from annotation.questions.models import PropositionType
from annotation.questions.spec import Spec

# Any scores give an unbiased estimate, so three digits are plenty.
STORED_SCORE = np.float16


def packed(**arrays: NDArray[Any]) -> bytes:
    np.savez(buffer := BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpacked(stored: bytes | memoryview) -> dict[str, NDArray[Any]]:
    with np.load(BytesIO(stored)) as arrays:
        return dict(arrays)


def score_columns(spec: Spec) -> list[str]:
    """Empty where the one score is the chance of a yes."""
    return [] if spec.is_binary else list(spec.ranks)


def as_asked(scores: Floats, columns: Sequence[str], spec: Spec) -> Floats:
    """With a column for each option that the question has now. One added since scores 0."""
    if not columns:
        return scores.astype(np.float32)
    table = np.zeros((len(scores), len(spec.options)), dtype=np.float32)
    for column, key in enumerate(columns):
        if key in spec.ranks:
            table[:, spec.ranks[key]] = scores[:, column]
    sums = table.sum(axis=1, keepdims=True)
    return np.divide(table, sums, out=np.full_like(table, 1 / table.shape[1]), where=sums > 0)


def positions_in(corpus: Ints, ids: Ints) -> tuple[Ints, Mask]:
    """The places of those ids that the sorted corpus still has, and which those are."""
    places = np.searchsorted(corpus, ids)
    is_there = np.append(corpus, -1)[places] == ids
    return places[is_there], is_there


def stored_scores(run: ModelRun | None, question: PropositionType, corpus: Ints) -> Floats:
    """Along the corpus, and NaN for what the run has not scored."""
    spec = question.spec
    shape = (len(corpus),) if spec.is_binary else (len(corpus), len(spec.options))
    scores = np.full(shape, np.nan, dtype=np.float32)
    for chunk in ScoreChunk.objects.filter(run=run, type=question) if run else ():
        arrays = unpacked(chunk.arrays)
        places, is_there = positions_in(corpus, arrays["ids"])
        scores[places] = as_asked(arrays["scores"][is_there], chunk.options, spec)
    return scores


def is_unscored(scores: Floats) -> Mask:
    return np.isnan(scores if scores.ndim == 1 else scores[:, 0])
