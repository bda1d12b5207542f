"""The influence part of the API."""

from ripplecast.api.base import Workspace


class InfluenceApi(Workspace):
    pass
