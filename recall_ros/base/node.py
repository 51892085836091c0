"""What the four nodes share: the lifecycle, replies and warnings."""

import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any, Generic

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.task import Future

from recall_core.errors import OUT_OF_MEMORY, RecallError
from recall_ros.base.calls import CALLS
from recall_ros.base.diagnostics import Report
from recall_ros.base.parameters import Parameters, Settings
from recall_ros.base.workers import Item, Worker, join
from recall_ros.convert.errors import NotReadyError, code_of
from recall_ros.msg import ErrorCode

NEWEST = QoSProfile(depth=1)
RESULTS = QoSProfile(depth=10)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

WARNING_INTERVAL = 30.0
WARNING_LIFETIME = 3.0
CALL_THREADS = 8
WAITING_CALLS = 256
GOALS = {f"{part}_service_qos_profile": CALLS for part in ("goal", "result", "cancel")}
FEEDBACK = QoSProfile(depth=64)  # two for each goal that may run
EXIT_SECONDS = 1.0

Handler = Callable[[Any, Any], None]


class RecallNode(LifecycleNode, Generic[Settings]):
    """One thread spins. Whatever blocks runs in a worker, so no call stalls the frames."""

    # How long deactivation waits for work that cannot be interrupted, such as building a network.
    stop_seconds: float | None = 5.0

    def __init__(self, name: str, defaults: Settings) -> None:
        super().__init__(name)
        self.configured = False
        self.active = False
        self.fault: Exception | None = None  # why the last transition failed
        self._destroyed = False
        self.parameters = Parameters(self, defaults, lambda: self.configured)
        self.concurrent = ReentrantCallbackGroup()
        self._while_configured = ExitStack()
        self._while_active = ExitStack()
        self._warnings: dict[str, tuple[float, str]] = {}
        self._warned_at: dict[str, float] = {}
        self._calls = Worker[Callable[[], None]](
            lambda call: call(), self.warn, CALL_THREADS, WAITING_CALLS
        )
        self._workers: list[Worker[Any]] = []
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RESULTS)
        self.every(1.0, self._publish_diagnostics)

    @property
    def settings(self) -> Settings:
        return self.parameters.current

    def load(self, undo: ExitStack) -> None:
        """On `configure`. What is put on `undo` runs on `cleanup`."""

    def start(self, undo: ExitStack) -> None:
        """On `activate`. What is put on `undo` runs on `deactivate`."""

    def report(self) -> Report:
        raise NotImplementedError

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        self.get_logger().info(self.parameters.describe())
        self.configured = self._attempt(self.load, self._while_configured)
        return _outcome(self.configured)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        for worker in (self._calls, *self._workers):
            worker.start()
        self._while_active.callback(self._stop_work, self.stop_seconds)
        self.active = self._attempt(self.start, self._while_active)
        return _outcome(self.active)

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.active = False
        self._while_active.close()
        return _outcome(True)

    def on_cleanup(self, state: Any) -> TransitionCallbackReturn:
        self.configured = False
        self._while_configured.close()
        return _outcome(True)

    def on_shutdown(self, state: Any) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        """Release what rclpy forgets to. While anything holds the node, Fast DDS keeps its
        shared memory, with the last crops in it, and leaves that behind in /dev/shm.
        """
        self.active, self._destroyed = False, True
        self._stop_work(EXIT_SECONDS)
        destroy_actions(self)
        super().destroy_node()
        self._state_machine.destroy_when_not_in_use()

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer that also runs while simulated time stands still."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def worker(self, work: Callable[[Item], None]) -> Worker[Item]:
        """A thread for the newest item, which runs while the node is active."""
        self._workers.append(worker := Worker(work, self.warn))
        return worker

    def listen(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        """Receive the newest message of `topic` while the node is active."""
        self.create_subscription(
            kind, topic, lambda message: callback(message) if self.active else None, NEWEST
        )

    def listen_when(
        self, wanted: Callable[[], object], kind: type, topic: str, callback: Callable[[Any], None]
    ) -> None:
        """As `listen`, for a topic that is seldom needed: only what is `wanted` gets parsed."""

        def receive(serialized: bytes) -> None:
            if self.active and wanted():
                callback(deserialize_message(serialized, kind))

        self.create_subscription(kind, topic, receive, NEWEST, raw=True)

    def serve(self, kind: type, name: str, handler: Handler) -> None:
        async def callback(request: Any, reply: Any) -> Any:
            return await self.answer(handler, request, reply)

        self.create_service(kind, name, callback, qos_profile=CALLS, callback_group=self.concurrent)

    def serve_goals(
        self, kind: type, name: str, execute: Callable[[Any], Awaitable[Any]], kept: int = 900
    ) -> None:
        """`execute` takes a goal, and gives its result, which is `kept` for so many seconds."""

        async def callback(goal: Any) -> Any:
            result = await execute(goal)
            if result.success:
                goal.succeed()
            elif result.error_code == ErrorCode.CANCELED:
                goal.canceled()
            else:
                goal.abort()
            return result

        ActionServer(
            self,
            kind,
            name,
            callback,
            callback_group=self.concurrent,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            feedback_pub_qos_profile=FEEDBACK,
            result_timeout=kept,
            **GOALS,
        )

    async def answer(self, handler: Handler, request: Any, reply: Any) -> Any:
        """Have `handler` fill `reply`, in one of the threads for calls."""
        executor = self.executor
        finished = Future(executor=executor)

        def work() -> None:
            try:
                if not self.active:
                    raise NotReadyError(f"{self.get_name()} is not active")
                handler(request, reply)
                reply.success = True
            except Exception as error:
                self.refuse(reply, error)
            finished.set_result(None)
            executor.wake()

        if not self.active:
            work()
        elif self._calls.full:
            reply.error_code, reply.message = ErrorCode.BUSY, f"{WAITING_CALLS} calls are waiting"
        else:
            self._calls.offer(work)
            await finished
        return reply

    def refuse(self, reply: Any, error: Exception) -> None:
        """This is where exceptions become error codes."""
        reply.error_code, reply.message = code_of(error), self._explained(error)

    def warn(self, problem: Exception | str) -> None:
        """Show a problem on /diagnostics while it lasts, and now and then in the log."""
        if self._destroyed:  # whatever was under way fails
            return
        text, now = str(problem), time.monotonic()
        # Numbers change from frame to frame while the cause stays.
        cause = "".join(filter(str.isalpha, text))[:80]
        self._warnings[cause] = now, text
        if now - self._warned_at.get(cause, -WARNING_INTERVAL) >= WARNING_INTERVAL:
            self._warned_at[cause] = now
            self.get_logger().warning(
                text if isinstance(problem, str) else self._explained(problem)
            )

    def _stop_work(self, patience: float | None) -> None:
        for worker in self._workers:
            worker.cancel()
        for call in self._calls.cancel():
            call()  # is refused, as the node is not active
        if not join([self._calls, *self._workers], patience):
            self.warn("some work cannot be interrupted; its result will be dropped")

    def _explained(self, error: Exception) -> str:
        if isinstance(error, RecallError):
            return str(error)
        if isinstance(error, MemoryError):
            return OUT_OF_MEMORY
        if not self._destroyed:
            self.get_logger().error("".join(traceback.format_exception(error)))
        return f"internal error: {error!r}"

    def _attempt(self, step: Callable[[ExitStack], None], undo: ExitStack) -> bool:
        self.fault = None
        try:
            step(undo)
        except Exception as error:  # rclpy would swallow it without a word
            undo.close()
            self.get_logger().error(self._explained(error))
            self.fault = error
        return self.fault is None

    def _publish_diagnostics(self) -> None:
        report = self.report() if self.active else Report(summary="not active")
        now = time.monotonic()
        for cause, (moment, text) in list(self._warnings.items()):
            if now - moment < WARNING_LIFETIME:
                report.warnings.append(text)
            elif now - moment > WARNING_INTERVAL:
                del self._warnings[cause]
                self._warned_at.pop(cause, None)
        message = DiagnosticArray(status=[report.status(self.get_fully_qualified_name())])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)


def destroy_actions(node: Any) -> None:
    """rclpy's `destroy_node` leaves these, and they keep the node alive."""
    for waitable in list(node.waitables):
        if isinstance(waitable, ActionClient | ActionServer):
            waitable.destroy()


def _outcome(success: bool) -> TransitionCallbackReturn:
    return TransitionCallbackReturn.SUCCESS if success else TransitionCallbackReturn.FAILURE
