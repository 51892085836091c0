"""`classify` answers from the model that the learner last acknowledged, or not at all."""

from dataclasses import replace

import pytest
from probe import until

from recall_core.model.model import Model
from recall_core.networks.backbones.engine import Engine
from recall_core.teaching.photos import views_of
from recall_ros import srv
from recall_ros.base.node import LATCHED
from recall_ros.convert.images import from_rgb
from recall_ros.learner.model_offer import ModelOffer
from recall_ros.msg import ErrorCode, ModelInfo


class Learner:
    """One whose topic and whose service can each fall behind."""

    def __init__(self, robot, engine, photos):
        self.robot, self.engine, self.photos = robot, engine, photos
        self.model, self.answers = Model.empty("analytic", engine.id), True
        self.service = robot.probe.node.create_service(srv.GetModel, "get_model", self.get_model)
        self.info = robot.probe.publisher(ModelInfo, "model_info", LATCHED)

    def get_model(self, request, reply):
        reply.error_code = ErrorCode.OK if self.answers else ErrorCode.NOT_READY
        if self.answers:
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
