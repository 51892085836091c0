"""The client, with the few calls that only the console makes."""

from collections.abc import Callable, Iterable
from functools import partial

from scipy.special import logit

from recall_core.arrays import Rgb
from recall_core.console.jobs import Job
from recall_core.console.robot import Knowledge
from recall_core.geometry.boxes import corners_of
from recall_core.perception.objects import Objects
from recall_core.teaching.draft import NEW
from recall_core.teaching.preview import Preview
from recall_core.teaching.showing import Networks
from recall_ros import srv
from recall_ros.action import Capture, Teach
from recall_ros.base.calls import DISCOVERY_SECONDS, MAX_TIMEOUT, call
from recall_ros.client.backbone import BackboneClient
from recall_ros.convert import messages
from recall_ros.convert.images import compressed, to_rgb
from recall_ros.convert.lessons import preview_of
from recall_ros.msg import ModelInfo

VIEW_INTERVAL = 0.25  # seconds; the usual 16 or 20 views then leave time to turn the object
FINDER_SECONDS = 60.0


class ConsoleClient(BackboneClient):
    """It stages in a draft of its own, so that nobody else learns views that are being checked."""

    knowledge: Knowledge | None = None
    _draft_id = ""

    def __init__(self, namespace: str) -> None:
        super().__init__(namespace)
        self._finder = self._node.create_client(srv.FindObjects, "find_objects")

    def caught_up(self) -> Knowledge:
        self._newest_info()
        assert self.knowledge is not None  # it is set before that returns
        return self.knowledge

    def capture(self, name: str, track_id: int, job: Job) -> list[Rgb]:
        def told(feedback: Capture.Feedback) -> None:
            job.note("capturing", len(feedback.seen), feedback.total)

        goal = Capture.Goal(name=name, track_id=track_id, interval=VIEW_INTERVAL)
        goal.draft_id = self._open_draft()
        result = self._pursue("capture", goal, MAX_TIMEOUT, told, job.canceled)
        self._follow(result.draft_id, lambda staged: name in staged)
        return list(map(to_rgb, result.crops))

    def add_photos(self, name: str, images: Iterable[Rgb], job: Job) -> None:
        batches = list(self._batches(images))
        job.progress("studying")
        for batch in batches:
            reply = self._link.call(
                srv.AddViews, name=name, images=batch, draft_id=self._open_draft()
            )
            self._follow(reply.draft_id, lambda staged: name in staged)

    def clear_staged(self, name: str) -> None:
        self.clear_views(name, draft_id=self._open_draft())
        self._follow(self._draft_id, lambda staged: name not in staged)

    def networks(self, job: Job) -> Networks:
        def find(image: Rgb) -> Objects:
            request = srv.FindObjects.Request(image=compressed(image))
            found = call(self._finder, request, FINDER_SECONDS, job.check).objects
            corners = corners_of(messages.box_of(each.region) for each in found)
            return Objects.at(corners, ratings=logit([each.likelihood for each in found]))

        return self.networks_with(find, partial(job.progress, "studying"))

    def preview_staged(self, names: list[str]) -> list[Preview]:
        reply = self._link.call(srv.PreviewViews, names=names, draft_id=self._open_draft())
        return list(map(preview_of, reply.previews))

    def learn_staged(self, names: list[str], job: Job) -> None:
        def told(feedback: Teach.Feedback) -> None:
            job.note("learning", feedback.done, feedback.total)

        # The person has read the doubts.
        goal = Teach.Goal(names=names, draft_id=self._draft_id, confirm=True)
        self._noted(self._pursue("teach", goal, MAX_TIMEOUT, told, job.canceled))

    def _open_draft(self) -> str:
        return self._draft_id if self.caught_up().staged else NEW

    def _follow(self, draft_id: str, is_current: Callable[[dict[str, int]], bool]) -> None:
        """The topic may be slower than the reply, or faster."""
        with self._informed:
            self._draft_id = draft_id
            self._informed.wait_for(lambda: is_current(self._staged(self._info)), DISCOVERY_SECONDS)
            self._on_info(self._info)

    def _staged(self, info: ModelInfo) -> dict[str, int]:
        own = (draft for draft in info.drafts if draft.id == self._draft_id)
        return {category.name: category.views for draft in own for category in draft.categories}

    def _on_info(self, info: ModelInfo) -> None:
        known = {category.name: category.views for category in info.categories}
        with self._informed:
            staged = self._staged(info)
            self.knowledge = Knowledge(info.version, info.method, known, staged, info.undo_steps)
            super()._on_info(info)
