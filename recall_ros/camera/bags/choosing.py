"""Which of a bag's topics each input takes. Only names and frames tell cameras apart."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from recall_core.errors import InvalidInputError

_TRANSPORT = re.compile(r"/(compressed|compressedDepth|zstd)$")
_ALIGNED = {"aligned", "registered"}
# Words that say which of a camera's streams a topic is, and not which camera's.
_STREAM_WORDS = {
    *("image", "raw", "rect", "rectified", "color", "colour", "rgb", "mono", "data", "camera"),
    *("depth", "stereo", "to", "info", "hw", "sw", *_ALIGNED),
}


@dataclass(frozen=True)
class Stream:
    topic: str
    frame: str

    @property
    def base(self) -> str:
        return _TRANSPORT.sub("", self.topic)

    @property
    def folder(self) -> str:
        return self.base.rpartition("/")[0]

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\W_]+", self.base.lower())

    @property
    def camera(self) -> Counter[str]:
        return Counter(word for word in self.words if word not in _STREAM_WORDS)


def choose(
    fitting: Mapping[str, Sequence[Stream]],
    topics: Mapping[str, list[str]],
    named: Collection[str],
    warn: Callable[[str], None],
) -> dict[str, str]:
    """Each input's topic: its own, or else one that belongs to the image's camera."""
    chosen: dict[str, Stream] = {}
    for kind in sorted(fitting, key=lambda kind: kind != "image"):
        streams = _one_per_base(fitting[kind])
        listed = ", ".join(stream.topic for stream in streams)
        if own := [each for topic in topics[kind] for each in fitting[kind] if each.topic == topic]:
            chosen[kind] = own[0]
            continue
        lacking = f"the bag has no {kind} on {topics[kind][0]}" if kind in named else ""
        if kind == "image":
            if len(streams) > 1:
                advice = f"set image_topic to one of the bag's image topics: {listed}"
                raise InvalidInputError(f"{lacking}; {advice}" if lacking else advice)
            chosen[kind], doubt = streams[0], ""
        else:
            image = chosen["image"]
            companion, sure = _companion(kind, streams, image, fitting)
            doubt = "" if sure else f"no {kind} is clearly of the same camera as {image.topic}"
            if companion:
                chosen[kind] = companion
        if problem := lacking or (streams and doubt):
            taken = chosen[kind].topic if kind in chosen else "none"
            advice = f"; set {kind}_topic to choose from {listed}" if streams else ""
            warn(f"{problem}, so {taken} is played{advice}")
    return {kind: stream.topic for kind, stream in chosen.items()}


def _one_per_base(streams: Sequence[Stream]) -> list[Stream]:
    """A stream that was recorded raw and compressed is taken raw."""
    shortest_last = sorted(streams, key=lambda stream: stream.topic, reverse=True)
    return sorted({each.base: each for each in shortest_last}.values(), key=lambda s: s.topic)


def _companion(
    kind: str, streams: list[Stream], image: Stream, fitting: Mapping[str, Sequence[Stream]]
) -> tuple[Stream | None, bool]:
    """The one that goes with `image`, and whether that is sure."""
    others = [each for each in fitting["image"] if each.base != image.base]
    if kind == "boxes" and len(streams) == 1 and not others:
        return streams[0], True
    if kind == "camera_info":
        # By convention it lies beside its image. A depth sensor's or a second lens's will not do.
        rivals = {each.folder for each in others if each.camera != image.camera}
        beside = [each for each in streams if each.topic == f"{image.folder}/camera_info"]
        if beside and (image.folder not in rivals or _same_frame(beside[0], image)):
            return beside[0], True
        taken = {each.folder for each in [*others, *fitting["depth"]]}
        streams = [
            each
            for each in streams
            if _same_frame(each, image) or (each.folder not in taken and _no_frame(each, image))
        ]
    if namesakes := [each for each in streams if each.camera == image.camera]:
        return max(
            namesakes, key=lambda s: (_same_frame(s, image), not _ALIGNED.isdisjoint(s.words))
        ), True
    likely = [
        each
        for each in streams
        if (each.camera <= image.camera or image.camera <= each.camera)
        and (_same_frame(each, image) or _no_frame(each, image))
        and all(each.camera != other.camera for other in others)
    ]
    return (likely[0] if len(likely) == 1 else None), False


def _same_frame(one: Stream, other: Stream) -> bool:
    return bool(one.frame) and one.frame == other.frame


def _no_frame(one: Stream, other: Stream) -> bool:
    return not (one.frame and other.frame)
