"""Teach objects from a few images each, without forgetting and without storing an image.

The names here are the public interface; the modules below are internal.
"""

from recall_core.errors import (
    BackboneError,
    BusyError,
    DeviceError,
    InvalidInputError,
    NotFoundError,
    RecallError,
    StoreError,
    TransformError,
    UnsupportedError,
)
from recall_core.model.calibration import Calibration
from recall_core.model.predictor import Guess
from recall_core.recognizer import Recognizer
from recall_core.sightings import Sighting
from recall_core.teaching.lesson import Lesson

__all__ = [
    "BackboneError",
    "BusyError",
    "Calibration",
    "DeviceError",
    "Guess",
    "InvalidInputError",
    "Lesson",
    "NotFoundError",
    "RecallError",
    "Recognizer",
    "Sighting",
    "StoreError",
    "TransformError",
    "UnsupportedError",
]
