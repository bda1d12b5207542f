"""The popularity part of the API."""

from ripplecast.api.base import Workspace


class PopularityApi(Workspace):
    pass
