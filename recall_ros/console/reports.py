"""What the four nodes say of themselves on /diagnostics."""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from recall_core.console.health import SILENT_SECONDS
from recall_core.console.robot import Health
from recall_ros.base.settings import NODE_SETTINGS

EARLY_SECONDS = 3.0  # until then, a node may just not have been heard yet


class Reports:
    def __init__(self, node: Any) -> None:
        self._node, self._since = node, time.monotonic()
        space = node.get_namespace().rstrip("/")
        self._roles = {f"{space}/{role}_node": role for role in NODE_SETTINGS}
        self._heard: dict[str, tuple[float, DiagnosticStatus]] = {}

    def hear(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if role := self._roles.get(status.name):
                self._heard[role] = time.monotonic(), status

    def health(self) -> dict[str, Health]:
        now, heard = time.monotonic(), self._heard.copy()
        if len(heard) < len(self._roles) and now - self._since < EARLY_SECONDS:
            return {}
        present = {role for role, (at, _) in heard.items() if now - at < SILENT_SECONDS}
        if len(present) < len(self._roles):
            names = self._node.get_node_names_and_namespaces()
            present |= {self._roles.get(f"{space.rstrip('/')}/{name}", "") for name, space in names}
        for role in heard.keys() - present:  # its successor has yet to speak
            self._heard.pop(role, None)
        health = {role: Health(role in present) for role in NODE_SETTINGS}
        for role, (at, status) in heard.items():
            values = {pair.key: pair.value for pair in status.values}
            warns = status.level != DiagnosticStatus.OK
            health[role] = Health(role in present, now - at, status.message, warns, values)
        return health
