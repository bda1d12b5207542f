from dataclasses import dataclass

import polars as pl
import pytest

from ripplecast.importers import ReadOptions, Staged, find_sources, stage_source
from ripplecast.importers.staged import REJECTED
from ripplecast.store.rules import RULES
from ripplecast.tables.schema import PLAIN_TABLES


@dataclass
class Outcome:
    files: list[Staged]

    def table(self, name):
        parts = [pl.read_parquet(path) for file in self.files for path in file.parts.get(name, [])]
        if name == "rejected":
            return pl.concat([pl.DataFrame(schema=REJECTED), *parts])
        assert all(part.schema == PLAIN_TABLES[name] for part in parts)
        return RULES[name].combine(pl.concat([pl.DataFrame(schema=PLAIN_TABLES[name]), *parts]))

    @property
    def posts(self):
        return {row["post_id"]: row for row in self.table("posts").iter_rows(named=True)}

    @property
    def users(self):
        return {row["user_id"]: row for row in self.table("users").iter_rows(named=True)}

    @property
    def notes(self):
        return " | ".join(note for file in self.files for note in file.notes)

    @property
    def errors(self):
        return " | ".join(file.error for file in self.files if file.error)

    @property
    def formats(self):
        return [file.format for file in self.files if file.format]

    def check(self, post_id, /, **wanted):
        post = self.posts[post_id]
        assert {name: post[name] for name in wanted} == wanted


@pytest.fixture
def read(tmp_path_factory):
    """Write files, given as {name: text or bytes}, into a new folder and stage it."""

    def read(files, **options):
        root = tmp_path_factory.mktemp("import")
        for name, content in files.items():
            (path := root / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        sources = find_sources([root / "in"])
        return Outcome(
            [stage_source(s, root / "scratch", root / "pictures", ReadOptions.parse(options)) for s in sources]
        )

    return read
