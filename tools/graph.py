"""Run the installed nodes as processes, where `ros2 launch` is not to be had."""

import json
import re
import signal
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_path

from recall_core.console.server.access import read_secret
from recall_ros.base.settings import ALL_SETTINGS, NODE_SETTINGS
from recall_ros.launching.arguments import parameter_files


def executable(name: str) -> str:
    return str(Path(get_package_prefix("recall_ros")) / "lib" / "recall_ros" / name)


class Graph:
    """Each of `parameters` goes to the nodes that have it. Logs and the model go to `folder`."""

    def __init__(
        self, namespace: str, folder: Path, preset: str = "", **parameters: object
    ) -> None:
        self.namespace, self.folder, self._preset = namespace, folder, preset
        self.parameters = {
            "model_dir": folder / "model",
            "console_secret_file": folder / "secret",
            **parameters,
        }
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, nodes: Iterable[str] = NODE_SETTINGS, prefix: Sequence[str] = ()) -> None:
        defaults = get_package_share_path("recall_ros") / "config" / "recall.yaml"
        shipped = parameter_files(str(defaults), self._preset, defaults)
        for node in nodes:
            own = self.folder / f"{node}.yaml"
            own.write_text(self._parameter_file(node))
            command = [*prefix, executable(f"{node}_node"), "--ros-args"]
            command += ["-r", f"__ns:=/{self.namespace}", "--disable-external-lib-logs"]
            for file in (*shipped, own):
                command += ["--params-file", str(file)]
            with (self.folder / f"{node}.log").open("ab") as log:
                # Without our terminal, the console cannot print its link amid our own output.
                self.processes[node] = subprocess.Popen(
                    command, stdout=log, stderr=log, start_new_session=node == "console"
                )

    def stop(self, nodes: Iterable[str] | None = None) -> list[int]:
        """Ctrl-C, and the exit statuses."""
        stopping = [self.processes.pop(node) for node in list(nodes or self.processes)]
        for process in stopping:
            process.send_signal(signal.SIGINT)
        for process in stopping:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
        return [process.wait() for process in stopping]

    def check(self) -> None:
        if any(process.poll() is not None for process in self.processes.values()):
            raise ChildProcessError("a node has ended")

    def ready(self) -> bool:
        """Whether the slowest node to start is up. A node that gave up is an error."""
        self.check()
        return " runs on " in self.log("feature")

    def addresses(self) -> list[str]:
        """The console's, without the secret; none until it has logged them."""
        self.check()
        said = re.findall(r"the console is at (.*?);", self.log("console"))
        return list(said[-1].split(" and ")) if said else []

    def link(self) -> str:
        """The first of those, or empty."""
        return next(iter(self.addresses()), "")

    def secret(self) -> str:
        return read_secret(Path(str(self.parameters["console_secret_file"])).expanduser())

    def log(self, *nodes: str) -> str:
        paths = (self.folder / f"{node}.log" for node in nodes or ALL_SETTINGS)
        return "".join(path.read_text() for path in paths if path.exists())

    def _parameter_file(self, node: str) -> str:
        names = {"use_sim_time", *(field.name for field in fields(ALL_SETTINGS[node]))}
        values = {name: value for name, value in self.parameters.items() if name in names}
        content = {f"/**/{node}_node": {"ros__parameters": {"autostart": True, **values}}}
        return json.dumps(content, default=str, ensure_ascii=False, indent=1)  # JSON is YAML
