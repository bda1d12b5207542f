"""The offline report."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, cast

from ripplecast.api.base import Workspace
from ripplecast.errors import InputError, require_choice
from ripplecast.learning.backtest import Backtest
from ripplecast.tables.files import replacing

LANGUAGES = ("en", "zh")


class ReportingApi(Workspace):
    def report(
        self,
        output: str | PathLike[str] = "ripplecast-report.html",
        *,
        language: str | None = None,
        anonymise: bool = False,
        backtests: Sequence[Backtest] = (),
    ) -> Path:
        """Write one HTML file that opens offline. With no `language` (`en` or `zh`), it follows its reader's browser.

        `anonymise` hides account names. Each question is backtested, unless `backtests` has a result for it.
        """
        from ripplecast.report.writing import report_of

        if language is not None:
            require_choice("language", language, LANGUAGES)
        path = Path(output)
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"A report is a web page, so its name must end in .html, unlike {path}.")
        with replacing(path) as draft:
            draft.write_bytes(report_of(cast(Any, self), language, anonymise, backtests).encode())
        return path
