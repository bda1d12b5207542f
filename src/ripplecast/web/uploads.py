"""Files that come as request bodies. A request names them by an upload's id, and never by a path."""

from __future__ import annotations

import re
import secrets
import shutil
import time
from collections.abc import AsyncIterable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import anyio

from ripplecast.times import DAY
from ripplecast.web.faults import Refusal

MOST_HELD_BYTES = 20_000_000_000  # over all uploads
MOST_FILES = 100_000  # over all uploads
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')
_SUFFIX_KEPT = re.compile(r"(?:\.[a-z0-9]{1,10}){1,2}$", re.IGNORECASE)


@dataclass
class Upload:
    """`files` maps the name that the client gave each file to where we put it."""

    id: str
    folder: Path
    files: dict[str, Path] = field(default_factory=dict)
    size: int = 0
    touched: float = field(default_factory=time.monotonic)

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Uploads:
    """Used only from the event loop."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, Upload] = {}

    async def add(self, upload_id: str | None, name: str, body: AsyncIterable[bytes]) -> Upload:
        name = _relative(name)
        upload = self._new() if upload_id is None else self.find(upload_id, "upload")
        if name in upload.files:
            raise Refusal(422, f"This upload already has a file `{name}`.", "name")
        room = MOST_HELD_BYTES - sum(held.size for held in self._held.values())
        if sum(len(held.files) for held in self._held.values()) >= MOST_FILES:
            raise Refusal(413, f"Uploads may hold {MOST_FILES:,} files. Put them in a zip.", "body")
        suffix = _SUFFIX_KEPT.search(name)
        path = upload.folder / (secrets.token_hex(8) + (suffix[0] if suffix else ""))
        upload.size += await _write(path, body, room)
        upload.files[name], upload.touched = path, time.monotonic()
        return upload

    def find(self, upload_id: str, field: str) -> Upload:
        if upload_id not in self._held:
            raise Refusal(404, "There is no such upload. Send the file to /api/uploads, and give its id.", field)
        return self._held[upload_id]

    def paths(self, upload_ids: Iterable[str] | None, field: str) -> list[str]:
        return [str(path) for one in upload_ids or () for path in self.find(one, field).files.values()]

    def release(self, upload: Upload) -> None:
        """It is the caller's now, to use and remove."""
        del self._held[upload.id]

    def with_clients_names(self, message: str) -> str:
        for upload in list(self._held.values()):
            if str(upload.folder) in message:
                for name, path in list(upload.files.items()):
                    message = message.replace(str(path), name)
        return message

    def _new(self) -> Upload:
        for upload in [held for held in self._held.values() if held.touched < time.monotonic() - DAY]:
            self._held.pop(upload.id).remove()
        upload_id = secrets.token_hex(16)
        upload = self._held[upload_id] = Upload(upload_id, self._folder / upload_id)
        upload.folder.mkdir()
        return upload


def _relative(name: str) -> str:
    """The client's name for a file, with its folders, which some formats read. It is never a path on our disk."""
    parts = [part for part in _UNSAFE.sub("_", name).replace("\\", "/").split("/") if part.strip(". ")]
    if not parts:
        raise Refusal(422, "Give the file's `name`, such as posts.csv.", "name")
    return "/".join(parts)


async def _write(path: Path, body: AsyncIterable[bytes], room: int) -> int:
    size = 0
    try:
        async with await anyio.open_file(path, "wb") as file:
            async for block in body:
                if (size := size + len(block)) > room:
                    raise Refusal(413, f"Uploads may hold {MOST_HELD_BYTES // 10**9} GB. Import those first.", "body")
                await file.write(block)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise Refusal(413, f"The server has no room for this file: {error.strerror}.", "body") from None
        raise
    return size
