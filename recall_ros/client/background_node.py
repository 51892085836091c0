"""A node with its own ROS context and its own thread that spins it."""

import threading
import uuid

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from recall_ros.base.node import destroy_actions


class BackgroundNode:
    def __init__(self, role: str, namespace: str) -> None:
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node(
            f"{role}_{uuid.uuid4().hex[:8]}",
            namespace=namespace,
            context=self._context,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._closed = False
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._executor.wake()
            self._thread.join()
            destroy_actions(self.node)
            self._executor.shutdown()
            self.node.destroy_node()
            self._context.try_shutdown()

    def _spin(self) -> None:
        while not self._closed:
            self._executor.spin_once(timeout_sec=0.5)
