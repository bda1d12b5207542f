import gzip
import io
import json
import os
import random

import polars as pl
import pytest

from ripplecast.importers import entries
from ripplecast.tables import cells, streams
from tests.importers import samples
from tests.importers.samples import PLAIN, SEARCH, V1, zipped

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "8"))  # for each format; raise it for a long run
DEEP = '{"id_str": "1", "user": {}, "created_at": "", "x": ' + "[" * 5_000 + "]" * 5_000 + "}\n"
BROKEN = {
    "cut.jsonl": (V1[:-30], "cut off"),
    "cut.json": (samples.MASTODON[:-1], "cut off"),
    "outbox.json": (samples.OUTBOX[:-40], "cut off"),
    "quote.csv": (SEARCH + '1,2,3,4,"never closed\r\n', "cut off"),
    "row.csv": (SEARCH[:-30], "cut off"),
    "character.csv": (SEARCH.encode()[: SEARCH.encode().index("快看".encode()) + 1], "cut off"),
    "cut.csv.gz": (gzip.compress(SEARCH.encode())[:-20], "cut off"),
    "cut.zip": (zipped({"a.csv": SEARCH})[:-30], "cut off"),
    "cut.xlsx": (samples.workbook(post_id=["1"])[:-200], "cut off"),
    "cut.parquet": (b"PAR1" + bytes(50), "cut off"),
    "up.zip": (zipped({"a.csv": SEARCH, "../b.csv": SEARCH}), "outside"),
    "drive.zip": (zipped({"C:\\b.csv": SEARCH}), "outside"),
    "large.zip": (zipped({"a.csv": PLAIN + "1,2\n" * 2_000_000}), "expands"),
    "large.gz": (gzip.compress(bytes(8_000_000)), "expands"),
    "deep.jsonl": (V1 + DEEP, "nested"),
    "deep.json": ("[" * 100_000, "nested"),
    "long.jsonl": (V1 + json.dumps({"text": "a" * 3_000_000}), "longer"),
    "long.csv": (PLAIN + "9,a,," + "a" * 17_000_000 + ",,\n", "longer"),
    "curly.csv": (samples.SNSCRAPE.replace("'", "‘"), "quotes were changed"),
    "wide.csv": ("post_id" + ",a" * 2_000 + "\n", "columns"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_refused_and_its_neighbour_is_read(read, monkeypatch, name):
    monkeypatch.setattr(entries, "FREE_EXPANSION_BYTES", 1 << 20)
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 2 << 20)
    content, cause = BROKEN[name]
    found = read({name: content, "good.csv": PLAIN})
    assert cause in found.errors
    assert sorted(found.posts) == ["007", "8"]


def test_what_python_and_javascript_write_into_json_is_tolerated(read):
    read({"a.jsonl": '{"post_id": "1", "text": "NaN \\ud83d", "likes": NaN}\n'}).check("1", text="NaN ", likes=None)


def test_what_python_prints_into_a_cell_keeps_its_author(read):
    created = "datetime.datetime(2009, 6, 2, 20, 12, tzinfo=datetime.timezone.utc)"
    printed = f"'created': {created}, 'shape': <Shape.CIRCLE: 1>, 'listedCount': nan, 'location': 'nan', 'verified'"
    found = read({"sns.csv": samples.SNSCRAPE.replace("'verified'", printed)})
    found.check(str(samples.REPLY), author_id="3")
    assert cells.literal(f"[{created}, 'a nan', nan]") == ["2009-06-02T20:12:00+00:00", "a nan", None]


def test_an_encoding_can_be_named(read):
    read({"a.csv": "post_id,text\n1,颱風來了\n".encode("big5")}, encoding="big5").check("1", text="颱風來了")


def damaged_bytes(content, rng):
    data = bytearray(content.encode())
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 9])] = rng.choice(
            [b"", b'"', b",", b"\n", b"\r", b"{", b"]", b"\xff", b"\0", b"9" * 25]
        )
    return bytes(data)


ODD = [
    None,
    True,
    -1,
    1.5,
    1e300,
    10**25,
    "",
    "x",
    "9" * 30,
    "9E+999",
    "0001-01-01",
    "13/13/13",
    [],
    [1, {}],
    [[]],
    {},
    {"id": []},
]


def odd_values(value, rng):
    if rng.random() < 0.08:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: odd_values(item, rng) for key, item in value.items()}
    return [odd_values(item, rng) for item in value] if isinstance(value, list) else value


def damaged_values(name, rng):
    content = samples.ALL[name]
    if name.endswith(".csv"):
        header, *rows = (line.split(",") for line in content.splitlines())
        return samples.table(header, *([odd_values(cell, rng) for cell in row] for row in rows))
    if name.endswith((".txt", ".js")):
        return damaged_bytes(content, rng)
    records = [content] if name.endswith(".json") else content.splitlines()
    return samples.lines(*(odd_values(json.loads(record), rng) for record in records))


@pytest.mark.parametrize("name", samples.ALL)
def test_damaged_files_are_read_skipped_or_refused(read, name):
    assert read({name: samples.ALL[name]}).posts
    for seed in range(ROUNDS):
        rng = random.Random(f"{name} {seed}")
        found = read({name: damaged_values(name, rng) if seed % 2 else damaged_bytes(samples.ALL[name], rng)})
        posts = found.table("posts")
        assert not posts["post_id"].has_nulls() and not posts["kind"].has_nulls()
        assert not (found.errors and posts.height)


def packed_samples():
    pl.DataFrame({"post_id": ["1", "2"], "text": ["a", "b"]}).write_parquet(parquet := io.BytesIO())
    return {
        "a.parquet": parquet.getvalue(),
        "a.xlsx": samples.workbook(post_id=["1", "2"]),
        "a.zip": zipped(samples.X_ARCHIVE),
        "a.csv.gz": gzip.compress(SEARCH.encode(), mtime=0),
    }


@pytest.mark.parametrize(("name", "content"), packed_samples().items(), ids=packed_samples())
def test_damaged_binary_files_never_crash(read, name, content):
    refusals = 0
    for seed in range(ROUNDS):
        rng, data = random.Random(seed), bytearray(content)
        for _ in range(rng.randint(1, 6)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        refusals += bool(read({name: bytes(data)}).errors)
    assert refusals
