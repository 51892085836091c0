"""Images in, features out."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.errors import BackboneError, DeviceError, check_choice
from recall_core.extras import require
from recall_core.media.images import checked_images
from recall_core.networks.backbones.folder import find_backbone, find_network, has_int8
from recall_core.networks.backbones.preprocess import preprocess, resize
from recall_core.networks.backbones.record import Backbone
from recall_core.runtime.network import DEVICES, PRECISIONS, Network, Target

if TYPE_CHECKING:
    from recall_core.runtime.sessions import Session

log = logging.getLogger(__name__)


def as_network(backbone: Backbone) -> Network:
    pattern = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    sample = preprocess(pattern, backbone.preprocessing)
    return Network(backbone.name, partial(find_network, backbone), sample, has_int8(backbone))


def start_network(network: Network, device: str, precision: str) -> "Session":
    check_choice("device", device, DEVICES)
    check_choice("precision", precision, PRECISIONS)
    require(["onnxruntime"], DeviceError, "install the `cpu` or the `gpu` extra")
    from recall_core.runtime.devices import start_best

    session = start_best(network, Target(device, precision))
    log.info("%s runs on %s in %s", network.name, *session.target)
    return session


class Engine:
    """A loaded backbone. Several threads may use it at once."""

    def __init__(
        self, given: str | Path, device: str = "auto", precision: str = "auto", cpu_share: float = 1
    ) -> None:
        self.backbone = find_backbone(given)
        self.id = self.backbone.id
        network = replace(as_network(self.backbone), cpu_share=cpu_share)
        self._session = start_network(network, device, precision)
        if self._session.sample_output.shape != (1, self.id.dimension):
            raise BackboneError(
                f"{given} does not give the {self.id.dimension} features of {self.id.name}"
            )
        self.device, self.precision = self._session.target

    def fit(self, image: Rgb) -> Rgb:
        """A copy at the network's size, which gives the same features as the image."""
        return np.array(resize(image, self.backbone.preprocessing.size))

    def extract(self, images: Iterable[Rgb]) -> Floats:
        """One row per image. Only one batch of images is in memory at a time."""
        steps = self.backbone.preprocessing
        inputs = (preprocess(image, steps) for image in checked_images(images))
        rows = [np.empty((0, self.id.dimension), np.float32)]
        while batch := list(islice(inputs, self._session.largest_batch)):
            rows.append(self.run(np.stack(batch)))
        return np.concatenate(rows)

    def run(self, batch: Floats) -> Floats:
        """The network alone, on one batch of preprocessed images."""
        return self._session.run(batch)[0]
