"""Fetches a pretrained encoder, from the hub or a folder. Never runs its code or its pickles."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
import transformers
from huggingface_hub import constants, snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel
from transformers import PreTrainedTokenizerBase as Tokenizer

from annotation.common.errors import Refusal, first_line, is_disk_full
from mlworker.engine.tokens import Window, padded

# Top-level files only: repositories often hold the same weights again in other formats.
NEEDED = ["config.json", "model*.safetensors*", "token*", "special_tokens_map.json", "*vocab*"]
NEEDED += ["added_tokens.json", "merges.txt", "*.model"]
A_MODEL_FOLDER = "config.json, the tokenizer's files and model.safetensors"

SAFELY = {"trust_remote_code": False, "local_files_only": True}

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class NotDownloaded(Refusal):
    """The hub did not give the model."""


def fetch(name: str) -> tuple[Path, str]:
    """The folder that holds the model, and its revision. A hub name may end in @commit."""
    folder = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if name and folder.is_dir():
        return folder, _digest(_weights(name, folder))
    repository, _, revision = name.partition("@")
    files = {"allow_patterns": NEEDED, "ignore_patterns": ["*/*"]}
    try:
        folder = Path(snapshot_download(repository, revision=revision or None, **files))
    except HFValidationError as error:
        raise NotDownloaded(
            f"“{name}” is not a preset, a folder on the server or a name on the Hugging Face hub. "
            f"A model's folder holds {A_MODEL_FOLDER}."
        ) from error
    except Exception as error:  # The hub's client passes on its HTTP library's errors as they are.
        if is_disk_full(error):
            raise Refusal(
                f"The disk is full, so “{repository}” could not be downloaded into "
                f"{constants.HF_HUB_CACHE}. Free some space, or set HF_HOME to another disk."
            ) from error
        raise NotDownloaded(_why_not(repository, revision, error)) from error
    _weights(name, folder)
    return folder, folder.name


def _why_not(repository: str, revision: str, error: Exception) -> str:
    if isinstance(error, GatedRepoError):
        return (
            f"The model “{repository}” is gated. Accept its terms on huggingface.co, and start "
            "Argumark with that account's token in HF_TOKEN."
        )
    if isinstance(error, RevisionNotFoundError):
        return f"The model “{repository}” has no commit, tag or branch “{revision}”."
    if isinstance(error, RepositoryNotFoundError):
        return f"The hub has no model “{repository}”. If it is private, set HF_TOKEN."
    if isinstance(error, PermissionError):
        return f"Models cannot be saved in {constants.HF_HUB_CACHE}. Set HF_HOME to another folder."
    cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else type(error).__name__
    return (
        f"The model “{repository}” could not be downloaded ({cause}). Check the name "
        "and the connection to huggingface.co. With no connection, copy the model to this "
        "machine and give its folder as the model, or choose linear, which needs no download."
    )


def depth(folder: Path, name: str) -> int:
    with _refused_if_broken(name):
        return AutoConfig.from_pretrained(folder, **SAFELY).num_hidden_layers


def load(folder: Path, name: str, depth: int | None = None) -> tuple[Tokenizer, PreTrainedModel]:
    """With a `depth`, only that many layers."""
    with _refused_if_broken(name):
        config = AutoConfig.from_pretrained(folder, **SAFELY)
        if depth:
            config.num_hidden_layers = depth
            for per_layer in ("layer_types", "attention_window"):
                if isinstance(values := getattr(config, per_layer, None), list):
                    setattr(config, per_layer, values[:depth])
        tokenizer = AutoTokenizer.from_pretrained(folder, **SAFELY)
        model, report = AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
            **SAFELY,
        )
    if config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise Refusal(f"“{name}” is not a text encoder. Choose one like BERT or XLM-RoBERTa.")
    if any("pooler" not in key for key in report["missing_keys"]):
        raise Refusal(f"The weights of “{name}” do not match its config.json. Copy it again.")
    # Without its files, a tokenizer loads all the same, with no words in it.
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise Refusal(f"“{name}” has no usable tokenizer. Add its tokenizer.json to the folder.")
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return tokenizer, model.eval()


def load_encoder(
    folder: Path, name: str, depth: int | None = None
) -> tuple[Tokenizer, PreTrainedModel]:
    """For a new run: as `load`, if the model runs and reads in both directions."""
    tokenizer, model = load(folder, name, depth)
    if model.config.model_type == "xmod" and not model.config.default_language:
        raise Refusal(
            f"“{name}” must be told its language. Copy it to a folder, and set default_language "
            "in its config.json to one of its languages, such as en_XX."
        )
    # No setting marks every decoder, but in each the first token is blind to the next.
    first, second = sorted(set(range(len(tokenizer))) - set(tokenizer.all_special_ids))[:2]
    ids = torch.tensor([[first, first], [first, second]])
    with _refused_if_broken(name), torch.no_grad():
        states = model(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
    if torch.allclose(states[0, 0], states[1, 0], atol=1e-5):
        raise Refusal(
            f"“{name}” is a decoder, which reads a word without those that follow it. "
            "Choose an encoder like BERT or XLM-RoBERTa."
        )
    return tokenizer, model


def inputs(model: PreTrainedModel, windows: Sequence[Window]) -> dict[str, torch.Tensor]:
    ids = padded((window.ids for window in windows), -1).to(model.device)
    padding = getattr(model.config, "pad_token_id", None) or 0
    return {"input_ids": ids.where(ids >= 0, padding), "attention_mask": (ids >= 0).long()}


@contextmanager
def _refused_if_broken(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each broken file raises its own parser's error.
        raise Refusal(
            f"“{name}” cannot be loaded as a model ({first_line(error)}). Choose an encoder that "
            f"transformers supports without custom code, with {A_MODEL_FOLDER}."
        ) from error


def _weights(name: str, folder: Path) -> list[Path]:
    if not (folder / "config.json").is_file():
        raise Refusal(f"“{name}” is not a model: a model's folder holds {A_MODEL_FOLDER}.")
    if files := sorted(folder.glob("model*.safetensors")):
        return files
    raise Refusal(
        f"“{name}” has no model.safetensors. Weights in .bin files are pickles, which can run "
        "code, so they are never opened. Convert them to safetensors, or choose another model."
    )


def _digest(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return f"sha256:{digest.hexdigest()}"
