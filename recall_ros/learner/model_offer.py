"""The inference weights over `get_model`, in pieces that a wireless link can carry."""

import array
import hashlib
from typing import Any

from recall_core.errors import StoreError
from recall_core.model.formats.model_file import check_size
from recall_core.model.predictor import Predictor
from recall_ros.base.calls import call
from recall_ros.srv import GetModel

PIECE_BYTES = 200_000
PIECE_SECONDS = 5.0
PAST_THE_END = 2**62


class ModelOffer:
    def __init__(self, predictor: Predictor) -> None:
        self._version = predictor.version
        self._content = predictor.to_bytes()
        self._sha256 = hashlib.sha256(self._content).hexdigest()

    def fill(self, request: GetModel.Request, reply: GetModel.Response) -> None:
        reply.model_version, reply.sha256 = self._version, self._sha256
        reply.total_size = len(self._content)
        reply.data = array.array("B", self._content[request.offset : request.offset + PIECE_BYTES])


def offered_checksum(client: Any) -> str:
    return str(call(client, GetModel.Request(offset=PAST_THE_END), PIECE_SECONDS).sha256)


def fetch_model(client: Any) -> tuple[Predictor, str]:
    """With its checksum."""
    content, sha256 = bytearray(), ""
    while True:
        reply = call(client, GetModel.Request(offset=len(content)), PIECE_SECONDS)
        if content and reply.sha256 != sha256:  # the model changed under way
            content.clear()
            continue
        check_size(reply.total_size, "the learner's model")
        sha256 = reply.sha256
        content += reply.data
        if len(content) >= reply.total_size or not reply.data:
            break
    if hashlib.sha256(content).hexdigest() != sha256:
        raise StoreError("the weights arrived with the wrong checksum")
    return Predictor.from_bytes(bytes(content)), sha256
