import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from ripplecast.errors import InputError
from ripplecast.text.encoders import SentenceEncoder, cross_encoder, sentence_encoder
from tests.tiny_bert import HEADS, LAYERS

TEXTS = pl.Series(["the bus and the bridge", "熊猫又有新消息", None, "the bus and the bridge", "news " * 500])


def plain_bert(folder, *texts):
    """The paper's formulas in full precision. Returns the tokens' states and the classifier's score."""
    weights = load_file(Path(folder, "model.safetensors"))
    vocabulary = json.loads(Path(folder, "tokenizer.json").read_bytes())["model"]["vocab"]
    tokens = [("[CLS]", 0), *((word, kind) for kind, text in enumerate(texts) for word in [*text.split(), "[SEP]"])]

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, kind, place = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "token_type", "position"))
    x = norm(np.array([word[vocabulary[w]] + kind[k] + place[i] for i, (w, k) in enumerate(tokens)]), "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        parts = (np.hsplit(dense(x, f"{layer}.attention.self.{part}"), HEADS) for part in ("query", "key", "value"))
        heads = [softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        x = norm(x + dense(np.hstack(heads), f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(wide * (1 + erf(wide / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output")
    return x, dense(np.tanh(dense(x[0], "pooler.dense")), "classifier")[0]


def test_vectors_and_scores_equal_a_plain_bert(tiny_bert):
    mean = plain_bert(tiny_bert, TEXTS[0])[0].mean(0)
    assert sentence_encoder(tiny_bert).encode(TEXTS)[0] == pytest.approx(mean / np.linalg.norm(mean), abs=0.01)
    score = cross_encoder(tiny_bert).score("bus news", TEXTS)[0]
    assert score == pytest.approx(plain_bert(tiny_bert, "bus news", TEXTS[0])[1], abs=0.02)


def test_a_model_that_pools_its_first_token_is_heeded(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "first")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    first = plain_bert(folder, TEXTS[0])[0][0]
    assert sentence_encoder(str(folder)).encode(TEXTS)[0] == pytest.approx(first / np.linalg.norm(first), abs=0.01)


def test_a_text_ignores_its_batch(tiny_bert):
    encoder = sentence_encoder(tiny_bert)
    alone = np.vstack([encoder.encode(TEXTS[row : row + 1]) for row in range(len(TEXTS))])
    assert np.array_equal(encoder.encode(TEXTS), alone)
    assert encoder.encode(TEXTS.clear()).shape == (0, encoder.width)


def test_cached_texts_are_not_encoded_again(tiny_bert, tmp_path):
    vectors = sentence_encoder(tiny_bert).encode(TEXTS, tmp_path)
    later = SentenceEncoder(Path(tiny_bert))
    later._bert = None
    assert np.array_equal(later.encode(TEXTS.reverse(), tmp_path), vectors[::-1])


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", "cut", "cannot be read"),
        ("config.json", '{"model_type": "gpt2"}', "not a BERT"),
    ],
)
def test_a_bad_folder_gets_a_clear_message(tiny_bert, tmp_path, file, content, message):
    folder = shutil.copytree(tiny_bert, tmp_path / "bad")
    (folder / file).write_text(content) if content else (folder / file).unlink()
    with pytest.raises(InputError, match=message):
        sentence_encoder(str(folder))
