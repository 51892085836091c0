"""Boxes and names on a frame."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from recall_core.arrays import Rgb
from recall_core.geometry.boxes import Box
from recall_core.media.fonts import legible

FONT = "DejaVuSans.ttf"
HUE_STEP = 0.382  # the golden angle, which keeps successive tracks far apart
UNKNOWN_COLOUR = (200, 200, 200)


@dataclass(frozen=True)
class Tag:
    box: Box
    track_id: int
    name: str
    score: float
    known: bool
    caption: str = ""  # in place of all else

    @property
    def text(self) -> str:
        said = f"{self.name} {self.score:.2f}" if self.known else "unknown"
        return self.caption or f"#{self.track_id} {said}"

    @property
    def colour(self) -> tuple[int, ...]:
        if not self.known:
            return UNKNOWN_COLOUR
        hue = self.track_id * HUE_STEP % 1
        return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.55, 1))


def draw_tags(image: Rgb, tags: Sequence[Tag], font_file: str = FONT) -> Rgb:
    canvas = Image.fromarray(image)
    pen = ImageDraw.Draw(canvas)
    tags = sorted(tags, key=lambda tag: not tag.known)  # their names get the best places
    size = max(12, min(canvas.height // 40, canvas.width // 54))
    for tag in reversed(tags):
        pen.rectangle(_corners(tag.box), outline=tag.colour, width=max(2, size // 7))
    taken: list[Box] = []
    texts = [legible(tag.text, font_file, size) for tag in tags]
    for tag, (text, font) in zip(tags, texts, strict=True):
        width, height = round(pen.textlength(text, font)) + 6, size + 6
        x = max(0, min(tag.box.x, canvas.width - width))
        places = [Box(x, max(0, tag.box.y + row * height), width, height) for row in (-1, 0, 1, 2)]
        taken.append(next((p for p in places if not any(map(p.overlap, taken))), places[0]))
    for tag, (text, font), place in reversed(list(zip(tags, texts, taken, strict=True))):
        pen.rectangle(_corners(place), fill=tag.colour)
        pen.text((place.x + 3, place.centre[1]), text, fill="black", font=font, anchor="lm")
    return np.asarray(canvas)


def _corners(box: Box) -> tuple[int, int, int, int]:
    return box.x, box.y, box.x + box.width - 1, box.y + box.height - 1
