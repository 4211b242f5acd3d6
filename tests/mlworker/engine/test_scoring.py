import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from mlworker import engine
from mlworker.engine import Example, Span, devices, frozen, pretrained, proposals, scoring
from mlworker.engine.calibration import Calibration
from mlworker.engine.devices import QuantisedLinear
from mlworker.engine.markings import Marking
from mlworker.engine.tokens import cut
from mlworker.engine.words import Words, find_words
from tests.mlworker.engine.corpus import TYPES, WORDS, corpus
from tests.tiny_model import build_tiny_model

METHODS = ["linear", "frozen", "fine-tuned"]
FILLER = "bob often sell farms " * 60


def part(text, span):
    return text[span.start : span.end]


@pytest.mark.parametrize("method", METHODS)
def test_evidence_is_the_cue_at_its_code_point_offsets(trained, method):
    text = "ann 😀 Should fix roads"
    (found,) = engine.Scorer(trained(method)).score([text])
    assert found.scores["duty"].evidence[0] == Span(6, 12)
    assert found.scores["duty"].max >= found.scores["duty"].mean > 0.5


def test_a_cue_far_past_the_window_is_read(trained):
    texts = [FILLER + "ann should fix roads", FILLER]
    with_cue, without = engine.Scorer(trained("frozen")).score(texts)
    assert with_cue.scores["duty"].mean > 0.5 > without.scores["duty"].mean
    assert part(texts[0], with_cue.scores["duty"].evidence[0]) == "should"


@pytest.mark.parametrize("prefix", ["", "fine-tune:"])
def test_a_cue_past_the_window_is_learnt(tmp_path, prefix):
    model = prefix + str(build_tiny_model(tmp_path / "model", WORDS, window=12))
    examples = [Example("bob often sell farms " * 3 + e.text, e.labels) for e in corpus(60)]
    scores = engine.train(tmp_path / "run", examples, ["duty"], model=model, folds=2)["duty"]
    assert roc_auc_score(scores.labels, scores.mean) > 0.9


def test_windows_hold_every_token_and_fit_the_model(tiny_model):
    tokenizer, _ = pretrained.load(pretrained.fetch(tiny_model)[0], "tiny")
    texts = ["ann " * count for count in range(1, 60)]
    cuts = cut(texts, tokenizer, 16)
    assert max(len(window.ids) for window in cuts.windows) == 16
    for text, offsets in zip(texts, np.split(cuts.offsets, cuts.edges[1:-1]), strict=True):
        assert np.unique(offsets, axis=0).tolist() == find_words(text).tolist()


@pytest.mark.parametrize("method", METHODS)
def test_a_score_does_not_depend_on_the_texts_around_it(trained, method):
    scorer = engine.Scorer(trained(method))
    texts = ["", "?!", "\u200b", "他说", FILLER, *(e.text for e in corpus(6, seed=1))]
    together = [p.scores["duty"].mean for p in scorer.score(texts)]
    alone = [next(scorer.score([text])).scores["duty"].mean for text in texts]
    assert together == pytest.approx(alone, abs=0.02)


def test_scoring_reads_only_one_chunk_ahead(trained):
    numbers = itertools.count()
    next(engine.Scorer(trained("linear")).score(f"text {n}" for n in numbers))
    assert next(numbers) == scoring.CHUNK_TEXTS


def test_spans_are_proposed_only_by_a_run_that_was_shown_some(trained, tmp_path, tiny_model):
    text = "local papers said ann often fix roads"
    (found,) = engine.Scorer(trained("frozen")).score([text])
    assert found.scores["report"].spans == (("who", 0, 12), ("what", 18, len(text)))
    bare = [Example(e.text, e.labels) for e in corpus(40)]
    engine.train(tmp_path, bare, TYPES[1:], model=tiny_model, folds=2)
    assert next(engine.Scorer(tmp_path).score([text])).scores["report"].spans == ()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(*[st.integers(-6, 5)] * 3), min_size=2, max_size=6))
def test_the_proposed_spans_are_the_best_pair_that_does_not_overlap(rows):
    text, logits = "w " * len(rows), np.array(rows, dtype=float)
    pair = Marking("report", ["who", "what"], [], False, True, True, [1.0, 0.0])
    who, what = proposals.propose(pair, Words(text, find_words(text)), logits[:, :2], logits[:, 2])
    links = proposals.LINK_WEIGHT * (logits[:, 2] - proposals.LINK_FLOOR)
    stretches = list(itertools.combinations(range(len(rows) + 1), 2))
    totals = {
        (a, b, c, d): (logits[a:b, 0] + 1).sum()
        + logits[c:d, 1].sum()
        + links[min(b, d) : max(a, c)].max(initial=0)
        for (a, b), (c, d) in itertools.product(stretches, repeat=2)
        if b <= c or d <= a
    }
    chosen = tuple((offset + 1) // 2 for offset in (*who[1:], *what[1:]))
    assert totals[chosen] == max(totals.values())


def test_words_keep_their_accents_and_unspaced_scripts_go_by_character():
    text = "Rene\u0301 can't, 他说"
    assert [text[a:b] for a, b in find_words(text)] == ["Rene\u0301", "can't", "他", "说"]


def test_out_of_fold_scores_are_moved_to_the_scale_of_the_max():
    rng = np.random.default_rng(0)

    def folds(count):
        truth = rng.normal(-3, 2, (count, 1, 1))
        return truth + rng.normal(0, 1, (count, 5, 1)), rng.random(count) < expit(truth.ravel())

    logits, labels = folds(4000)
    calibration = Calibration.fit(
        logits[:, 0], labels[:, None].astype(float), folds(2000)[0], [None]
    )
    k = np.quantile(calibration.as_ensemble(logits[:, 0])[1], 0.7)
    unseen = calibration.probabilities(folds(4000)[0])
    assert (unseen.max(axis=1) < k).mean() == pytest.approx(0.7, abs=0.03)
    assert (unseen[:, 0] < k).mean() > 0.8


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="This torch has no oneDNN.")
def test_integer_layers_stay_close_for_tokens_of_any_size():
    torch.manual_seed(0)
    linear = torch.nn.Linear(64, 32, bias=False)
    inputs = torch.randn(3, 5, 64) * torch.tensor([1e-3, 1, 1e3])[:, None, None]
    exact = linear(inputs).detach()
    error = (QuantisedLinear(linear)(inputs) - exact).norm(dim=-1) / exact.norm(dim=-1)
    assert 0 < error.max() < 0.03


@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_run_scores_alike_in_another_machines_precision(trained, monkeypatch, bfloat16):
    folder, texts = trained("frozen"), [e.text for e in corpus(12, seed=1)]
    here = [p.scores["duty"].mean for p in engine.Scorer(folder).score(texts)]
    monkeypatch.setattr(devices, "prefers_integers", lambda where: False)
    monkeypatch.setattr(devices, "has_bfloat16", lambda where: bfloat16)
    there = [p.scores["duty"].mean for p in engine.Scorer(folder).score(texts)]
    assert there == pytest.approx(here, abs=0.02)


def test_importing_the_engine_leaves_torch_alone():
    check = "import sys, mlworker.engine; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_second_encoder_reads_only_the_texts_in_doubt(tmp_path, tiny_model, monkeypatch):
    second = str(build_tiny_model(tmp_path / "second"))  # It spells most words out.
    recipe = replace(engine.PRESETS["default"], encoders={tiny_model: [1], second: [1, 2]})
    monkeypatch.setitem(engine.PRESETS, "default", recipe)
    engine.train(tmp_path / "run", corpus(60), ["duty"], folds=2)
    read, heard = frozen.EncoderWithHeads.read, []
    monkeypatch.setattr(
        frozen.EncoderWithHeads, "read", lambda m, texts: heard.append(texts) or read(m, texts)
    )
    scorer, texts = engine.Scorer(tmp_path / "run"), ["ann often fix roads", "ann should fix roads"]
    no, yes = (found.scores["duty"] for found in scorer.score(texts))
    assert heard == [texts, texts[1:]]
    assert no.mean < 0.5 < yes.mean
    assert yes.evidence[0] == Span(4, 10)
    assert next(scorer.score(texts[:1])).scores["duty"].mean == pytest.approx(no.mean, abs=1e-4)
