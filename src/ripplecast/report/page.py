"""One HTML file that holds the views, their data, and a policy that lets it load nothing else."""

from __future__ import annotations

import hashlib
import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from ripplecast.jsonable import to_json
from ripplecast.report import STATIC
from ripplecast.report.anonymous import map_strings

LONGEST = {"name": 24, "text": 600, "hashtag": 100}  # characters
_LONGEST_OTHER = 2_000
_ECHARTS = STATIC / "vendor" / "echarts"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:const|function|async function|class) (\w+))", re.MULTILINE)
_PAGE = """<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ripplecast</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript: open it in a web browser. 请用浏览器打开本报告。</noscript>
<script type="application/json" id="contents">{contents}</script>
<!-- Charts by {notice} -->
<script>{charts}</script>
<script>{views}</script>
</body>
</html>
"""


def page(contents: dict[str, Any], language: str | None) -> str:
    style = _read(STATIC / "base.css") + _read(STATIC / "views.css")
    charts, views = _read(_ECHARTS / "echarts.min.js"), _bundle(STATIC / "report.js")
    policy = (
        f"default-src 'none'; script-src {_digest(charts)} {_digest(views)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    data = to_json({**map_strings(contents, _clipped), "language": language}).decode()
    return _PAGE.format(
        language=language or "en",
        policy=policy,
        icon=b64encode((STATIC / "icon.svg").read_bytes()).decode(),
        style=style,
        contents=data.replace("<", "\\u003c"),  # so that no post can close the element
        notice=_read(_ECHARTS / "NOTICE"),
        charts=charts,
        views=views,
    )


def _clipped(key: str, string: str) -> str:
    longest = LONGEST.get(key, _LONGEST_OTHER)
    return string if len(string) <= longest else string[: longest - 1] + "…"


def _bundle(entry: Path) -> str:
    """A module and its imports as one script. They may use only named imports and exported declarations."""
    scripts: dict[str, str] = {}

    def add(path: Path) -> str:
        name = path.resolve().relative_to(STATIC.resolve()).as_posix()
        if name not in scripts:
            body = _IMPORT.sub(lambda found: f"const {found[1]} = {add(path.parent / found[2])};", _read(path))
            exported = ", ".join(found[2] for found in _EXPORT.finditer(body))
            body = _EXPORT.sub(r"\1", body)
            scripts[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exported} }};\n}})();\n'
        return f'modules["{name}"]'

    add(entry)
    return '"use strict";\nconst modules = {};\n' + "".join(scripts.values())


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
