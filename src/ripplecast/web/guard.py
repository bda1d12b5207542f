"""What every request passes first, so that other web sites and other computers cannot reach the store."""

from __future__ import annotations

import hmac
import re
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ripplecast.web.faults import Refusal

MOST_JSON_BYTES = 16_000_000
MOST_UPLOAD_BYTES = 4_000_000_000
UPLOADS = "/api/uploads"
_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    """With a token, any `Host` will do: a site that points its own name at this server still lacks the token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        is_api = scope["path"].startswith("/api/")
        most = MOST_UPLOAD_BYTES if scope["path"] == UPLOADS else MOST_JSON_BYTES

        async def secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {**_HEADERS, "Cache-Control": "no-store" if is_api else "no-cache"}
                )
            await send(message)

        if refusal := self._refusal(Headers(scope=scope), is_api, most):
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            return await refusal.response(challenge)(scope, receive, secured)
        return await self._app(scope, _limited(receive, most), secured)

    def _refusal(self, headers: Headers, is_api: bool, most: int) -> Refusal | None:
        host = headers.get("host", "").lower()
        named = _HOST.fullmatch(host)
        if not self._token and not (named and is_loopback(named["six"] or named["name"])):
            return Refusal(403, "Without a token, this server answers only to localhost.", "Host")
        foreign = headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}")
        if foreign or (is_api and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return Refusal(403, "Other web sites may not use this server.", "Origin")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token and is_api and not (scheme.lower() == "bearer" and _same(given, self._token)):
            return Refusal(401, "Send the server's token, as `Authorization: Bearer TOKEN`.", "Authorization")
        length = headers.get("content-length", "")
        return Refusal(413, _too_large(most), "body") if length.isdecimal() and int(length) > most else None


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(), token.encode())


def _limited(receive: Receive, most: int) -> Receive:
    """For a body that does not say how long it is."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise HTTPException(413, _too_large(most))
        return message

    return counted


def _too_large(most: int) -> str:
    return f"The request is larger than {most // 10**6:,} MB. Send it in parts."
