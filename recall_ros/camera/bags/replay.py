"""A bag's messages as the camera node's inputs, over and over."""

from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message

from recall_core.errors import OUT_OF_MEMORY, InvalidInputError
from recall_ros.base.workers import check_stopped
from recall_ros.camera.bags.choosing import Stream, choose
from recall_ros.camera.bags.files import bag_files
from recall_ros.camera.bags.records import Record, Wanted, read
from recall_ros.convert.images import is_depth
from recall_ros.convert.messages import type_name

# The input's kind, its message, and the seconds to wait before handing it on.
Event = tuple[str, Any, float]

LOOP_PAUSE = 0.1
LONGEST_PAUSE = 5.0  # a recorder's clock may jump by years when it is first set


class Replay(Iterator[Event]):
    def __init__(
        self,
        path: Path,
        topics: Mapping[str, list[str]],
        kinds: Mapping[str, list[type]],
        named: Collection[str] = (),
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`named` are the inputs whose topic the user set. `warn` hears of each problem once."""
        self._path, self._files, self._kinds = path, bag_files(path), kinds
        self._types = {type_name(kind): kind for allowed in kinds.values() for kind in allowed}
        self._problems: list[str] = []
        self._warn = warn
        if not self._files:
            raise InvalidInputError(f"the bag {path} has no .mcap, .db3 or .bag file")
        fitting = self._survey(topics["depth"])
        if not fitting["image"]:
            empty = f"the bag {path} holds no colour images"
            raise InvalidInputError(self._problems[0] if self._problems else empty)
        chosen = choose(fitting, topics, named, self._warn_once)
        self.image_topic = chosen["image"]
        self._events = self._loop({topic: kind for kind, topic in chosen.items()})

    def __next__(self) -> Event:
        return next(self._events)

    def close(self) -> None:
        self._events.close()

    def _survey(self, depth_topics: list[str]) -> dict[str, list[Stream]]:
        """The topics that each input could take."""
        fitting: dict[str, list[Stream]] = {kind: [] for kind in self._kinds}
        seen = set[str]()
        for record in self._records(lambda _, kind: kind in self._types, sample=True):
            if record.topic not in seen and (message := self._message(record)) is not None:
                seen.add(record.topic)
                on_depth_topic = "depth" in record.topic.lower() or record.topic in depth_topics
                depth = is_depth(message, on_depth_topic)
                stream = Stream(record.topic, message.header.frame_id.lstrip("/"))
                for kind, allowed in self._kinds.items():
                    if type(message) in allowed and depth == (kind == "depth"):
                        fitting[kind].append(stream)
        return fitting

    def _loop(self, inputs: Mapping[str, str]) -> Generator[Event, None, None]:
        def wanted(topic: str, kind: str) -> bool:
            return topic in inputs and self._types.get(kind) in self._kinds[inputs[topic]]

        while True:
            previous = None
            for record in self._records(wanted):
                if (message := self._message(record)) is not None:
                    pause = LOOP_PAUSE if previous is None else (record.time - previous) / 1e9
                    previous = record.time
                    yield inputs[record.topic], message, min(max(pause, 0.0), LONGEST_PAUSE)
            if previous is None:
                raise InvalidInputError(f"the bag {self._path} can no longer be read")

    def _records(self, wanted: Wanted, sample: bool = False) -> Iterator[Record]:
        for file in self._files:
            for record in read(file, wanted, self._warn_once, sample):
                check_stopped()
                yield record

    def _message(self, record: Record) -> Any:
        try:
            return deserialize_message(record.cdr(), self._types[record.type])
        except MemoryError:
            self._warn_once(f"{OUT_OF_MEMORY} for messages on {record.topic}, which are left out")
        except Exception:  # each library has its own
            self._warn_once(f"messages on {record.topic} are no valid {record.type}, and left out")
        return None

    def _warn_once(self, problem: str) -> None:
        if problem not in self._problems:
            self._problems.append(problem)
            self._warn(problem)
