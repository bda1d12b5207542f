"""Listening and serving."""

from __future__ import annotations

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn

from ripplecast.errors import InputError
from ripplecast.web.app import create_app
from ripplecast.web.guard import is_loopback

SHORTEST_TOKEN = 16
_GRACE_SECONDS = 2
_KEEP_ALIVE_SECONDS = 75  # longer than clients keep an idle connection, so that none is closed as it is reused
_EXAMPLE = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


@contextmanager
def listen(host: str, port: int, token: str | None) -> Iterator[tuple[socket.socket, str]]:
    """A listening socket and its address."""
    if token is None and not is_loopback(host):
        raise InputError(f"Other computers could reach `{host}`, so it needs --token or $RIPPLECAST_TOKEN. {_EXAMPLE}")
    if token is not None and not (len(token) >= SHORTEST_TOKEN and all("!" <= letter <= "~" for letter in token)):
        raise InputError(f"A token is {SHORTEST_TOKEN} or more ASCII characters, with no space. {_EXAMPLE}")
    is_six = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_six else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else each reply waits 40 ms for an ACK
        yield listener, f"http://{f'[{host}]' if is_six else host}:{listener.getsockname()[1]}"


def server(location: str, token: str | None) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(location, token),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


def serve(location: str, listener: socket.socket, token: str | None) -> None:
    with suppress(KeyboardInterrupt):
        server(location, token).run([listener])
