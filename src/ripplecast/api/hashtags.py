"""The hashtags part of the API."""

from ripplecast.api.base import Workspace


class HashtagsApi(Workspace):
    pass
