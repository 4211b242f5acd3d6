"""A real transformer, small enough to build offline and to train in seconds."""

import string
from collections.abc import Iterable
from pathlib import Path

CUES = "should must need want wish hope will going soon said says told claims"
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def build_tiny_model(folder: Path, texts: Iterable[str] = (), window: int = 64) -> Path:
    """Write a randomly initialised BERT to `folder`, which can then be given as the model.

    It learns types that rest on a cue word. The usual English cues and the words of `texts` are
    tokens of their own, and any other word is spelt out.
    """
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    words = sorted({word for text in (CUES, *texts) for word in text.lower().split()})
    pieces = [*SPECIAL, *letters, *(f"##{x}" for x in letters), *string.punctuation, *words]
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}
    BertTokenizer(vocab=vocabulary, model_max_length=window).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=window,
    )
    torch.manual_seed(0)
    model = BertModel(config)
    # As in a pretrained model, a token's identity outweighs its position.
    torch.nn.init.normal_(model.embeddings.word_embeddings.weight, std=0.1)
    model.save_pretrained(folder)
    return folder
