"""The spread part of the API."""

from ripplecast.api.base import Workspace


class SpreadApi(Workspace):
    pass
