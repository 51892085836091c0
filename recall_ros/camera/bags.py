"""Replay a ROS 2 bag, MCAP or sqlite3, as the camera node's inputs."""

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from recall_core.errors import InvalidInputError
from recall_ros.camera.inputs import type_name
from recall_ros.convert.images import is_depth

# The input's kind, its message, and the seconds to wait before handing it on.
Events = Generator[tuple[str, Any, float], None, None]

LOOP_PAUSE = 0.1


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in (".mcap", ".db3")


def open_bag(
    path: Path, topics: Mapping[str, list[str]], kinds: Mapping[str, list[type]]
) -> Events:
    """Each input takes its own topic if the bag has it, or else the only one that fits."""
    types = {type_name(kind): kind for allowed in kinds.values() for kind in allowed}
    try:
        with Reader(path) as reader:
            fitting = _topics_by_input(reader, kinds, types)
    except Exception as error:  # the storage formats raise their own errors
        raise InvalidInputError(f"cannot read the bag {path}: {error}") from error
    chosen: dict[str, str] = {}
    for kind, candidates in fitting.items():
        named = [topic for topic in topics[kind] if topic in candidates]
        if kind == "camera_info" and not named:
            # By convention it lies beside its image.
            camera = next(iter(chosen)).removesuffix("/compressed").rpartition("/")[0]
            named = [topic for topic in candidates if topic == f"{camera}/camera_info"]
        if named or len(candidates) == 1:
            chosen[(named or candidates)[0]] = kind
        elif kind == "image":
            raise InvalidInputError(
                f"set image_topic to one of the bag's image topics: {', '.join(candidates)}"
                if candidates
                else f"the bag {path} holds no colour images"
            )
    return _replay(path, chosen, types)


def _topics_by_input(
    reader: Reader, kinds: Mapping[str, list[type]], types: Mapping[str, type]
) -> dict[str, list[str]]:
    fitting: dict[str, list[str]] = {kind: [] for kind in kinds}
    for connection in reader.connections:
        if connection.msgtype not in types:
            continue
        first = next(iter(reader.messages([connection])), None)
        if first is None:
            continue
        message = deserialize_message(bytes(first[2]), types[connection.msgtype])
        for kind, allowed in kinds.items():
            fits = type(message) in allowed and is_depth(message) == (kind == "depth")
            if fits and connection.topic not in fitting[kind]:
                fitting[kind].append(connection.topic)
    return fitting


def _replay(path: Path, chosen: Mapping[str, str], types: Mapping[str, type]) -> Events:
    with Reader(path) as reader:
        connections = [c for c in reader.connections if c.topic in chosen and c.msgtype in types]
        while True:
            previous = None
            for connection, recorded, raw in reader.messages(connections):
                pause = LOOP_PAUSE if previous is None else (recorded - previous) / 1e9
                previous = recorded
                message = deserialize_message(bytes(raw), types[connection.msgtype])
                yield chosen[connection.topic], message, pause
