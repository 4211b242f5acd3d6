import errno
import json
import re
import shutil
from dataclasses import replace

import httpx2
import pytest
import torch
from huggingface_hub import errors
from safetensors.torch import load_file, save_file

from annotation.common.errors import Refusal
from mlworker import engine
from mlworker.engine import pretrained
from mlworker.engine.options.encoding import copy_encoders
from tests.mlworker.engine.corpus import TYPES, corpus


@pytest.fixture
def model(tmp_path, tiny_model):
    return shutil.copytree(tiny_model, tmp_path / "model")


@pytest.fixture
def refusal(tmp_path):
    def message_for(name):
        with pytest.raises(Refusal) as refused:
            engine.prepare_run(tmp_path / "run", corpus(), TYPES, model=str(name))
        assert not list((tmp_path / "run").iterdir())
        return str(refused.value)

    return message_for


def test_pickled_weights_are_refused(model, refusal):
    torch.save(load_file(model / "model.safetensors"), model / "pytorch_model.bin")
    (model / "model.safetensors").unlink()
    assert "pickles" in refusal(model)


def test_a_models_own_code_is_never_run(model, refusal, tmp_path):
    (model / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    auto_map = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    (model / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": auto_map}))
    assert "without custom code" in refusal(model)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_file_that_was_cut_short_is_refused(model, refusal, name):
    (model / name).write_bytes((model / name).read_bytes()[:50])
    assert "cannot be loaded" in refusal(model)


def test_weights_of_another_model_are_refused(model, refusal):
    save_file({"other": torch.zeros(1)}, model / "model.safetensors")
    assert "do not match" in refusal(model)


def test_a_folder_without_a_tokenizer_is_refused(model, refusal):
    for path in model.glob("token*"):
        path.unlink()
    assert "tokenizer.json" in refusal(model)


def test_a_missing_folder_is_not_taken_for_a_hub_name(tmp_path, refusal):
    assert "is not a preset, a folder" in refusal(tmp_path / "absent")


def from_the_hub(error, status):
    return error("No.", response=httpx2.Response(status, request=httpx2.Request("GET", "/")))


def downloads_raise(monkeypatch, error):
    def download(*args, **options):
        raise error

    monkeypatch.setattr(pretrained, "snapshot_download", download)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (ConnectionError(), "could not be downloaded.*connection.*folder.*linear"),
        (OSError(errno.ENOSPC, "No space"), "disk is full.*HF_HOME"),
        (RuntimeError("IO Error: No space left on device (os error 28)"), "disk is full"),
        (PermissionError(), "cannot be saved.*HF_HOME"),
        (from_the_hub(errors.GatedRepoError, 403), "is gated.*HF_TOKEN"),
        (from_the_hub(errors.RepositoryNotFoundError, 401), "has no model"),
        (from_the_hub(errors.RevisionNotFoundError, 404), "has no commit"),
    ],
)
def test_a_failed_download_names_its_cause(monkeypatch, refusal, error, said):
    downloads_raise(monkeypatch, error)
    assert re.search(said, refusal("default"))


def test_a_full_disk_is_no_reason_to_do_without_the_pair_encoder(monkeypatch, tiny_model, tmp_path):
    downloads_raise(monkeypatch, OSError(errno.ENOSPC, "No space"))
    recipe = replace(engine.PRESETS["default"], option_encoder={tiny_model: [1]})
    with pytest.raises(Refusal, match="disk is full"):
        copy_encoders(recipe, tmp_path / "alone", tmp_path / "paired", lambda done: None)


def test_the_named_commit_is_fetched_and_recorded(monkeypatch, model, tmp_path):
    snapshots = {("some/model", "a" * 40): model.rename(tmp_path / ("a" * 40))}
    monkeypatch.setattr(
        pretrained, "snapshot_download", lambda name, revision, **_: snapshots[name, revision]
    )
    run = engine.prepare_run(tmp_path / "run", corpus(), TYPES, model=f"some/model@{'a' * 40}")
    assert run.revision == "a" * 40


def test_every_preset_pins_its_encoders():
    for recipe in engine.PRESETS.values():
        for name in recipe.encoders | recipe.option_encoder | recipe.pair_encoder:
            assert re.search("@[0-9a-f]{40}$", name)
