"""The learner's actions: its calls, with progress and cancel."""

from collections.abc import Callable
from typing import Any

from recall_ros.base.node import RecallNode
from recall_ros.convert.errors import CanceledError

Tell = Callable[[Any], None]  # takes the feedback, and raises if the goal is canceled


def serve_action(
    node: RecallNode[Any], kind: Any, name: str, work: Callable[[Any, Any, Tell], None]
) -> None:
    async def execute(goal: Any) -> Any:
        told = None

        def tell(feedback: Any) -> None:
            nonlocal told
            if goal.is_cancel_requested:
                raise CanceledError("canceled; the model is as it was")
            if told != feedback:
                told = feedback
                goal.publish_feedback(feedback)

        return await node.answer(
            lambda request, reply: work(request, reply, tell), goal.request, kind.Result()
        )

    node.serve_goals(kind, name, execute)
