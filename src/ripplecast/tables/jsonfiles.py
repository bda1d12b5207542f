"""JSON Lines and JSON documents, as batches of records that are not yet parsed."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ripplecast.errors import InputError
from ripplecast.tables.streams import MAX_RECORD_BYTES, overlong, undecodable, whole_lines

MAX_DOCUMENT_BYTES = 256 << 20  # for one JSON object; lines and arrays may be of any size
MAX_DEPTH = 1_000  # Python's own limit on recursion
_SCRIPT_PREFIX = rb"window\.YTD\.[\w.]+\s*=\s*"  # X's archive wraps its JSON in JavaScript
_START = re.compile(rb"\s*(?://[^\n]*\n\s*)*(?:%s)?(?=\[\s*[{\[\]]|\{\s*[\"}])" % _SCRIPT_PREFIX)
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


class BrokenJson(InputError):
    """The syntax is wrong, as opposed to a limit being passed."""


def is_json(head: bytes) -> bool:
    return bool(_START.match(head))


def record_batches(blocks: Iterator[bytes]) -> Iterator[list[bytes]]:
    """The lines of JSON Lines, the items of an array, or each of a run of indented objects."""
    first = next(blocks, b"")
    start = _START.match(first)
    first = first[start.end() :] if start else first
    blocks = chain([first], blocks)
    if re.match(rb"\{[^\n]*\}[ \t\r]*\n\s*(?:\xef\xbb\xbf)?\{", first):
        for block in whole_lines(blocks):
            yield _lines(block)
    else:
        yield from _objects(blocks, MAX_RECORD_BYTES if first.startswith(b"[") else MAX_DOCUMENT_BYTES)


def _lines(block: bytes) -> list[bytes]:
    return [line.removeprefix(b"\xef\xbb\xbf") for line in io.BytesIO(block) if not line.isspace()]


def _objects(blocks: Iterator[bytes], limit: int) -> Iterator[list[bytes]]:
    """The outermost objects, found by counting braces outside strings. Any arrays around them are ignored."""
    pending: list[bytes] = []
    depth = arrays = in_string = 0
    escape = b""
    for block in blocks:
        masked = (escape + block).replace(b"\\\\", b"  ").replace(b'\\"', b"  ")[len(escape) :]
        escape = b"\\" if masked.endswith(b"\\") else b""
        signs = np.frombuffer(masked, np.uint8)
        quotes, marks = np.flatnonzero(signs == ord('"')), np.flatnonzero(_STEPS[signs])
        marks = marks[(np.searchsorted(quotes, marks) + in_string) % 2 == 0]
        in_string = (in_string + len(quotes)) % 2
        arrays += int(_STEPS[signs[marks[signs[marks] < ord("a")]]].sum())
        braces = marks[signs[marks] > ord("a")]
        steps = _STEPS[signs[braces]]
        depths = depth + np.cumsum(steps, dtype=np.int64)
        starts = [0] * (depth > 0) + braces[(steps > 0) & (depths == 1)].tolist()
        ends = (braces[(steps < 0) & (depths == 0)] + 1).tolist()
        depth = int(depths[-1]) if len(depths) else depth
        if max(depths.max(initial=0), arrays) > MAX_DEPTH:
            raise _too_deep()
        if depths.min(initial=0) < 0 or arrays < 0:
            raise BrokenJson("It is not valid JSON: a bracket closes nothing.")
        records: list[bytes] = [block[start:end] for start, end in zip(starts, ends, strict=False)]
        if records:
            records[0], pending = b"".join([*pending, records[0]]), []
        if depth:
            pending.append(block[starts[-1] :])
        if max(sum(map(len, pending)), len(records[0]) if records else 0) > limit:
            raise overlong() if limit == MAX_RECORD_BYTES else _oversized()
        if records:
            yield records
    if depth or arrays or in_string:
        raise BrokenJson("Its JSON ends in the middle, so it was cut off. Copy or download it again.")


def _too_deep() -> InputError:
    return InputError(f"A record is nested more deeply than the limit of about {MAX_DEPTH:,} levels.")


def _oversized() -> InputError:
    return InputError(f"One JSON object is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Save it as JSON Lines.")


def _decode(record: bytes, decoder: msgspec.json.Decoder[Any]) -> Any:
    """Parse one record. A record of the wrong shape raises msgspec's ValidationError; broken JSON is an InputError."""
    try:
        return decoder.decode(record)
    except RecursionError:
        raise _too_deep() from None
    except UnicodeError:
        raise undecodable() from None
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        mended = _mended(record)
        if mended != record.rstrip():
            return _decode(mended, decoder)
        shown = record[:60].strip().decode(errors="ignore")
        raise BrokenJson(f"It is damaged or cut off at the record `{shown}…` ({error}). Mend or remove it.") from None


def _mended(record: bytes) -> bytes:
    """Without what Python and JavaScript write but JSON forbids: NaN, half of an emoji, a comma after the line."""
    pair, half = rb"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w", rb"\\u[dD][89a-fA-F]\w\w"
    record = re.sub(rb"(\\\\|%s)|%s" % (pair, half), lambda found: found[1] or b"", record)
    return re.sub(rb'(?s)("(?:[^"\\]++|\\.)*+"?)|NaN', lambda found: found[1] or b"null", record).rstrip(b", \r\n")


def dicts(records: list[bytes], shape: Any = dict[str, Any]) -> list[dict[str, Any]]:
    """Parse the records, keeping only the fields of `shape`. One that doesn't fit it is kept whole."""
    shaped, whole = msgspec.json.Decoder(shape), msgspec.json.Decoder(dict[str, Any])
    items = []
    for record in records:
        try:
            items.append(_decode(record, shaped))
        except msgspec.ValidationError:
            try:
                items.append(_decode(record, whole))
            except msgspec.ValidationError as error:
                raise BrokenJson(f"Each record must be a JSON object ({error}).") from None
    return items
