"""What `get_model` and `give_model` hand out, piece by piece."""

import hashlib

from recall_core.model.formats.transfer import to_bytes
from recall_core.model.predictor import Predictor
from recall_ros.convert.pieces import piece_of
from recall_ros.srv import GetModel


class Offer:
    def __init__(self, content: bytes, version: int) -> None:
        self.version, self._content = version, content
        self._sha256 = hashlib.sha256(content).hexdigest()

    def fill(self, request: GetModel.Request, reply: GetModel.Response) -> None:
        reply.model_version, reply.sha256 = self.version, self._sha256
        reply.total_size = len(self._content)
        reply.data = piece_of(self._content, request.offset, request.size)


class ModelOffer(Offer):
    """The inference weights."""

    def __init__(self, predictor: Predictor) -> None:
        super().__init__(to_bytes(predictor), predictor.version)
        self.predictor = predictor
