"""A repost tree as a file: GEXF 1.2 and GraphML for Gephi, or a table of edges."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ripplecast.errors import InputError
from ripplecast.tables.files import check_suffix, replacing, write_table

_ATTRIBUTES = {
    **dict.fromkeys(("post_id", "author_id", "name", "role", "created_at", "text"), "string"),
    **dict.fromkeys(("depth", "children", "descendants"), "long"),
    "seconds": "double",
    "key": "boolean",
}
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"


def write_tree(nodes: pl.DataFrame, edges: pl.DataFrame, path: Path) -> None:
    lines = {".gexf": _gexf, ".graphml": _graphml}.get(path.suffix.lower())
    if lines is None:
        try:
            check_suffix(path)
        except InputError as error:
            raise InputError(f"{error} For Gephi, end it in .gexf or .graphml.") from None
        write_table(edges, path)
        return
    nodes = nodes.with_columns(
        pl.col("created_at").dt.to_string("%Y-%m-%dT%H:%M:%SZ"), label=pl.coalesce("name", "author_id", "id")
    )
    markup = lines(_escaped(nodes.select("id", "label", *_ATTRIBUTES)), _escaped(edges.select("source", "target")))
    with replacing(path) as draft:
        draft.write_text("\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *markup, ""]), encoding="utf-8")


def _escaped(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(pl.all().cast(pl.String).str.replace_all(_NOT_IN_XML, "\ufffd").str.replace_many(_ESCAPES))


def _gexf(nodes: pl.DataFrame, edges: pl.DataFrame) -> Iterator[str]:
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">'
    yield '<graph defaultedgetype="directed" mode="static"><attributes class="node">'
    yield from (f'<attribute id="{name}" title="{name}" type="{kind}"/>' for name, kind in _ATTRIBUTES.items())
    yield "</attributes><nodes>"
    values = (pl.format(f'<attvalue for="{name}" value="{{}}"/>', name) for name in _ATTRIBUTES)
    opening = pl.format('<node id="{}" label="{}"><attvalues>', "id", "label")
    yield _joined(nodes, opening, *values, pl.lit("</attvalues></node>"))
    yield "</nodes><edges>"
    yield _joined(edges, pl.format('<edge id="{}" source="{}" target="{}"/>', pl.row_index(), "source", "target"))
    yield "</edges></graph></gexf>"


def _graphml(nodes: pl.DataFrame, edges: pl.DataFrame) -> Iterator[str]:
    kinds = {"label": "string", **_ATTRIBUTES}
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    yield from (f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>' for name, kind in kinds.items())
    yield '<graph edgedefault="directed">'
    values = (pl.format(f'<data key="{name}">{{}}</data>', name) for name in kinds)
    yield _joined(nodes, pl.format('<node id="{}">', "id"), *values, pl.lit("</node>"))
    yield _joined(edges, pl.format('<edge source="{}" target="{}"/>', "source", "target"))
    yield "</graph></graphml>"


def _joined(table: pl.DataFrame, *parts: pl.Expr) -> str:
    """A line for each row, without the parts that are null."""
    return table.select(pl.concat_str(parts, ignore_nulls=True).str.join("\n")).item()
