"""Images made small, to be sent or looked at."""

import cv2
import numpy as np

from recall_core.arrays import Rgb

FOR_LOOKING, FOR_A_NETWORK = 75, 95  # qualities


def fitted(image: Rgb, longest_side: int) -> Rgb:
    """In its own proportions. A small one stays as it is."""
    if (factor := max(image.shape[:2]) / longest_side) <= 1:
        return image
    size = [max(1, round(side / factor)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def to_jpeg(image: Rgb, quality: int = FOR_LOOKING) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
