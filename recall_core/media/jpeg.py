"""Images made small, to be sent or looked at."""

import base64

import cv2
import numpy as np

from recall_core.arrays import Rgb

QUALITY, THUMBNAIL_SIDE = 75, 256


def fitted(image: Rgb, longest_side: int) -> Rgb:
    """In its own proportions. A small one stays as it is."""
    if (factor := max(image.shape[:2]) / longest_side) <= 1:
        return image
    size = [max(1, round(side / factor)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


def to_jpeg(image: Rgb) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[1].tobytes()


def thumbnail_url(image: Rgb) -> str:
    """A data URL, for a web page."""
    jpeg = to_jpeg(fitted(image, THUMBNAIL_SIDE))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
