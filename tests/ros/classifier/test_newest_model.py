"""`classify` answers from the model that the learner last acknowledged, or not at all."""

import subprocess
import sys
from dataclasses import replace

import pytest
from probe import until
from tiny_networks import exported_squares

from recall_core.model.model import Model
from recall_core.networks.backbones.engine import Engine
from recall_core.teaching.photos import views_of
from recall_ros import srv
from recall_ros.base.node import LATCHED
from recall_ros.convert.images import from_rgb
from recall_ros.convert.pieces import LARGEST_PIECE, PIECE_BYTES
from recall_ros.learner.model_offer import ModelOffer
from recall_ros.msg import ErrorCode, ModelInfo

CLOCK = """
import time, rclpy
from rosgraph_msgs.msg import Clock
arguments = ["--ros-args", "--disable-external-lib-logs"]
rclpy.init(args=arguments, signal_handler_options=rclpy.SignalHandlerOptions.NO)
clock, now = rclpy.create_node("simulator").create_publisher(Clock, "/clock", 10), Clock()
while True:
    now.clock.sec += 1
    clock.publish(now)
    time.sleep(0.001)
"""


class Learner:
    """One whose topic and whose service can each fall behind."""

    def __init__(self, robot, engine, photos):
        self.robot, self.engine, self.photos = robot, engine, photos
        self.model, self.answers = Model.empty("analytic", engine.id), True
        self.sizes, self.largest = [], LARGEST_PIECE  # that were asked for, and that get through
        self.service = robot.probe.node.create_service(srv.GetModel, "get_model", self.get_model)
        self.info = robot.probe.publisher(ModelInfo, "model_info", LATCHED)

    def get_model(self, request, reply):
        self.sizes += [request.size] if request.size else []
        answers = self.answers and request.size <= self.largest
        reply.error_code = ErrorCode.OK if answers else ErrorCode.NOT_READY
        if answers:
            self.offer.fill(request, reply)
            reply.success = True
        return reply

    def teach(self, name):
        taught = self.model.taught({name: views_of(self.photos[name].taught, self.engine)})
        self.model = replace(taught, version=self.model.version + 1)
        self.offer = ModelOffer(self.model.predictor)

    def announce(self):
        self.info.publish(ModelInfo(model_id=self.model.id, version=self.model.version))

    def classify(self, name):
        images = [from_rgb(self.photos[name].taught[0])]
        return self.robot.probe.call(srv.Classify, "classify", images=images)


@pytest.fixture
def learner(running, exported, photos):
    with running(["feature", "classifier"], backbone=exported, classify_timeout=2) as robot:
        learner = Learner(robot, Engine(exported), photos)
        learner.teach("book")
        learner.announce()
        until(lambda: learner.classify("book").success, "the first model")
        yield learner


def test_an_answer_is_of_the_newest_model_that_is_known_of_or_there_is_none(learner):
    learner.teach("soap")  # its announcement is late
    reply = learner.classify("soap")
    assert (reply.model_version, reply.labels[0].name) == (2, "soap")

    learner.answers = False
    learner.announce()  # as when views are staged
    assert learner.classify("book").model_version == 2
    learner.teach("tray")
    learner.announce()
    learner.robot.status("classifier")
    assert learner.classify("tray").error_code == ErrorCode.TIMEOUT
    learner.answers = True
    assert learner.classify("tray").model_version == 3


def test_large_pieces_are_asked_for_until_one_does_not_come(running, exported, photos):
    with running(["feature", "classifier"], backbone=exported) as robot:
        learner = Learner(robot, Engine(exported), photos)
        learner.largest = PIECE_BYTES
        learner.teach("book")
        learner.announce()
        until(lambda: learner.classify("book").success, "the model")
        assert learner.sizes == [LARGEST_PIECE, PIECE_BYTES]


def test_a_model_of_resnets_size_comes_in_time_under_a_fast_simulated_clock(
    running, photos, own_cache, tmp_path
):
    wide = exported_squares(tmp_path / "wide", size=64, squares=32)
    with (
        running(["feature", "learner", "classifier"], backbone=wide, use_sim_time=True) as robot,
        subprocess.Popen([sys.executable, "-c", CLOCK]) as clock,
    ):
        try:
            until(lambda: robot.probe.node.count_publishers("/clock"), "the clock")
            for name in ("book", "soap"):
                robot.client.teach_photos({name: photos[name].taught[:8]}, confirm=True)
                assert robot.client.classify(photos[name].taught[:1])[0].name == name
            assert robot.probe.call(srv.GetModel, "get_model").total_size > 2 * LARGEST_PIECE
        finally:
            clock.terminate()
