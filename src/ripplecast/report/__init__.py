"""The views that the web app shows live and the report freezes. They are drawn by the scripts in `static`."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
