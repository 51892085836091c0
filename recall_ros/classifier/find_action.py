"""The `find` action. A waiting goal is a coroutine of the thread that spins, and holds no other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.qos import QoSProfile
from rclpy.task import Future

from recall_core.errors import BusyError, UnknownCategoryError
from recall_ros.action import Find
from recall_ros.base.calls import checked
from recall_ros.base.node import GOALS, RecallNode, conclude
from recall_ros.base.settings import ClassifierSettings
from recall_ros.classifier.locator import Locator
from recall_ros.classifier.model_follower import NO_MODEL, ModelFollower
from recall_ros.classifier.search import Search
from recall_ros.classifier.transforms import Transforms
from recall_ros.convert.errors import CanceledError, NotReadyError

MAX_GOALS = 32
TICK_SECONDS = 0.05
FEEDBACK_SECONDS = 0.25
MODEL_SECONDS = 2.0  # how long a goal may hold a thread, to learn which names there are
RESULT_SECONDS = 60  # each status message lists every goal whose result is still kept


class FindAction:
    def __init__(
        self,
        node: RecallNode[ClassifierSettings],
        model: ModelFollower,
        locator: Locator,
        transforms: Transforms,
    ) -> None:
        self.searches: tuple[Search, ...] = ()  # replaced whole, as the labeller reads it
        self._node, self._model, self._locator, self._transforms = node, model, locator, transforms
        self._next_tick: Future | None = None
        self._timer = node.every(TICK_SECONDS, self._tick)
        self._timer.cancel()
        ActionServer(
            node,
            Find,
            "find",
            self._execute,
            callback_group=node.concurrent,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            feedback_pub_qos_profile=QoSProfile(depth=2 * MAX_GOALS),
            result_timeout=RESULT_SECONDS,
            **GOALS,
        )

    def stop(self) -> None:
        for search in self.searches:
            search.stopped = True

    async def _execute(self, goal: Any) -> Find.Result:
        result = Find.Result()
        try:
            with self._admitted(goal.request) as search:
                checked(await self._node.answer(self._check_name, search, Find.Result()))
                await self._pursue(goal, search, result)
            result.success = True
        except Exception as error:
            self._node.refuse(result, error)
        return conclude(goal, result)

    @contextmanager
    def _admitted(self, request: Find.Goal) -> Iterator[Search]:
        search = Search(request, self._node.settings, self._node.get_clock().now().nanoseconds)
        if len(self.searches) >= MAX_GOALS:
            raise BusyError(f"{MAX_GOALS} goals of find are waiting")
        if search.target and self._node.active:
            self._transforms.listen()
        if not self.searches:
            self._timer.reset()
        self.searches += (search,)
        try:
            yield search
        finally:
            self.searches = tuple(other for other in self.searches if other is not search)
            if not self.searches:
                self._timer.cancel()

    def _check_name(self, search: Search, _: Find.Result) -> None:
        if search.name not in self._model.newest(MODEL_SECONDS).names:
            raise UnknownCategoryError(f"there is no category {search.name!r}")

    async def _pursue(self, goal: Any, search: Search, result: Find.Result) -> None:
        model, feedback_due = None, 0.0
        while True:
            if search.stopped:
                raise NotReadyError("the node was deactivated during the call")
            if goal.is_cancel_requested:
                raise CanceledError("canceled")
            if model is None or model is not self._model.predictor:
                if (model := self._model.predictor) is None:
                    raise NotReadyError(NO_MODEL)
                if search.name not in model.names:
                    raise UnknownCategoryError(f"{search.name!r} was forgotten or renamed")
            if search.settle(result, self._locator, self._transforms):
                return
            if time.monotonic() >= feedback_due:
                feedback_due = time.monotonic() + FEEDBACK_SECONDS
                goal.publish_feedback(search.feedback())
            if self._next_tick is None:
                self._next_tick = Future(executor=self._node.executor)
            await self._next_tick

    def _tick(self) -> None:
        due, self._next_tick = self._next_tick, None
        if due is not None:
            due.set_result(None)
