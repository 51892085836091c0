"""What a camera gives at one moment."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from recall_core.arrays import Floats, Mask, Rgb
from recall_core.vision.geometry import Box, Intrinsics

SAMPLES_ACROSS = 16


@dataclass(frozen=True)
class Frame:
    image: Rgb
    depth: Floats | None = None  # metres, with 0 for no reading; registered to the image
    camera: Intrinsics | None = None
    boxes: list[Box] | None = None

    def aligned(self) -> tuple["Frame", list[str]]:
        """With depth and intrinsics at the image's size, and the reason for what is left out."""
        depth, (height, width) = self.depth, self.image.shape[:2]
        flat = replace(self, depth=None, camera=None)
        if depth is None:
            return flat, []
        if abs(depth.shape[1] / depth.shape[0] / (width / height) - 1) > 0.02:
            return flat, ["depth and colour differ in shape, so depth is not registered"]
        if not depth.any():
            return flat, ["the depth image has no valid reading, so there are no positions"]
        if depth.shape != (height, width):
            resized = cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST)
            depth = np.asarray(resized, np.float32)
        deep = replace(flat, depth=depth)
        if self.camera is None:
            return deep, ["no camera_info has come, so there are no positions"]
        if not self.camera.usable:
            return deep, ["camera_info has no focal length, so there are no positions"]
        return replace(deep, camera=self.camera.resized(width, height)), []

    def position(self, box: Box, mask: Mask | None) -> Floats | None:
        """The box's centre, at the median depth of the object or else of the box's middle."""
        if self.depth is None or self.camera is None:
            return None
        middle = self.depth[box.scaled(0.4).slices]
        readings = middle if mask is None else self.depth[box.slices][mask[box.slices]]
        if not (readings := readings[readings > 0]).size:
            return None
        return self.camera.points(*box.centre, float(np.median(readings)))

    def size(self, box: Box, mask: Mask | None, distance: float) -> Floats:
        """Of what is visible of an object at that distance, along the camera's axes."""
        assert self.depth is not None and self.camera is not None
        width = box.width * distance / self.camera.fx
        height = box.height * distance / self.camera.fy
        step = max(1, min(box.width, box.height) // SAMPLES_ACROSS)
        inner = box.scaled(0.7).slices if mask is None else box.slices
        readings = self.depth[inner][::step, ::step]
        # What lies farther off than the object is wide is its background, or something before it.
        own = (readings > 0) & (np.abs(readings - distance) < max(width, height))
        if mask is not None:
            own &= mask[inner][::step, ::step]
        ordered = np.sort(readings[own])
        strays = len(ordered) // 20
        length = ordered[-1 - strays] - ordered[strays] if len(ordered) else 0.0
        return np.array([width, height, length])
