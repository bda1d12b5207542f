"""The interface is written in English, and its Chinese is looked up by that English."""

import re

from ripplecast.report import STATIC
from ripplecast.web.app import PAGES

STRING = r'"((?:[^"\\]|\\.)*)"'


def used(folder):
    scripts = [path for path in folder.rglob("*.js") if "vendor" not in path.parts]
    return {phrase for path in scripts for phrase in re.findall(rf"\bt\({STRING}", path.read_text(encoding="utf-8"))}


def translated(path):
    return dict(re.findall(rf"^  {STRING}:\s+{STRING},$", path.read_text(encoding="utf-8"), re.MULTILINE))


def test_every_phrase_has_its_chinese_with_the_same_blanks():
    views, app = translated(STATIC / "zh" / "interface.js"), translated(PAGES / "zh.js")
    assert used(STATIC) == views.keys()
    assert used(PAGES) - views.keys() == app.keys()
    for english, chinese in (views | app).items():
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", chinese))
