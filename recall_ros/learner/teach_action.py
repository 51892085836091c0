"""The `teach` action: the learner's teaching, with progress and cancel."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse

from recall_core.arrays import Progress
from recall_ros.action import Teach
from recall_ros.base.node import RecallNode, conclude
from recall_ros.convert.errors import CanceledError


def serve_teach(node: RecallNode[Any], learn: Callable[[Any, Any, Progress], None]) -> ActionServer:
    async def execute(goal: Any) -> Teach.Result:
        told = None

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal told
            if goal.is_cancel_requested:
                raise CanceledError("canceled; the model is as it was")
            if told != (stage, done):
                told = (stage, done)
                goal.publish_feedback(Teach.Feedback(stage=stage, done=done, total=total))

        result = await node.answer(
            lambda request, reply: learn(request, reply, progress), goal.request, Teach.Result()
        )
        return conclude(goal, result)

    return ActionServer(
        node,
        Teach,
        "teach",
        execute,
        callback_group=node.concurrent,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
    )
