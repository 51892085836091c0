"""What was taken, as small pictures for a person to check. They live in memory only."""

from typing import TypedDict

from recall_core.arrays import Rgb
from recall_core.console.robot import Shares, shares_of
from recall_core.media.jpeg import thumbnail_url
from recall_core.teaching.inputs import Photo


class Shot(TypedDict):
    image: str  # a data URL; empty for a file that cannot be read
    caption: str
    taken: bool
    reason: str  # why it is left out
    box: Shares | None  # what was taken of it; None for all or nothing


def shot_of(image: Rgb, caption: str = "", taken: bool = True) -> Shot:
    return Shot(image=thumbnail_url(image), caption=caption, taken=taken, reason="", box=None)


class Thumbnails:
    """Of an upload's photos, which pass by one at a time."""

    def __init__(self) -> None:
        self.shots: dict[str, Shot] = {}  # by caption

    def add(self, photo: Photo) -> Photo:
        self.shots[photo.title] = shot_of(photo.image, photo.title, taken=False)
        return photo

    def add_unreadable(self, caption: str) -> None:
        self.shots[caption] = Shot(image="", caption=caption, taken=False, reason="", box=None)

    def mark_left_out(self, photo: Photo, reason: str) -> None:
        self.shots[photo.title]["reason"] = reason

    def mark_taken(self, photo: Photo) -> None:
        shot = self.shots[photo.title]
        shot["taken"] = True
        shot["box"] = shares_of(photo.boxes[0], *photo.image.shape[1::-1]) if photo.boxes else None
