"""What differs between two pictures of one view."""

import cv2
import numpy as np

from recall_core.arrays import Floats, Mask, Rgb

SIZE = (320, 240)
CELLS = (80, 60)
NOTICEABLE = 9  # grey levels in a cell's mean, well above a sensor's noise
MAX_CAMERA_SHIFT = 0.02  # of the width; beyond it, what is near seems to move
MAX_CHANGED_SHARE = 0.6
MIN_CORNERS = 8


def small_grey(image: Rgb) -> Rgb:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, SIZE, interpolation=cv2.INTER_AREA), np.uint8)


def differing(before: Rgb, after: Rgb) -> Mask:
    """Coarse cells of two `small_grey` pictures. A change of exposure does not count."""
    first, second = (cv2.resize(g, CELLS, interpolation=cv2.INTER_AREA) for g in (before, after))
    difference = second.astype(np.float32) - first * np.float32(
        (second.mean() + 1) / (first.mean() + 1)
    )
    return np.asarray(np.abs(difference) > NOTICEABLE)


def moved(before: Rgb, after: Rgb) -> Mask | None:
    """The cells where something moved, or None if the camera did more than tremble."""
    starts = cv2.goodFeaturesToTrack(before, 100, 0.01, 16)
    if starts is not None and len(starts) >= MIN_CORNERS:
        ends, _, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, starts.copy())
        shift = np.median((ends - starts)[:, 0], axis=0)
        if np.hypot(*shift) > MAX_CAMERA_SHIFT * SIZE[0]:
            return None
        steadying = np.column_stack([np.eye(2), shift])
        steadied = cv2.warpAffine(before, steadying, SIZE, borderMode=cv2.BORDER_REPLICATE)
        before = np.asarray(steadied, np.uint8)
    cells = differing(before, after)
    return cells if cells.mean() < MAX_CHANGED_SHARE else None


def shares_moved(cells: Mask, corners: Floats, width: int, height: int) -> Floats:
    """Of each box in an image of that size."""
    scaled = (corners * np.tile(np.divide(CELLS, (width, height)), 2)).clip(0, np.tile(CELLS, 2))
    left, top, right, bottom = np.rint(scaled).astype(int).T
    sums = cv2.integral(cells.astype(np.uint8))
    counts = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return np.asarray(counts / np.maximum((right - left) * (bottom - top), 1))
