"""A text file as blocks of UTF-8, whatever its encoding and size."""

from __future__ import annotations

import codecs
import math
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase
from itertools import islice
from typing import IO, TypeVar

from ripplecast.errors import InputError

T = TypeVar("T")
BLOCK_BYTES = 1 << 20  # small enough to stay in the processor's cache
JOINED_BLOCKS = 16
HEAD_BYTES = 1 << 20  # what the encoding and the format are told from
MAX_RECORD_BYTES = 16 << 20
_ENCODINGS, _UTF_16 = ["utf_8", "gb18030", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be"]


class BrokenText(InputError):
    """The bytes are not the text or table that they seemed to be."""


def find_encoding(head: bytes) -> str | None:
    """The encoding of a file that starts with `head`, or None if it is not text."""
    from charset_normalizer import from_bytes

    # The head, or a damaged file, may end inside a character. No encoding continues one with a byte below `0`.
    end = next((end for end in range((len(head) - 1) // 2 * 2, 0, -2) if head[end] < ord("0")), len(head))
    if len(head) >= HEAD_BYTES or not head[:end].isascii():
        head = head[:end]
    encodings = _ENCODINGS + _UTF_16 * (b"\0" in head)
    # Posts full of emoji and symbols look like noise, so no reading is ruled out for that, and valid UTF-8 wins.
    matches = from_bytes(head, cp_isolation=encodings, preemptive_behaviour=False, threshold=math.inf)
    best = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset or b"\0" in head[:4], default=None)
    return None if best is None else best.encoding


def utf8_blocks(stream: IO[bytes] | BufferedIOBase, encoding: str) -> Iterator[bytes]:
    """The stream in UTF-8 with no byte-order mark. A block may end anywhere; parsers check that UTF-8 is valid."""
    decoder = None if codecs.lookup(encoding).name == "utf-8" else codecs.getincrementaldecoder(encoding)()
    mark = codecs.BOM_UTF8
    try:
        while block := stream.read(BLOCK_BYTES):
            yield (decoder.decode(block).encode() if decoder else block).removeprefix(mark)
            mark = b""
        if decoder:
            decoder.decode(b"", final=True)
    except UnicodeError:
        raise undecodable(encoding) from None


def joined(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks large enough for the fixed cost of a call to polars not to matter."""
    while block := b"".join(islice(blocks, JOINED_BLOCKS)):
        yield block


def ahead(items: Iterator[T]) -> Generator[T, None, None]:
    """The same items, each made on another thread while the one before it is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes in blocks that end at the end of a line."""
    rest = b""
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if len(rest) + (block.find(b"\n") if end else len(block)) > MAX_RECORD_BYTES:
            raise overlong()
        if end:
            yield b"".join((rest, memoryview(block)[:end]))
        rest = block[end:] if end else rest + block
    if rest:
        yield rest


def undecodable(encoding: str = "UTF-8") -> InputError:
    return BrokenText(f"It is not valid {encoding} throughout: it is damaged or cut off, or needs --encoding.")


def overlong() -> InputError:
    return InputError(f"A record is longer than the limit of {MAX_RECORD_BYTES >> 20} MB, or a quote is never closed.")
