"""From a store to its report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ripplecast.learning.backtest import Backtest
from ripplecast.report.anonymous import anonymised
from ripplecast.report.contents import gather
from ripplecast.report.page import page

if TYPE_CHECKING:
    from ripplecast.api import Store


def report_of(store: Store, language: str | None, anonymise: bool, backtests: Sequence[Backtest]) -> str:
    contents = gather(store, backtests)
    return page(anonymised(contents, store.corpus.users["name"]) if anonymise else contents, language)
