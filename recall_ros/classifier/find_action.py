"""The `find` action. A waiting goal is a coroutine of the thread that spins, and holds no other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.task import Future

from recall_core.errors import BusyError, UnknownCategoryError
from recall_ros.action import Find
from recall_ros.base.calls import checked
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import ClassifierSettings
from recall_ros.classifier.goal import Goal
from recall_ros.classifier.model_follower import NO_MODEL, ModelFollower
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
        transforms: Transforms,
    ) -> None:
        self.goals: tuple[Goal, ...] = ()  # replaced whole, as the labeller reads it
        self._node, self._model, self._transforms = node, model, transforms
        self._next_tick: Future | None = None
        self._timer = node.every(TICK_SECONDS, self._tick)
        self._timer.cancel()
        node.serve_goals(Find, "find", self._execute, RESULT_SECONDS)

    def stop(self) -> None:
        for goal in self.goals:
            goal.stopped = True

    async def _execute(self, handle: Any) -> Find.Result:
        result = Find.Result()
        try:
            with self._admitted(handle.request) as goal:
                checked(await self._node.answer(self._check_name, goal, Find.Result()))
                await self._pursue(handle, goal, result)
            result.success = True
        except Exception as error:
            self._node.refuse(result, error)
        return result

    @contextmanager
    def _admitted(self, request: Find.Goal) -> Iterator[Goal]:
        goal = Goal(request, self._node.settings, self._node.get_clock().now().nanoseconds)
        if len(self.goals) >= MAX_GOALS:
            raise BusyError(f"{MAX_GOALS} goals of find are waiting")
        if goal.target and self._node.active:
            self._transforms.listen()
        if not self.goals:
            self._timer.reset()
        self.goals += (goal,)
        try:
            yield goal
        finally:
            self.goals = tuple(other for other in self.goals if other is not goal)
            if not self.goals:
                self._timer.cancel()

    def _check_name(self, goal: Goal, _: Find.Result) -> None:
        if goal.name not in self._model.newest(MODEL_SECONDS).names:
            raise UnknownCategoryError(f"there is no category {goal.name!r}")

    async def _pursue(self, handle: Any, goal: Goal, result: Find.Result) -> None:
        model, feedback_due = None, 0.0
        while True:
            if goal.stopped:
                raise NotReadyError("the node was deactivated during the call")
            if handle.is_cancel_requested:
                raise CanceledError("canceled")
            if model is None or model is not self._model.predictor:
                if (model := self._model.predictor) is None:
                    raise NotReadyError(NO_MODEL)
                if goal.name not in model.names:
                    raise UnknownCategoryError(f"{goal.name!r} was forgotten or renamed")
            if goal.settle(result, self._transforms):
                return
            if time.monotonic() >= feedback_due:
                feedback_due = time.monotonic() + FEEDBACK_SECONDS
                handle.publish_feedback(goal.feedback())
            if self._next_tick is None:
                self._next_tick = Future(executor=self._node.executor)
            await self._next_tick

    def _tick(self) -> None:
        due, self._next_tick = self._next_tick, None
        if due is not None:
            due.set_result(None)
