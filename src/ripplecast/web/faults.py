"""Refusals: each is a status, a message, and the field at fault where there is one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ripplecast.errors import InputError, MissingExtra, NotFound, TooLittleData
from ripplecast.jsonable import to_json

_STATUSES = {NotFound: 404, TooLittleData: 409, MissingExtra: 409}
_LONGEST = 1_000  # characters of a message, which may quote what was sent


class Problem(BaseModel):
    """Why a request was refused."""

    error: str
    field: str | None


class Refusal(Exception):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(status, message, field)
        self.status, self.message, self.field = status, message, field

    @classmethod
    def of(cls, error: InputError, given: Mapping[str, Any]) -> Refusal:
        """The library quotes the value or the option at fault, which tells the field."""
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
        message = str(error)
        quoted = [name for name, value in given.items() if f"`{str(value).strip()}`" in message]
        named = [name for name in re.findall(r"(?:`|--)(\w+)", message) if name in given]
        first = list(given)[:1]
        return cls(status, message, next(iter(quoted + named + first), None) if status != 409 else None)

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        problem = Problem(error=_sound(self.message), field=self.field and _sound(self.field))
        return reply(problem, self.status, headers)


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


async def refuse(_: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response()
        case InputError():
            return Refusal.of(error, {}).response()
        case HTTPException():
            field = "body" if error.status_code in (400, 413) else None
            return Refusal(error.status_code, str(error.detail), field).response(error.headers)
        case RequestValidationError():
            return _invalid(error.errors()[0]).response()
    raise error


REFUSED = (Refusal, InputError, HTTPException, RequestValidationError)


def _invalid(fault: Mapping[str, Any]) -> Refusal:
    place = () if fault["type"] == "json_invalid" else fault["loc"][1:]
    field = ".".join(map(str, place)) or "body"
    oversized = fault["type"] == "too_long" and field == "rows"
    return Refusal(413 if oversized else 422, f"`{field}`: {fault['msg'].removeprefix('Value error, ')}", field)


def _sound(text: str) -> str:
    return text[:_LONGEST].encode(errors="replace").decode()
