"""Each node's line on /diagnostics."""

import time
from collections import deque
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

WINDOW_SECONDS = 3.0


class Rate:
    """Events per second, lately."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=1000)

    def tick(self) -> None:
        self._times.append(time.monotonic())

    @property
    def hertz(self) -> float:
        since = time.monotonic() - WINDOW_SECONDS
        return sum(moment > since for moment in self._times.copy()) / WINDOW_SECONDS


@dataclass
class Report:
    values: dict[str, object] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    summary: str = "running"

    def status(self, name: str) -> DiagnosticStatus:
        return DiagnosticStatus(
            name=name,
            hardware_id="recall_ros",
            level=DiagnosticStatus.WARN if self.warnings else DiagnosticStatus.OK,
            message="; ".join(self.warnings) or self.summary,
            values=[
                KeyValue(key=key, value=f"{value:.3f}" if isinstance(value, float) else str(value))
                for key, value in self.values.items()
            ],
        )
