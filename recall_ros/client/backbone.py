"""The robot's backbone, for those of our programs that search photos for an object."""

from collections.abc import Callable, Iterable

import numpy as np

from recall_core.arrays import Floats, Rgb
from recall_core.networks.backbones.catalogue import traits_of
from recall_core.perception.objects import Objects
from recall_core.teaching.showing import Networks
from recall_ros import srv
from recall_ros.base.calls import Check, call, client_of, extraction_seconds
from recall_ros.client.recall_client import RecallClient


class BackboneClient(RecallClient):
    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self._extractor = client_of(self._node, srv.ExtractFeatures, "extract_features")

    def networks_with(
        self, find: Callable[[Rgb], Objects], check: Check = lambda: None
    ) -> Networks:
        def describe(crops: Iterable[Rgb]) -> Floats:
            rows = []
            for batch in self._batches(crops):
                request = srv.ExtractFeatures.Request(images=batch)
                reply = call(self._extractor, request, extraction_seconds(len(batch)), check)
                rows.append(np.reshape(reply.features.values, (len(batch), -1)))
            return np.concatenate(rows, dtype=np.float32)

        likeness = traits_of(self._newest_info().backbone).likeness
        return Networks(find, describe, likeness.same_object)
