"""What was taken, as small pictures for a person to check. They live in memory only."""

import base64
from collections.abc import Sequence
from typing import TypedDict

from recall_core.arrays import Progress, Rgb
from recall_core.console.refusals import Refusal
from recall_core.console.robot import Shares, shares_of
from recall_core.console.uploads import Given
from recall_core.errors import UnclearObjectError
from recall_core.geometry.frame import Frame
from recall_core.media.jpeg import fitted, to_jpeg
from recall_core.perception.finders.base import FinderSettings
from recall_core.perception.finders.center import Center
from recall_core.teaching.showing import Networks, Taken, shown_to

LONGEST_SIDE = 256


class Shot(TypedDict):
    image: str  # a data URL; empty for a file that cannot be read
    caption: str
    taken: bool
    box: Shares | None  # what was taken of it; None for all or nothing


def of_crops(crops: Sequence[Rgb]) -> list[Shot]:
    return [Shot(image=_url(crop), caption="", taken=True, box=None) for crop in crops]


def of_photos(
    name: str, given: Sequence[Given], networks: Networks | None, progress: Progress
) -> tuple[list[Rgb], list[Shot]]:
    """The crops to teach, and a shot for each picture. Without `networks`, their middles."""
    readable = {number: image for number, (_, image) in enumerate(given) if image is not None}
    images, numbers = list(readable.values()), list(readable)
    try:
        found = shown_to(networks, name, images, progress) if networks else _middles(images)
    except UnclearObjectError:
        raise Refusal(
            "The robot cannot tell which object these pictures are about. "
            "Take them closer, with the object in the middle."
        ) from None
    boxes = {numbers[each.number]: each.box for each in found}
    shots = []
    for number, (caption, image) in enumerate(given):
        shot = Shot(image="", caption=caption, taken=number in boxes, box=None)
        if image is not None:
            shot["image"] = _url(image)
            shot["box"] = shares_of(boxes[number], *image.shape[1::-1]) if shot["taken"] else None
        shots.append(shot)
    return [each.crop for each in found], shots


def _middles(images: Sequence[Rgb]) -> list[Taken]:
    centre = Center()
    squares = [centre.find(Frame(image), FinderSettings())[0] for image in images]
    return [
        Taken(number, square.box, centre.crop(images[number], square))
        for number, square in enumerate(squares)
    ]


def _url(image: Rgb) -> str:
    jpeg = to_jpeg(fitted(image, LONGEST_SIDE))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
