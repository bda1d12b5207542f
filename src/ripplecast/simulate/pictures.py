"""The small pool of generated pictures: colour shows the topic, and shape the hashtag."""

from __future__ import annotations

import colorsys
from pathlib import Path

import numpy as np

from ripplecast.arrays import Ints
from ripplecast.simulate.phrases import TOPICS

SHAPES = (3, 4, 6, 24)  # by their number of corners
SHADES = 3  # the brighter, the more a post is reposted
NAMES = [f"{topic.name}-{sides}-{shade}.png" for topic in TOPICS for sides in SHAPES for shade in range(SHADES)]
_SIDE, _FIGURES = 96, 7


def picture_number(topic: Ints, thing: Ints, shade: Ints) -> Ints:
    return (topic * len(SHAPES) + thing % len(SHAPES)) * SHADES + shade


def paint(folder: Path) -> None:
    from PIL import Image, ImageDraw

    folder.mkdir(parents=True, exist_ok=True)
    for name, (topic, shape, shade) in zip(NAMES, np.ndindex(len(TOPICS), len(SHAPES), SHADES), strict=True):
        rng = np.random.default_rng([topic, shape, shade])
        hue = topic / len(TOPICS)
        picture = Image.new("RGB", (_SIDE, _SIDE), _colour(hue, 0.7, 0.45 + 0.25 * shade))
        pen, ink = ImageDraw.Draw(picture), _colour(hue + shape / len(SHAPES), 0.35, 1.0)
        for x, y in rng.integers(14, _SIDE - 14, (_FIGURES, 2)).tolist():
            pen.regular_polygon((x, y, int(rng.integers(7, 14))), SHAPES[shape], fill=ink, outline="black")
        picture.save(folder / name)


def _colour(hue: float, saturation: float, value: float) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))
