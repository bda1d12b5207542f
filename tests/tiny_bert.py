"""A tiny BERT with random weights, in the layout of the model hub, so that no test downloads a model."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

from ripplecast.simulate import simulate

WIDTH, HEADS, LAYERS, LONGEST = 32, 4, 2, 64


def write_tiny_bert(folder):
    """It serves as a sentence encoder and as a cross-encoder. Texts that share words get like vectors."""
    tokenizer = _tokenizer()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": LONGEST,
        "layer_norm_eps": 1e-12,
    }
    (folder / "config.json").write_text(json.dumps(config), encoding="utf-8")
    save_file(_weights(len(tokenizer["model"]["vocab"])), folder / "model.safetensors")
    return folder


def _tokenizer():
    seen = simulate(2_000, seed=0).posts["text"].str.to_lowercase().str.extract_all(r"\p{Han}|[a-z]+")
    signs = string.ascii_lowercase + string.digits
    pieces = sorted({*seen.explode().drop_nulls(), *signs, *(f"##{sign}" for sign in signs)})
    vocabulary = {piece: number for number, piece in enumerate(["[UNK]", "[CLS]", "[SEP]", *pieces])}
    flags = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    word_piece = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", **flags},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordPiece", "vocab": vocabulary, **word_piece},
    }


def _weights(words):
    rng = np.random.default_rng(0)
    dense = {"pooler.dense": (WIDTH, WIDTH), "classifier": (1, WIDTH)}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            dense[f"{layer}.attention.{part}"] = WIDTH, WIDTH
        dense |= {f"{layer}.intermediate.dense": (2 * WIDTH, WIDTH), f"{layer}.output.dense": (WIDTH, 2 * WIDTH)}
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    weights = {
        "embeddings.word_embeddings.weight": rng.normal(size=(words, WIDTH)),
        "embeddings.position_embeddings.weight": rng.normal(0, 0.1, (LONGEST, WIDTH)),
        "embeddings.token_type_embeddings.weight": rng.normal(0, 0.1, (2, WIDTH)),
    }
    for name, shape in dense.items():
        weights |= {f"{name}.weight": rng.normal(0, 0.1, shape), f"{name}.bias": rng.normal(0, 0.03, shape[0])}
    for name in norms:
        weights |= {f"{name}.weight": rng.normal(1, 0.1, WIDTH), f"{name}.bias": rng.normal(0, 0.03, WIDTH)}
    return {name: values.astype(np.float32) for name, values in weights.items()}
