"""Boxes and names on a frame."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from recall_core.arrays import Rgb
from recall_core.vision.geometry import Box


def caption(track_id: int, name: str, score: float, known: bool) -> str:
    return f"#{track_id} {name} {score:.2f}" if known else f"#{track_id} unknown"


def colour(known: bool) -> tuple[int, int, int]:
    return (60, 220, 130) if known else (255, 190, 50)


def draw_labels(image: Rgb, labels: Iterable[tuple[Box, str, bool]], font_file: str) -> Rgb:
    """Each label is a box, its caption and whether it is known."""
    canvas = Image.fromarray(image)
    pen = ImageDraw.Draw(canvas)
    size = max(13, min(canvas.height // 34, canvas.width // 45))
    font, labels = _font(font_file, size), list(labels)
    for box, _, known in labels:
        corners = (box.x, box.y, box.x + box.width - 1, box.y + box.height - 1)
        pen.rectangle(corners, outline=colour(known), width=max(2, size // 7))
    taken: list[Box] = []
    for box, text, known in labels:
        width, height = round(pen.textlength(text, font)) + 6, size + 6
        x = max(0, min(box.x, canvas.width - width))
        places = [Box(x, max(0, box.y + row * height), width, height) for row in (-1, 0, 1, 2)]
        free = (tag for tag in places if not any(tag.overlap(other) for other in taken))
        tag = next(free, places[0])
        taken.append(tag)
        pen.rectangle((x, tag.y, x + width - 1, tag.y + height - 1), fill=colour(known))
        pen.text((x + 3, tag.y + height / 2), text, fill=(0, 0, 0), font=font, anchor="lm")
    return np.asarray(canvas)


@lru_cache(maxsize=4)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype(file, size)
    except OSError:
        return ImageFont.load_default(size)
