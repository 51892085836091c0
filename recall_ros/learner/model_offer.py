"""The inference weights over `get_model`, in pieces that a wireless link can carry."""

import array
import hashlib

from recall_core.model.formats.transfer import to_bytes
from recall_core.model.predictor import Predictor
from recall_ros.srv import GetModel

PIECE_BYTES = 200_000


class ModelOffer:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self._content = to_bytes(predictor)
        self._sha256 = hashlib.sha256(self._content).hexdigest()

    def fill(self, request: GetModel.Request, reply: GetModel.Response) -> None:
        reply.model_version, reply.sha256 = self.predictor.version, self._sha256
        reply.total_size = len(self._content)
        reply.data = array.array("B", self._content[request.offset : request.offset + PIECE_BYTES])
