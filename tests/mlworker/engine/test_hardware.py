"""The choice of device and precision. On a machine with a GPU, these tests use it."""

import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel

from annotation.common.errors import Refusal
from mlworker import engine
from mlworker.engine import devices, pretrained
from tests.mlworker.engine.corpus import TYPES, corpus


@pytest.fixture
def model_like(tmp_path, tiny_model):
    def build(architecture, **changes):
        folder = shutil.copytree(tiny_model, tmp_path / architecture)
        sizes = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
        sizes |= {"vocab_size": AutoConfig.from_pretrained(folder).vocab_size, "pad_token_id": 0}
        config = AutoConfig.for_model(architecture, num_hidden_layers=3, **sizes, **changes)
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
        return str(folder)

    return build


@pytest.fixture
def prepare(tmp_path, tiny_model):
    return lambda model=tiny_model: engine.prepare_run(
        tmp_path / "run", corpus(), TYPES, model=model, folds=2
    )


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_chosen_device_and_precision_are_recorded(prepare, monkeypatch, precision):
    monkeypatch.setenv("ARGUMARK_DEVICE", "CPU")
    monkeypatch.setenv("ARGUMARK_PRECISION", precision)
    assert prepare().versions.items() >= {("device", "cpu"), ("precision", precision)}


@pytest.mark.parametrize(
    ("name", "value"), [("DEVICE", "gpu"), ("DEVICE", "cuda:99"), ("PRECISION", "fp16")]
)
def test_a_setting_that_cannot_be_met_is_refused(prepare, monkeypatch, name, value):
    monkeypatch.setenv(f"ARGUMARK_{name}", value)
    with pytest.raises(Refusal, match=f"ARGUMARK_{name}.*auto"):
        prepare()


def test_only_frozen_encoders_run_in_integers(monkeypatch):
    monkeypatch.setenv("ARGUMARK_DEVICE", "cpu")
    monkeypatch.setenv("ARGUMARK_PRECISION", "int8")
    monkeypatch.setattr(devices, "has_bfloat16", lambda where: True)
    methods = ("frozen", "fine-tuned", "per-type")
    chosen = [devices.hardware_for("bert", method).precision for method in methods]
    assert chosen == ["int8", "bfloat16", "float32"]


def test_a_gpu_that_cannot_compute_is_passed_over(monkeypatch, caplog):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("meta"))
    assert devices.device().type == "cpu"
    assert "GPU cannot be used" in caplog.text


@pytest.mark.parametrize("way", ["", "fine-tune:"])
def test_a_failure_in_bfloat16_says_how_to_choose_another(tmp_path, model_like, monkeypatch, way):
    monkeypatch.setenv("ARGUMARK_DEVICE", "cpu")
    monkeypatch.setenv("ARGUMARK_PRECISION", "bfloat16")
    monkeypatch.setattr(devices, "WITHOUT_BFLOAT16", ())
    with pytest.raises(Refusal, match=r"in bfloat16 .* with ARGUMARK_PRECISION=float32, and"):
        engine.train(tmp_path / "run", corpus(), TYPES, model=way + model_like("deberta"))


def test_a_gpu_without_memory_points_to_the_processor():
    gpu = devices.Hardware(torch.device("cuda"), "bfloat16")
    with pytest.raises(Refusal, match=r"of memory\).* with ARGUMARK_DEVICE=cpu"), gpu.explained():
        raise torch.OutOfMemoryError("CUDA out of memory.")


@pytest.mark.parametrize(
    ("architecture", "changes", "precision"),
    [
        ("deberta", {"relative_attention": True}, "float32"),
        ("deberta-v2", {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}, "bfloat16"),
        ("xmod", {"default_language": "en_XX"}, "float32"),
        ("longformer", {"attention_window": [8, 8, 8]}, "bfloat16"),
    ],
)
def test_other_encoders_train_where_there_is_bfloat16(
    tmp_path, model_like, monkeypatch, architecture, changes, precision
):
    monkeypatch.setenv("ARGUMARK_PRECISION", "bfloat16")
    engine.train(
        tmp_path / "run", corpus(), TYPES, model=model_like(architecture, **changes), folds=2
    )
    scorer = engine.Scorer(tmp_path / "run")
    assert scorer.run.versions["precision"] == precision
    yes, no = (each.scores["duty"].mean for each in scorer.score(["we must go", "we go"]))
    assert yes > no


def test_xmod_is_asked_for_its_language(prepare, model_like):
    with pytest.raises(Refusal, match="set default_language"):
        prepare(model_like("xmod"))


@pytest.mark.parametrize(("architecture", "way"), [("gpt2", ""), ("llama", "fine-tune:")])
def test_a_decoder_is_refused(prepare, model_like, architecture, way):
    with pytest.raises(Refusal, match="is a decoder"):
        prepare(way + model_like(architecture))


def test_a_stored_run_of_a_decoder_still_scores(tmp_path, model_like, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(pretrained, "load_encoder", pretrained.load)
        engine.train(tmp_path / "run", corpus(), TYPES, model=model_like("gpt2"), folds=2)
    (found,) = engine.Scorer(tmp_path / "run").score(["we must go"])
    assert 0 < found.scores["duty"].mean < 1
