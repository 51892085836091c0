"""Sets `known_threshold` to the one that the learner keeps with the model."""

from rclpy.parameter import Parameter

from recall_ros.base.node import LATCHED, RecallNode
from recall_ros.base.settings import ClassifierSettings
from recall_ros.msg import SavedThreshold


class ThresholdFollower:
    def __init__(self, node: RecallNode[ClassifierSettings]) -> None:
        self._node = node
        self._own: float | None = None  # the parameter's value from before, while one is saved
        node.create_subscription(SavedThreshold, "saved_threshold", self._follow, LATCHED)

    def _follow(self, told: SavedThreshold) -> None:
        if told.saved:
            if self._own is None:
                self._own = self._node.settings.known_threshold
                self._node.get_logger().info(
                    f"known_threshold is {told.threshold:g}, as saved with the model, and not "
                    f"{self._own:g}; set_threshold with `reset` removes that"
                )
            self._set(told.threshold)
        elif self._own is not None:
            self._set(self._own)
            self._own = None

    def _set(self, threshold: float) -> None:
        self._node.set_parameters([Parameter("known_threshold", value=threshold)])
