"""The search part of the API."""

from ripplecast.api.base import Workspace


class SearchApi(Workspace):
    pass
