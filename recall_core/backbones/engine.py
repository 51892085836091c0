"""Images in, features out."""

import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.backbones.folder import find_spec
from recall_core.backbones.preprocess import preprocess, resize
from recall_core.errors import DeviceError, check_choice
from recall_core.extras import require
from recall_core.vision.images import checked_images

DEVICES = ("auto", "tensorrt", "cuda", "cpu")
PRECISIONS = ("auto", "fp32", "fp16", "int8")

log = logging.getLogger(__name__)


class Engine:
    """A loaded backbone. Several threads may use it at once."""

    def __init__(self, backbone: str | Path, device: str = "auto", precision: str = "auto") -> None:
        check_choice("device", device, DEVICES)
        check_choice("precision", precision, PRECISIONS)
        require(["onnxruntime"], DeviceError, "install the `cpu` or the `gpu` extra")
        from recall_core.runtime.devices import Target, start_best
        from recall_core.runtime.sessions import largest_batch

        self.spec = find_spec(backbone)
        self.id = self.spec.id
        self._session, target = start_best(backbone, self.spec, Target(device, precision))
        self.device, self.precision = target
        self.largest_batch = largest_batch(self._session)
        log.info("%s runs on %s in %s", self.spec.name, self.device, self.precision)

    def fit(self, image: Rgb) -> Rgb:
        """A copy at the network's size, which gives the same features as the image."""
        return resize(image, self.spec.preprocessing.size).copy()

    def extract(self, images: Iterable[Rgb]) -> Floats:
        """One row per image. Only one batch of images is in memory at a time."""
        inputs = (preprocess(image, self.spec.preprocessing) for image in checked_images(images))
        rows = [np.empty((0, self.spec.dimension), np.float32)]
        while batch := list(islice(inputs, self.largest_batch)):
            rows.append(self.run(np.stack(batch)))
        return np.concatenate(rows)

    def run(self, batch: Floats) -> Floats:
        """The network alone, on up to `largest_batch` preprocessed images."""
        return np.asarray(self._session.run(None, {"input": batch})[0])
