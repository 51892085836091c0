"""From one frame to its objects: where each is, which track it is, and its crop."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.finders.tabletop import nearest_object, standing_objects
from recall_core.live.tracking import CENTRE_TRACK, Tracker
from recall_core.vision.cloud import Cloud
from recall_core.vision.geometry import Box, Intrinsics

DEPTH_MODES: dict[str, Callable[[Cloud], list[Mask]]] = {
    "nearest": nearest_object,
    "tabletop": standing_objects,
}
CROP_MODES = ("center", *DEPTH_MODES, "boxes")
MARGIN = 1.1
BACKGROUND = 124
MIN_BOX_SIDE = 4


@dataclass(frozen=True)
class Frame:
    image: Rgb
    depth: Floats | None = None  # metres, with 0 for no reading; registered to the image
    camera: Intrinsics | None = None
    boxes: list[Box] | None = None


@dataclass(frozen=True)
class Sighting:
    box: Box
    track_id: int
    position: Floats | None
    crop: Rgb


@dataclass(frozen=True)
class Scene:
    sightings: list[Sighting]
    tracked: bool
    problems: list[str]


class SceneReader:
    def __init__(self) -> None:
        self._tracker = Tracker()

    def read(
        self,
        frame: Frame,
        mode: str,
        *,
        center_fraction: float = 1.0,
        depth_range: tuple[float, float] = (0.15, 1.5),
        max_objects: int = 8,
    ) -> Scene:
        image, whole = frame.image, Box.whole(frame.image)
        depth, camera, problems = _usable_depth(frame)
        found: list[tuple[Box, Mask | None]]
        if mode == "boxes":
            inside = (box.intersection(whole) for box in frame.boxes or [])
            found = [(box, None) for box in inside if min(box.width, box.height) >= MIN_BOX_SIDE]
            found = found[:max_objects]
        elif mode in DEPTH_MODES and depth is not None:
            cloud = Cloud(
                depth, camera or Intrinsics.typical(whole.width, whole.height), *depth_range
            )
            if not cloud.valid.any():
                problems.append("no depth reading lies between min_depth and max_depth")
            masks = map(cloud.full_size, DEPTH_MODES[mode](cloud)[:max_objects])
            found = [(Box.of_mask(mask), mask) for mask in masks]
        else:
            if mode != "center":
                problems.append(f"crop_mode {mode} needs depth; using the centre crop")
            side = max(1, round(min(whole.width, whole.height) * center_fraction))
            box = Box((whole.width - side) // 2, (whole.height - side) // 2, side, side)
            position = _position(box, None, depth, camera)
            return Scene(
                [Sighting(box, CENTRE_TRACK, position, image[box.slices])], False, problems
            )
        ids = self._tracker.update(image, [box for box, _ in found])
        sightings = [
            Sighting(box, track_id, _position(box, mask, depth, camera), cut_out(image, box, mask))
            for (box, mask), track_id in zip(found, ids, strict=True)
        ]
        return Scene(sightings, True, problems)


def cut_out(image: Rgb, box: Box, mask: Mask | None = None) -> Rgb:
    """The object on a grey square, so that neither its neighbours nor the room get learned."""
    shown = box.scaled(MARGIN).intersection(Box.whole(image))
    patch = image[shown.slices]
    if mask is not None:
        patch = np.where(_filled(mask[shown.slices])[..., None], patch, np.uint8(BACKGROUND))
    side = max(shown.width, shown.height)
    square = np.full((side, side, 3), BACKGROUND, np.uint8)
    x, y = (side - shown.width) // 2, (side - shown.height) // 2
    square[y : y + shown.height, x : x + shown.width] = patch
    return square


def _filled(mask: Mask) -> Mask:
    """Dark and shiny parts give no depth, but belong to the object."""
    size = max(3, max(mask.shape) // 12) | 1
    kernel = cv2.getStructuringElement(cv2.MORPH_RECT, (size, size))
    closed = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, kernel)
    outlines, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(closed, outlines, -1, (1,), cv2.FILLED)
    return np.asarray(closed > 0)


def _usable_depth(frame: Frame) -> tuple[Floats | None, Intrinsics | None, list[str]]:
    """Depth and intrinsics at the image's size, and the reason for what is left out."""
    depth, (height, width) = frame.depth, frame.image.shape[:2]
    if depth is None:
        return None, None, []
    if abs(depth.shape[1] / depth.shape[0] / (width / height) - 1) > 0.02:
        return None, None, ["depth and colour differ in shape, so depth is not registered"]
    if not depth.any():
        return None, None, ["the depth image has no valid reading, so there are no positions"]
    if depth.shape != (height, width):
        resized = cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST)
        depth = np.asarray(resized, np.float32)
    if frame.camera is None:
        return depth, None, ["no camera_info has come, so there are no positions"]
    if not frame.camera.usable:
        return depth, None, ["camera_info has no focal length, so there are no positions"]
    return depth, frame.camera.resized(width, height), []


def _position(
    box: Box, mask: Mask | None, depth: Floats | None, camera: Intrinsics | None
) -> Floats | None:
    """The box's centre, at the median depth of the object or else of the box's middle."""
    if depth is None or camera is None:
        return None
    readings = (
        depth[box.scaled(0.4).slices] if mask is None else depth[box.slices][mask[box.slices]]
    )
    readings = readings[readings > 0]
    return camera.points(*box.centre, float(np.median(readings))) if readings.size else None
