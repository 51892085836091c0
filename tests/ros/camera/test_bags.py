"""Bags as recorders, crashes and repair tools leave them. A frame's stamp is its number."""

import random
import re
import shutil
import sqlite3
import struct
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import mcap.writer
import numpy as np
import pytest
from rclpy.serialization import serialize_message
from ros_images import compressed_forms, millimetres, raw
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CameraInfo, CompressedImage

from recall_core import InvalidInputError
from recall_ros.camera.bags import Replay, is_bag, records
from recall_ros.camera.intake import INPUT_KINDS, TRANSPORTS
from recall_ros.convert.encodings.transports import zstd
from recall_ros.convert.images import from_rgb, to_rgb
from recall_ros.convert.messages import type_name

ALL = list(range(12))
MCAP, SQLITE = rosbag2.StoragePlugin.MCAP, rosbag2.StoragePlugin.SQLITE3
PACKING, INDEXES = mcap.writer.CompressionType, mcap.writer.IndexType
types = cache(get_typestore)


def picture(number):
    return np.random.default_rng(number).integers(1, 256, (96, 96, 3), np.uint8)


def frames(numbers=ALL):
    for number in numbers:
        message = from_rgb(picture(number))
        message.header.stamp.sec = number
        yield "/eye/image", (number + 1) * 10**8, message


def write_ros2(folder, messages, storage=MCAP, mode="NONE"):
    writer = rosbag2.Writer(folder, version=8, storage_plugin=storage)
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in messages:
            if topic not in connections:
                kind, store = type_name(type(message)), types(Stores.ROS2_JAZZY)
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time, serialize_message(message))
    return next(folder.glob(f"{folder.name}*"))


def write_mcap(path, numbers=ALL, **options):
    """With the library of the format's makers."""
    with path.open("wb") as file:
        writer = mcap.writer.Writer(file, **{"chunk_size": 100_000} | options)
        writer.start("ros2")
        schema = writer.register_schema("sensor_msgs/msg/Image", "ros2msg", b"")
        channel = writer.register_channel("/eye/image", "cdr", schema)
        for _, time, message in frames(numbers):
            writer.add_message(channel, time, serialize_message(message), time)
        writer.finish()
    return path


def ros1_header(number):
    return struct.pack("<4I3s", 99, number, 0, 3, b"eye")


def ros1_image(number):
    layout = struct.pack("<3I4sB2I", 96, 96, 4, b"rgb8", 0, 288, 96 * 288)
    return ros1_header(number) + layout + picture(number).tobytes()


def write_ros1(path, compression=None, appended=b""):
    writer, store = rosbag1.Writer(path), types(Stores.ROS1_NOETIC)
    writer.chunk_threshold = 100_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        info = writer.add_connection(
            "eye/camera_info", "sensor_msgs/msg/CameraInfo", typestore=store
        )
        numbers = struct.pack("<3I9sI35d", 96, 96, 9, b"plumb_bob", 5, *range(35)) + bytes(25)
        writer.write(info, 1, ros1_header(0) + numbers)
        image = writer.add_connection("eye/image", "sensor_msgs/msg/Image", typestore=store)
        for number in ALL:
            writer.write(image, (number + 1) * 10**8, ros1_image(number) + appended)
    return path


def replay(path, warnings, **named):
    topics = {kind: [named.get(kind, f"/recall/{kind}")] for kind in INPUT_KINDS}
    for kind, transports in TRANSPORTS.items():
        topics[kind] += [f"{topics[kind][0]}/{name}" for name in transports]
    assert is_bag(path)
    return closing(Replay(path, topics, INPUT_KINDS, named, warnings.append))


def played(path):
    """One round's frames, and two rounds' warnings. Each pixel is right, and no file touched."""
    folder = path if path.is_dir() else path.parent
    before = {file: file.stat().st_mtime_ns for file in [folder, *folder.iterdir()]}
    numbers, warnings = [], []
    with replay(path, warnings) as bag:
        for kind, message, _ in bag:
            if kind == "image":
                numbers.append(message.header.stamp.sec)
                assert (to_rgb(message) == picture(numbers[-1])).all()
                if numbers.count(numbers[0]) == 3:
                    break
    assert before == {file: file.stat().st_mtime_ns for file in [folder, *folder.iterdir()]}
    return numbers[: len(numbers) // 2], warnings


@pytest.mark.parametrize("mode", ["NONE", "MESSAGE"])
@pytest.mark.parametrize("storage", [MCAP, SQLITE])
def test_a_bag_plays_whatever_became_of_its_metadata(tmp_path, monkeypatch, storage, mode):
    file = write_ros2(bag := tmp_path / "a bag", frames(), storage, mode)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    metadata = bag / "metadata.yaml"
    assert played(bag) == played(metadata) == played(file) == (ALL, [])
    file.rename(bag / f"WHY?#%20{file.name.upper()}")
    for text in (metadata.read_text(), "", "{["):
        metadata.write_text(text)
        assert played(bag) == (ALL, [])
    metadata.unlink()
    assert played(bag) == (ALL, [])


def test_split_files_play_in_order_and_once_each(tmp_path):
    for number in ALL:
        write_mcap(tmp_path / f"run_{number}.mcap", [number])
    whole = (tmp_path / "run_3.mcap").read_bytes()
    (tmp_path / "run_3.mcap.zstd").write_bytes(zstd.compress(whole)[:99])
    (tmp_path / "run_12.mcap").touch()
    numbers, [warning] = played(tmp_path)
    assert numbers == ALL
    assert f"`mcap recover {tmp_path}/run_12.mcap" in warning


@pytest.mark.parametrize(
    "options",
    [
        {"compression": PACKING.LZ4},
        {"use_chunking": False},
        {"index_types": INDEXES.NONE, "use_statistics": False, "repeat_channels": False},
        {"index_types": INDEXES.CHUNK},
        {"repeat_channels": False},
        {"repeat_schemas": False},
    ],
    ids=str,
)
def test_an_mcap_file_needs_no_part_of_its_summary(tmp_path, options):
    assert played(write_mcap(tmp_path / "a.mcap", **options)) == (ALL, [])


def test_messages_play_by_time_or_without_an_index_as_they_were_written(tmp_path):
    shuffled = random.Random(0).sample(ALL, len(ALL))
    assert played(write_mcap(tmp_path / "a.mcap", shuffled)) == (ALL, [])
    assert played(write_mcap(tmp_path / "b.mcap", shuffled, use_chunking=False)) == (shuffled, [])


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
def test_a_compressed_file_is_left_to_the_user_to_unpack(tmp_path, monkeypatch, storage):
    file = write_ros2(bag := tmp_path / "a bag", frames(), storage, "FILE")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    with pytest.raises(InvalidInputError, match=re.escape(f"`zstd -d '{file}'`")):
        played(bag)
    file.with_suffix("").write_bytes(zstd.decompress(file.read_bytes()))
    assert played(bag) == (ALL, [])


def test_a_database_that_must_be_sorted_is_not_sorted_on_the_disk(tmp_path):
    large = from_rgb(np.zeros((1000, 1000, 3), np.uint8))
    file = write_ros2(tmp_path / "bag", [("/image", time, large) for time in range(6)], SQLITE)
    with closing(sqlite3.connect(file)) as database:
        database.execute("DROP INDEX timestamp_idx")
    before = set(Path("/proc/self/fd").iterdir())
    with replay(file, []) as bag:
        next(bag)
        opened = {str(each.resolve()) for each in set(Path("/proc/self/fd").iterdir()) - before}
    assert not [name for name in opened if name.endswith("(deleted)")]  # as SQLite's own are


WRITERS = {
    "mcap in one chunk": lambda at: write_ros2(at / "bag", frames()),
    "mcap with zstd": lambda at: write_mcap(at / "a.mcap"),
    "mcap with lz4": lambda at: write_mcap(at / "a.mcap", compression=PACKING.LZ4),
    "mcap without chunks": lambda at: write_mcap(at / "a.mcap", use_chunking=False),
    "db3": lambda at: write_ros2(at / "bag", frames(), SQLITE),
    "bag": lambda at: write_ros1(at / "a.bag"),
    "bag with bz2": lambda at: write_ros1(at / "a.bag", "BZ2"),
    "bag with lz4": lambda at: write_ros1(at / "a.bag", "LZ4"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_a_file_that_is_cut_off_names_the_tool_that_repairs_it(tmp_path, form):
    file = WRITERS[form](tmp_path)
    whole = file.read_bytes()
    assert played(file) == (ALL, [])
    tool = {".mcap": "mcap recover", ".db3": "sqlite3", ".bag": "rosbag reindex"}[file.suffix]
    for size in (0, 5, 20, 200, len(whole) // 2, len(whole) * 9 // 10):
        file.write_bytes(whole[:size])
        with pytest.raises(InvalidInputError, match=f"cut off or damaged, run `{tool} {file}"):
            played(file)


def test_a_file_plays_up_to_a_damaged_chunk(tmp_path):
    file = write_mcap(tmp_path / "a.mcap", compression=PACKING.NONE)
    file.write_bytes(file.read_bytes().replace(picture(5).tobytes()[:50], bytes(50)))
    numbers, [warning] = played(file)
    assert numbers == [0, 1, 2, 3]
    assert "mcap recover" in warning


def test_a_write_ahead_log_is_named_with_the_command_that_takes_it_in(tmp_path):
    file = write_ros2(tmp_path / "bag", frames(ALL[:2]), SQLITE)
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode=WAL")
        for _, time, message in frames(ALL[2:]):
            row = time, serialize_message(message)
            recorder.execute("INSERT INTO messages VALUES (NULL, 1, ?, ?)", row)
        killed = shutil.copytree(file.parent, tmp_path / "killed") / file.name
    numbers, [warning] = played(killed)
    assert numbers == ALL[:2]
    with closing(sqlite3.connect(killed, isolation_level=None)) as tool:
        tool.execute(re.search(f"`sqlite3 {killed} (.*)`", warning)[1])
    assert played(killed) == (ALL, [])


@pytest.mark.parametrize("form", ["mcap with zstd", "bag"])
def test_a_chunk_past_the_limit_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 1000)
    with pytest.raises(InvalidInputError, match="a chunk may have"):
        played(WRITERS[form](tmp_path))


def test_ros_1_messages_become_ros_2s(tmp_path):
    file = write_ros1(tmp_path / "a.BAG", appended=struct.pack("<f", 0.001))  # as RealSense does
    assert played(file) == (ALL, [])
    with replay(file, [], image="/eye/image") as bag:
        kind, info, _ = next(bag)
    assert (kind, info.header.frame_id, bag.image_topic) == ("camera_info", "eye", "/eye/image")
    assert [*info.d, *info.k, *info.r, *info.p] == list(range(35))


def test_the_file_of_a_killed_ros_1_recorder_names_the_tool_that_repairs_it(tmp_path):
    content = bytearray(write_ros1(file := tmp_path / "a.bag.active").read_bytes())
    index = content.index(b"index_pos=") + 10
    content[index : index + 8] = bytes(8)
    file.write_bytes(content)
    with pytest.raises(InvalidInputError, match="rosbag reindex"):
        played(tmp_path)


def test_a_bag_with_two_cameras_asks_which(tmp_path):
    left, right = (from_rgb(picture(number)) for number in (0, 1))
    file = write_ros2(tmp_path / "bag", [("/left", 1, left), ("/right", 2, right)])
    with pytest.raises(InvalidInputError, match=r"set image_topic .*/left, /right"):
        replay(file, [])
    with replay(file, [], image="/right") as bag:
        assert next(bag)[1] == right


def test_a_folder_of_photos_with_a_stray_bag_is_no_bag(tmp_path):
    for name in ("1.jpg", "2.jpg", "old.bag"):
        (tmp_path / name).touch()
    assert not is_bag(tmp_path)


def message_for(topic):
    if topic.endswith("camera_info"):
        return CameraInfo()
    if topic.endswith("compressedDepth"):
        return CompressedImage(format="16UC1; compressedDepth png")
    if topic.endswith("compressed"):
        return compressed_forms(picture(0))["jpeg"]
    if topic.endswith("zstd"):
        encoding = b"16UC1" if "depth" in topic else b"rgb8"
        layout = struct.pack("<2IB2I", 1, 1, 0, 3, len(encoding)) + encoding
        return CompressedImage(format="zstd", data=layout + zstd.compress(bytes(3)))
    if "Depth" in topic:
        return raw(np.ones((2, 2), np.uint16), "mono16")
    return millimetres(np.ones((2, 2))) if "depth" in topic else from_rgb(picture(0))


REALSENSE = """/c/color/image_raw@c /c/color/camera_info@c /c/depth/image_rect_raw@d
    /c/depth/camera_info@d /c/aligned_depth_to_color/image_raw@c
    /c/aligned_depth_to_color/camera_info@c"""
ALIGNED = "/c/color/image_raw /c/color/camera_info /c/aligned_depth_to_color/image_raw"
# The bag's topics with their frames, those named, those played, and the warning.
CHOICES = [
    (REALSENSE, {}, ALIGNED, ""),
    (f"{REALSENSE} {REALSENSE.replace('/c/', '/b/')}", {"image": ALIGNED.split()[0]}, ALIGNED, ""),
    (REALSENSE, {"image": "/typo"}, ALIGNED, "no image on /typo"),
    (REALSENSE, {"depth": "/typo"}, ALIGNED, "no depth on /typo"),
    ("/a/image", {"camera_info": "/typo"}, "/a/image", "no camera_info on /typo"),
    ("/a/image /a/image/compressed", {}, "/a/image", ""),
    ("/a/image/compressed /a/depth/compressedDepth /a/camera_info", {}, None, ""),
    ("/a/image/zstd /a/depth/zstd /a/camera_info", {}, None, ""),
    ("/a/image /b/image /b/depth", {"image": "/a/image"}, "/a/image", "set depth_topic"),
    ("/a/image@x /b/depth@x", {}, "/a/image", "set depth_topic"),
    ("/camera/image@a /camera_2/depth@b", {}, "/camera/image", "set depth_topic"),
    ("/a/image /b/depth", {"depth": "/b/depth"}, None, ""),
    ("/a/rgb/image /a/depth/image /a/depth/camera_info", {}, "/a/rgb/image /a/depth/image", "info"),
    ("/s/left@l /s/right@r /s/camera_info@l", {"image": "/s/right"}, "/s/right", "camera_info"),
    ("/zed/left/image@l /zed/depth/depth_registered@l", {}, None, "depth_registered is played"),
    ("/s_1/Color_0/image/data /s_0/Depth_0/image/data", {}, "/s_1/Color_0/image/data", "depth"),
]


@pytest.mark.parametrize(("recorded", "named", "taken", "warning"), CHOICES)
def test_depth_and_calibration_are_the_images_own(tmp_path, recorded, named, taken, warning):
    messages, warnings = [], []
    for place, (topic, _, frame) in enumerate(each.partition("@") for each in recorded.split()):
        message = message_for(topic)
        message.header.frame_id, message.header.stamp.sec = frame, place
        messages.append((topic, place, message))
    write_ros2(tmp_path / "bag", messages)
    with replay(tmp_path / "bag", warnings, **named) as bag:
        topics = {messages[next(bag)[1].header.stamp.sec][0] for _ in messages}
    assert topics == (set(taken.split()) if taken else {topic for topic, *_ in messages})
    assert [warning in each for each in warnings] == [True] * bool(warning)
