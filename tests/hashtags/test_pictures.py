import shutil

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageFilter
from safetensors.numpy import load_file

from ripplecast.errors import InputError
from ripplecast.images import files
from ripplecast.images.cache import Describer, described
from ripplecast.images.looks import MEASURES, looks
from ripplecast.images.sift import Codebook


def speckled(seed, side=96):
    cells = np.random.default_rng(seed).integers(256, size=(12, 12, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize((side, side), Image.Resampling.BICUBIC)


def column(folder, **pictures):
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.png")
    return pl.Series([[str(folder / f"{name}.png")] for name in pictures])


@pytest.fixture
def bad(tmp_path, monkeypatch):
    """Paths by their fault."""
    monkeypatch.setattr(files, "MOST_PIXELS", 10_000)
    Image.new("RGB", (200, 200)).save(tmp_path / "huge.png")
    (tmp_path / "words.jpg").write_text("no picture")
    speckled(0).save(whole := tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes(whole.read_bytes()[:500])
    faults = {
        "huge.png": "oversized",
        "words.jpg": "corrupt",
        "cut.png": "corrupt",
        "gone.png": "missing",
        "": "missing",
    }
    return {str(tmp_path / name): fault for name, fault in faults.items()}


def test_measures_follow_what_they_name(tmp_path):
    crisp = speckled(0, 12).resize((96, 96), Image.Resampling.NEAREST)
    plain = {name: Image.new("RGB", (60, 30), name) for name in ("white", "black", "red")}
    seen = looks(column(tmp_path, **plain, sharp=crisp, soft=crisp.filter(ImageFilter.BoxBlur(4))), tmp_path)
    white, black, red, sharp, soft = (dict(zip(MEASURES, row, strict=True)) for row in seen.measures)
    assert (white["brightness"], black["brightness"], red["saturation"]) == pytest.approx((1, 0, 1), abs=0.01)
    assert red["colourfulness"] > white["colourfulness"] == 0
    assert sharp["sharpness"] > 2 * soft["sharpness"] > 0
    assert white["log_aspect"] == pytest.approx(np.log(2), abs=0.01)
    assert seen.colours[2, 48] == 1
    assert seen.thumbnail[2].reshape(-1, 3).tolist() == [[1, 0, 0]] * 64


def test_a_post_gets_the_mean_of_its_usable_pictures(tmp_path, bad, caplog):
    (white,), (black,) = column(tmp_path, white=Image.new("L", (9, 9), 255), black=Image.new("L", (9, 9))).to_list()
    seen = looks(pl.Series([[white, black, *bad], None, [], [*bad, None]]), tmp_path)
    assert seen.present.tolist() == [True, False, False, False]
    assert seen.measures[0, 0] == pytest.approx(0.5, abs=0.01)
    assert "2 corrupt, 2 missing, 1 oversized" in caplog.text


def test_in_a_question_each_fault_is_named(tmp_path, bad):
    for path, fault in bad.items():
        with pytest.raises(InputError, match=f"is {fault}"):
            looks(pl.Series([[path]]), tmp_path, strict=True)


def test_headers_show_most_faults_without_decoding(bad):
    assert (
        files.tally(filter(None, map(files.header_fault, bad))) == "pictures skipped: 1 corrupt, 2 missing, 1 oversized"
    )


def test_a_turned_or_transparent_picture_is_seen_as_viewers_see_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    speckled(1).rotate(90).save(tmp_path / "turned.png", exif=exif)
    turned = pl.Series([[str(tmp_path / "turned.png")]])
    seen = looks(column(tmp_path, upright=speckled(1), clear=Image.new("RGBA", (9, 9))).extend(turned), tmp_path)
    assert (seen.thumbnail[0] == seen.thumbnail[2]).all()
    assert seen.thumbnail[1].min() == 1


def test_each_content_is_described_once_whatever_its_name(tmp_path):
    calls = []
    describer = Describer("corner", 8, np.uint8, lambda picture: calls.append(1) or np.asarray(picture)[0, 0])
    first = column(tmp_path, first=Image.new("RGB", (8, 8), "red"))[0][0]

    def corners(*paths):
        return [found.tolist() for found in described(paths, describer, tmp_path / "cache", strict=True)]

    assert corners(first, shutil.copy(first, str(tmp_path / "copy.png"))) == [[255, 0, 0]] * 2
    assert corners(first) == [[255, 0, 0]]
    assert len(calls) == 1
    Image.new("RGB", (8, 8), "blue").save(first)
    assert corners(first) == [[0, 0, 255]]


def test_a_damaged_cache_costs_only_time(tmp_path):
    (tmp_path / "pictures.sqlite").write_bytes(b"not a database" * 100)
    assert looks(column(tmp_path, one=speckled(0)), tmp_path).present.all()


def test_visual_words_survive_turning_and_scaling(tmp_path):
    pytest.importorskip("cv2")
    stored = column(tmp_path, **{f"p{seed}": speckled(seed, 200) for seed in range(4)})
    codebook = Codebook.fit(stored, tmp_path, np.random.default_rng(0), 300)
    asked = column(tmp_path, again=speckled(2, 260).rotate(90), blank=Image.new("RGB", (50, 50)))
    words, starts = codebook.words(pl.concat([stored, asked]), tmp_path)
    *known, again, blank = (set(words.tolist()) for words in np.split(words, starts[1:-1]))
    assert np.argmax([len(each & again) / len(each | again) for each in known]) == 2
    assert not blank


def test_the_resnet_agrees_with_torch(tmp_path, tiny_resnet):
    pytest.importorskip("onnx")
    torch = pytest.importorskip("torch")
    from ripplecast.images.encoder import picture_vectors

    f, w = torch.nn.functional, {k: torch.tensor(v) for k, v in load_file(tiny_resnet / "model.safetensors").items()}

    def layer(x, convolution, norm, stride=1):
        x = f.conv2d(x, w[f"{convolution}.weight"], stride=stride, padding=w[f"{convolution}.weight"].shape[-1] // 2)
        return f.batch_norm(x, *(w[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")))

    pixels = (np.asarray(picture := speckled(0, 224)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    x = f.max_pool2d(layer(torch.tensor(pixels).permute(2, 0, 1)[None].float(), "conv1", "bn1", 2).relu(), 3, 2, 1)
    for name, stride in (("layer1.0", 1), ("layer2.0", 2)):
        inner = layer(layer(x, f"{name}.conv1", f"{name}.bn1", stride).relu(), f"{name}.conv2", f"{name}.bn2")
        x = (inner + (x if stride == 1 else layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 2))).relu()
    found = picture_vectors(column(tmp_path, one=picture), tmp_path, str(tiny_resnet))
    assert found == pytest.approx(f.normalize(x.mean((2, 3))).numpy(), abs=1e-3)
