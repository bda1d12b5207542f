"""When it was posted, and how busy the platform is while it spreads."""

from __future__ import annotations

import numpy as np

from ripplecast.arrays import Array
from ripplecast.questions.popularity.examples import Examples
from ripplecast.times import DAY, HOUR, WEEK


def timing(examples: Examples) -> dict[str, Array]:
    history, start = examples.history, examples.time
    assert history is not None
    now = start + examples.window
    ahead = np.minimum(np.maximum(3 * examples.window, 2 * HOUR), np.maximum(examples.horizon - examples.window, 1))
    so_far, next_up = np.log(history.activity(start - 1, now)), np.log(history.activity(now, now + ahead))
    return {
        "hour.sine": np.sin(2 * np.pi * now / DAY),
        "hour.cosine": np.cos(2 * np.pi * now / DAY),
        "hour.activity": so_far,
        "hour.activity_ahead": next_up - so_far,
        "weekday.sine": np.sin(2 * np.pi * now / WEEK),
        "weekday.cosine": np.cos(2 * np.pi * now / WEEK),
        # With no early count to anchor it, the date would take the credit for who happened to be posting then.
        **({} if examples.is_draft else {"date.days": (np.fmin(start, history.now) - history.now) / DAY}),
    }
