"""Opening picture files, within limits. A URL is never fetched."""

from __future__ import annotations

import io
import stat
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL import Image, ImageOps

from ripplecast.errors import InputError

MOST_BYTES = 50_000_000
MOST_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP", "TIFF")
_ADVICE = {
    "missing": "Give the path of a file on this computer; links are not fetched.",
    "oversized": f"Scale it down to at most {MOST_BYTES // 10**6} MB and {MOST_PIXELS // 10**6} megapixels.",
    "corrupt": f"Save it again as one of {', '.join(FORMATS)}.",
}


class Unusable(Exception):
    """Its one argument is the fault: `missing`, `oversized` or `corrupt`."""


def refusal(path: str, fault: str) -> InputError:
    return InputError(f"The picture {path} is {fault}. {_ADVICE[fault]}")


def tally(faults: Iterable[str]) -> str | None:
    """A note that counts the pictures with each fault; None where there is none."""
    counts = ", ".join(f"{count:,} {fault}" for fault, count in sorted(Counter(faults).items()))
    return f"pictures skipped: {counts}" if counts else None


def read_bytes(path: str) -> bytes:
    with _file(path) as file:
        return file.read()


def decode(content: bytes, side: int) -> Image.Image:
    """Upright, in RGB, and at most `side` pixels either way. `info["size"]` is the size that it had."""
    with _picture(io.BytesIO(content)) as picture:
        size = picture.size
        picture.draft("RGB", (side, side))
        upright = ImageOps.exif_transpose(picture)
        if upright.has_transparency_data:
            upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
        small = upright.convert("RGB")
        small.thumbnail((side, side), Image.Resampling.BILINEAR)
    small.info["size"] = size
    return small


def header_fault(path: str) -> str | None:
    """What is wrong with a picture, as far as its header shows."""
    try:
        with _file(path) as file, _picture(file):
            return None
    except Unusable as fault:
        return str(fault)


@contextmanager
def _file(path: str) -> Iterator[IO[bytes]]:
    try:
        status = Path(path).stat()
        if not stat.S_ISREG(status.st_mode):
            raise Unusable("missing")
        if status.st_size > MOST_BYTES:
            raise Unusable("oversized")
        with Path(path).open("rb") as file:
            yield file
    except (OSError, ValueError):
        raise Unusable("missing") from None


@contextmanager
def _picture(file: IO[bytes]) -> Iterator[Image.Image]:
    try:
        with Image.open(file, formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield picture
    except Image.DecompressionBombError:
        raise Unusable("oversized") from None
    except Exception:  # whatever a broken file makes a decoder raise
        raise Unusable("corrupt") from None


warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # such pictures are past MOST_PIXELS, and refused
