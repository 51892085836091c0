"""The services by which a running learner gives its model, and takes another."""

import threading
import time
from collections.abc import Callable
from typing import Any

from recall_core.errors import BusyError, InvalidInputError
from recall_core.model.merging.sharing import encode_for_sharing
from recall_core.model.model import Model
from recall_core.teaching.teacher import Teacher
from recall_ros import srv
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings
from recall_ros.convert.lessons import report_message
from recall_ros.learner.incoming import IDLE_SECONDS, Incoming
from recall_ros.learner.model_offer import Offer
from recall_ros.learner.services import Services


class SharingServices(Services):
    def __init__(self, node: RecallNode[LearnerSettings], teacher: Callable[[], Teacher]) -> None:
        super().__init__(node, teacher)
        self._incoming = Incoming()
        self._offer: Offer | None = None  # made when asked for, as most models never are
        self._offered: Model | None = None  # a restored file may repeat a version's number
        self._offering, self._asked_at = threading.Lock(), 0.0
        node.serve(srv.GetModel, "give_model", self._give)
        node.serve(srv.TakeModel, "take_model", self._take)

    def expire(self) -> None:
        self._incoming.expire()
        outdated = self._offered is not self._teacher.store.model
        if outdated or time.monotonic() - self._asked_at > IDLE_SECONDS:
            self._offer = self._offered = None

    def drop(self) -> None:
        self._incoming.expire(0)
        self._offer = self._offered = None

    def _give(self, request: Any, reply: Any) -> None:
        with self._offering:
            model, offer = self._teacher.store.model, self._offer
            if offer is None or self._offered is not model:
                offer = Offer(encode_for_sharing(model), model.version)
            self._asked_at, self._offer, self._offered = time.monotonic(), offer, model
        offer.fill(request, reply)

    def _take(self, request: Any, reply: Any) -> None:
        transfer = self._incoming.take(request.transfer_id, request.sha256, request.total_size)
        if (content := transfer.add(request.offset, request.data)) is None:
            self._incoming.keep(transfer)
            reply.transfer_id = transfer.id
            reply.message = f"{transfer.received.tell()} of {transfer.size} bytes have come"
            return
        if (request.restore and request.replace) or (request.names and not request.restore):
            raise InvalidInputError("give `restore` without `replace`, and `names` only with it")
        restore = list(request.names) if request.restore else None
        try:
            version, report = self._teacher.take(
                content, request.replace, request.dry_run, self._node.settings.method, restore
            )
        except BusyError:
            if request.transfer_id:  # so that only the last piece need come again
                transfer.received.seek(request.offset)
                self._incoming.keep(transfer)
            raise
        reply.report, reply.model_version = report_message(report), version
        reply.message = "; ".join(str(report).splitlines())
        if report.changed and not request.dry_run:
            done = "replaced the model" if request.replace else "merged a model"
            done = "restored from a model" if request.restore else done
            self._node.get_logger().info(f"{done}; {reply.message}")
