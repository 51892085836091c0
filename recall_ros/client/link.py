"""Calls to one robot's nodes, which end when the node does."""

from collections.abc import Iterable
from typing import Any

from recall_ros import srv
from recall_ros.base.calls import Check, call, client_of
from recall_ros.convert.errors import NotReadyError

REPLY_SECONDS = 120.0
SERVICES = {
    srv.AddViews: "add_views",
    srv.ClearViews: "clear_views",
    srv.UploadViews: "upload_views",
    srv.LearnUpload: "learn_upload",
    srv.ClearUpload: "clear_upload",
    srv.LearnNewCategories: "learn_new_categories",
    srv.PreviewViews: "preview",
    srv.NotThis: "not_this",
    srv.Calibrate: "calibrate",
    srv.Classify: "classify",
    srv.ListLessons: "list_lessons",
    srv.RemoveLessons: "remove_lessons",
    srv.MoveLesson: "move_lesson",
    srv.JoinCategories: "join_categories",
    srv.ForgetCategories: "forget_categories",
    srv.RenameCategory: "rename_category",
    srv.Undo: "undo",
    srv.SetThreshold: "set_threshold",
    srv.GetModel: "give_model",
    srv.TakeModel: "take_model",
}
# A topic by which each node is seen to live, and what to say when it ends.
SIGNS_OF_LIFE = {
    "learner": ("model_info", "the learner ended during the call; see what it now knows"),
    "classifier": ("labels", "the classifier ended during the call"),
}


class Link:
    def __init__(self, node: Any, prefix: str = "", kinds: Iterable[type] = SERVICES) -> None:
        """`prefix` goes before each name, for a robot in another namespace than the node's."""
        self._node, self._prefix = node, prefix
        self._clients = {kind: client_of(node, kind, prefix + SERVICES[kind]) for kind in kinds}

    def offers(self, *kinds: type) -> bool:
        return all(self._clients[kind].service_is_ready() for kind in kinds)

    def call(self, kind: Any, seconds: float = REPLY_SECONDS, **given: Any) -> Any:
        request = kind.Request(**given)
        if kind is srv.Classify:
            return call(self._clients[kind], request, seconds)
        return call(self._clients[kind], request, seconds, self.same_node("learner"))

    def same_node(self, role: str) -> Check:
        """A node that is killed never answers, and neither does its successor."""
        sign, ended = SIGNS_OF_LIFE[role]
        topic = self._node.resolve_topic_name(self._prefix + sign)

        def publishers() -> set[bytes]:
            return {bytes(p.endpoint_gid) for p in self._node.get_publishers_info_by_topic(topic)}

        asked = publishers()

        def check() -> None:
            now = publishers()
            if asked and (not now or now - asked):
                raise NotReadyError(ended)
            asked.update(now)

        return check
