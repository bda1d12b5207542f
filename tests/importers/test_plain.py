import polars as pl
import pytest
from polars.testing import assert_frame_equal

import ripplecast
from ripplecast.errors import InputError
from ripplecast.importers import ReadOptions
from ripplecast.tables.schema import PLAIN_TABLES
from tests.importers import samples
from tests.importers.samples import PLAIN, lines, table, utc


def test_plain_tables_are_only_cast(read):
    found = read({"a.csv": PLAIN + "InnmIbNHK,c,, <b>转发微博</b>//@x:y ,gone,\r\n"})
    found.check("007", created_at=utc("2021-06-01T04:00"), hashtags=["Wind"], mentions=["b"], likes=3, counted_at=None)
    found.check("8", kind="repost", origin="crawled", likes=None)
    found.check("InnmIbNHK", text=" <b>转发微博</b>//@x:y ")
    assert len(found.posts) == 3


def test_a_given_list_is_not_filled_from_the_text(read):
    read({"a.jsonl": lines({"post_id": 1, "text": "#a", "hashtags": None})}).check("1", hashtags=None)


def test_bad_rows_are_rejected_with_reasons(read):
    found = read(
        {
            "a.csv": table(
                "post_id,text,likes,kind", "1,a,many,", ",b,1,", "3,c,2,poem", "4,d,e,f,g", "4.5E+15,,,", "6,ok,,"
            )
        }
    )
    assert list(found.posts) == ["6"]
    rejected = found.table("rejected")
    assert rejected["reason"].n_unique() == 5 and rejected["record"].str.contains("many").sum() == 1


def test_ambiguous_dates_are_refused(read):
    assert "01/02/2024" in read({"a.csv": table("post_id,created_at", "1,01/02/2024")}).errors


def test_unrelated_files_are_skipped(read):
    found = read(
        {
            "judgments.csv": table("id,post_id,grade", "q,1,2"),
            "queries.csv": table("id,text,at", "q,rain,2021-06-01"),
            "forecasts.csv": table("post_id,observed,forecast", "1,2,3"),
            "orders.csv": table("user_id,amount,currency,comment", "1,2,EUR,fine"),
            "README.md": 'He said, "never closed\nand went on',
            "tsconfig.json": '{"strict": true, // why not\n}',
            "empty.csv": "",
            "photo.jpg": b"\xff\xd8",
            "program": bytes(range(256)),
            "users.tsv": "User ID\tName\n1\t甲\n",
        }
    )
    assert (found.formats, found.errors, found.users["1"]["name"]) == (["plain users"], "", "甲")


def test_pictures_are_found_beside_the_table_or_in_its_zip(read):
    files = {"set/posts.csv": table("post_id,images", "1,p/a.png;p/b.png"), "set/p/a.png": b"picture"}
    for found in (read(files), read({"set.zip": samples.zipped(files)})):
        with open(found.posts["1"]["images"][0], "rb") as picture:  # noqa: PTH123
            assert picture.read() == b"picture"
        assert "picture files not found: 1" in found.notes


@pytest.mark.parametrize(
    "options", [{"timezone": "Mars"}, {"counted_at": "soon"}, {"encoding": "hex"}, {"map": {"正文": "text"}}]
)
def test_wrong_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReadOptions.parse(options)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name in ("search.csv", "spider.jsonl", "v2.jsonl", "cascades.txt", "plain.csv"):
        (folder / name).write_text(samples.ALL[name], encoding="utf-8", newline="")
    store = ripplecast.open(tmp_path_factory.mktemp("store"))
    store.import_(folder, pl.DataFrame({"post_id": ["x"], "text": ['=HYPERLINK("a")\n-1']}))
    return store


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_export_then_import_gives_the_same_tables(mixed, suffix, tmp_path):
    for name in PLAIN_TABLES:
        mixed.export(name, tmp_path / "out" / f"{name}.{suffix}")
    copy = ripplecast.open(tmp_path / "copy")
    copy.import_(tmp_path / "out")
    for name in PLAIN_TABLES:
        ours, theirs = (store.storage.table(name).scan().collect() for store in (mixed, copy))
        assert_frame_equal(ours.sort(ours.columns[:2]), theirs.sort(ours.columns[:2]))
