"""What `ripplecast.open` returns. Each part of it has a module; none loads a heavy library until it is called."""

from ripplecast.api.data import DataApi
from ripplecast.api.hashtags import HashtagsApi
from ripplecast.api.influence import InfluenceApi
from ripplecast.api.learning import LearningApi
from ripplecast.api.overview import OverviewApi
from ripplecast.api.popularity import PopularityApi
from ripplecast.api.reporting import ReportingApi
from ripplecast.api.search import SearchApi
from ripplecast.api.spread import SpreadApi


class Store(
    DataApi, OverviewApi, LearningApi, PopularityApi, SpreadApi, InfluenceApi, SearchApi, HashtagsApi, ReportingApi
):
    """A store of posts, and the questions that it answers. One object may be shared between threads."""
