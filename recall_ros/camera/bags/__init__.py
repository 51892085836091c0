"""Replay a bag, without writing anything anywhere."""

from recall_ros.camera.bags.files import is_bag
from recall_ros.camera.bags.replay import Event, Replay

__all__ = ["Event", "Replay", "is_bag"]
