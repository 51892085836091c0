"""Fetching a learner's whole model, and sending it another."""

import hashlib
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from recall_core.errors import BusyError, InvalidInputError
from recall_core.model.formats.model_file import check_size
from recall_ros import srv
from recall_ros.base.calls import MAX_TIMEOUT
from recall_ros.client.link import REPLY_SECONDS, Link
from recall_ros.convert.pieces import PIECE_BYTES, download, piece_of

Reply = TypeVar("Reply")

RETRY_SECONDS = 0.5


def fetch_model(link: Link) -> bytes:
    return download(lambda offset: link.call(srv.GetModel, offset=offset))[0]


def send_model(
    link: Link, content: bytes, patience: float = 0.0, **how: Any
) -> srv.TakeModel.Response:
    """The reply to the last piece. A busy learner is tried for `patience` seconds.

    `how` has the request's fields that say what to do with the model.
    """
    if not isinstance(content, bytes | bytearray) or not content:
        raise InvalidInputError("give a model as bytes, from `give_model` or from a model's file")
    check_size(len(content), "the model")
    send = partial(link.call, srv.TakeModel, **how)
    send = partial(send, sha256=hashlib.sha256(content).hexdigest(), total_size=len(content))
    transfer_id = ""
    for offset in range(0, len(content), PIECE_BYTES):
        seconds = REPLY_SECONDS if offset + PIECE_BYTES < len(content) else MAX_TIMEOUT
        piece = {"transfer_id": transfer_id, "offset": offset, "data": piece_of(content, offset)}
        reply = retry_while_busy(partial(send, seconds, **piece), patience)
        transfer_id = reply.transfer_id
    return reply


def retry_while_busy(attempt: Callable[[], Reply], seconds: float) -> Reply:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except BusyError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(RETRY_SECONDS)
