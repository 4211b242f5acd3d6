"""A real llama.cpp server on loopback, with a small real model from the hub.

`python -m tests.llama_server PORT` runs one until Ctrl-C.
"""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.live_site import free_port, wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROGRAM = shutil.which("llama-server")


def convert(target):
    """The model's publisher has no GGUF of it, and llama.cpp's packages have no converter."""
    import gguf
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_text())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if it in special else kinds.NORMAL for it in tokens])
    writer.add_token_merges([it if isinstance(it, str) else " ".join(it) for it in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        array, kind = tensor.float().numpy(), None
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs rotary dimensions otherwise
            halves = array.reshape(count, 2, -1, array.shape[1])
            array = halves.swapaxes(1, 2).reshape(array.shape)
        if array.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            array = gguf.quants.quantize(array, kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), array, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(key, port=None):
    """Yields its address."""
    root = f"http://127.0.0.1:{(port := port or free_port())}"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "smollm2-135m.gguf")
        convert(model)
        options = {"model": model, "host": "127.0.0.1", "port": port, "api-key": key}
        options |= {"threads": 1, "parallel": 2, "ctx-size": 4096}
        words = [str(it) for name, value in options.items() for it in (f"--{name}", value)]
        process = subprocess.Popen([PROGRAM, *words])

        def is_ready():
            assert process.poll() is None, "llama-server ended"
            try:
                return requests.get(f"{root}/health", timeout=5).ok
            except requests.ConnectionError:
                return False

        try:
            wait_for(is_ready, "llama-server")
            yield f"{root}/v1"
        finally:
            process.kill()
            process.wait()


if __name__ == "__main__":
    with llama_server("local-test-key", int(sys.argv[1])) as address:
        print(f"Serving at {address}, with the key local-test-key.", flush=True)
        signal.pause()
