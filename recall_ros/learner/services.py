"""What the learner's groups of services share."""

from collections.abc import Callable
from typing import Any

from recall_core.teaching.teacher import Teacher
from recall_ros.base.node import RecallNode
from recall_ros.base.settings import LearnerSettings


class Services:
    def __init__(self, node: RecallNode[LearnerSettings], teacher: Callable[[], Teacher]) -> None:
        """Each `configure` makes a new teacher."""
        self._node, self._current_teacher = node, teacher

    @property
    def _teacher(self) -> Teacher:
        return self._current_teacher()

    def _changed(self, reply: Any, version: int, message: str) -> None:
        reply.model_version, reply.message = version, message
        self._node.get_logger().info(message)
