"""The tour through the four nodes, in real time."""

import shutil
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from camera_rate import load, with_total
from graph import Graph
from probe import Probe, until
from rclpy.action import ActionClient
from tour_route import Answer, Goal, Labelled, Outcome, Route

from recall_core.geometry.boxes import Box
from recall_ros.action import Find
from recall_ros.base import shared_memory
from recall_ros.base.node import GOALS
from recall_ros.convert.messages import nanoseconds
from recall_ros.msg import LabelArray

NAMESPACE = "tour"
WARM_UP_SECONDS, RESTING_SECONDS = 25.0, 5.0


def through_the_graph(route: Route, model: Path) -> Outcome:
    shared_memory.use_profile()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(model, folder / "model")
        graph = Graph(NAMESPACE, folder)
        stack.callback(graph.stop)
        graph.start()
        probe = Probe(NAMESPACE)
        stack.callback(probe.close)
        driver = _Driver(probe)
        until(graph.ready, "the nodes")
        nodes = {name: psutil.Process(process.pid) for name, process in graph.processes.items()}
        with probe.streaming([route.image(route.frames - 1)], route.hertz):
            until(lambda: probe.labels, "labels")
            time.sleep(WARM_UP_SECONDS)
            print("before a fixed view, % of a core:", load(nodes, RESTING_SECONDS))
        outcome = driver.drive(route)
        memory = {name: node.memory_info().rss / 1e6 for name, node in nodes.items()}
        print("resident memory, MB:", with_total(memory))
        return outcome


class _Driver:
    def __init__(self, probe: Probe) -> None:
        self._probe, self._outcome = probe, Outcome()
        self._find = ActionClient(probe.node, Find, "find", **GOALS)
        self._frames: dict[int, int] = {}  # by stamp
        self._start = 0.0
        probe.node.create_subscription(LabelArray, "labels", self._on_labels, 50)

    def drive(self, route: Route) -> Outcome:
        self._start = time.monotonic()
        for frame in range(route.frames):
            time.sleep(max(0.0, self._start + frame / route.hertz - time.monotonic()))
            for goal in route.goals(frame):
                sent = self._find.send_goal_async(Find.Goal(name=goal.name, timeout=route.dwell))
                sent.add_done_callback(partial(self._on_accepted, goal, time.monotonic()))
            now = self._probe.node.get_clock().now()
            self._frames[now.nanoseconds] = frame
            self._probe.show(route.image(frame), stamp=now.to_msg())
        time.sleep(1)
        return self._outcome

    def _on_labels(self, labels: LabelArray) -> None:
        if (frame := self._frames.get(nanoseconds(labels.header))) is not None:
            known = [(each.name, _box(each.region.roi)) for each in labels.labels if each.known]
            self._outcome.labels.append(Labelled(time.monotonic() - self._start, frame, known))

    def _on_accepted(self, goal: Goal, sent_at: float, accepted: Any) -> None:
        def on_result(ended: Any) -> None:
            if (result := ended.result().result).success:
                frame, seconds = (
                    self._frames[nanoseconds(result.header)],
                    time.monotonic() - sent_at,
                )
                self._outcome.answers[goal] = Answer(frame, _box(result.box), seconds)

        accepted.result().get_result_async().add_done_callback(on_result)


def _box(roi: Any) -> Box:
    return Box(roi.x_offset, roi.y_offset, roi.width, roi.height)
