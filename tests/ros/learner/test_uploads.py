"""Photos are learned all or not at all, never in place of the camera, and alike on every route."""

import asyncio
import io
import subprocess
from pathlib import Path

import aiohttp
import cv2
import numpy as np
import pytest
from command_line import run
from console_robot import PROTOCOLS, send_files
from demo_photos import tote
from graph import executable
from phone_files import upright_photo
from PIL import Image
from probe import until
from sensor_msgs.msg import CompressedImage
from tiny_networks import exported_squares

from recall_core import Recognizer
from recall_core.errors import InvalidInputError
from recall_core.media.images import read_stills
from recall_core.model.formats.model_file import decode
from recall_core.model.store import ModelStore
from recall_core.teaching.draft import CONSOLE
from recall_ros import srv
from recall_ros.msg import ErrorCode

HEIC = Path(__file__).parents[2] / "fixtures" / "photos" / "turned-p3.heic"


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """It only averages colours, and its square is smaller than the built-in ones'."""
    return exported_squares(tmp_path_factory.mktemp("backbone") / "squares")


@pytest.fixture(scope="module")
def shared_robot(running, backbone):
    nodes = ["camera", "feature", "learner", "console"]
    with running(nodes, backbone=backbone, views=5, console_port=0) as robot:
        yield robot


@pytest.fixture
def robot(shared_robot):
    shared_robot.client.forget_all()
    return shared_robot


def learn(robot, name):
    return robot.probe.call(srv.LearnNewCategories, "learn_new_categories", names=[name])


def test_a_killed_upload_is_not_learned_in_place_of_the_camera(robot, photos, tmp_path):
    for number, view in enumerate(photos["tray"].taught[:16]):
        Image.fromarray(view).save(tmp_path / f"{number:02}.png")
    (tmp_path / "99 broken.png").touch()
    for number in range(2000):
        (tmp_path / f"later {number}.png").symlink_to("00.png")
    command = [executable("teach"), tmp_path, "--name", "book", "--namespace", robot.namespace]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as teaching:
        assert any("broken" in line for line in teaching.stderr)  # the first photos are there
        teaching.kill()
    until(lambda: robot.probe.call(srv.ClearViews, "clear_views", names=["x"]).success, "rest")
    with robot.probe.streaming(photos["book"].taught):
        reply = learn(robot, "book")
    assert [(got.track_id, got.views_seen) for got in reply.categories] == [(1, 5)]
    assert "(from the camera's track 1), as lesson " in reply.message


def test_an_upload_is_learned_whole_or_not_at_all_and_leaves_staged_views_alone(robot, photos):
    robot.client.add_views("book", photos["book"].taught[:2])
    images = {"book": photos["book"].taught[:3], "tray": []}
    with pytest.raises(InvalidInputError, match="no photo of 'tray'"):
        robot.client.teach_photos(images)
    assert robot.client.categories == []
    learned = robot.client.teach_photos(images | {"tray": photos["tray"].taught[:1]})
    assert [(got.name, got.views_kept) for got in learned] == [("book", 3), ("tray", 1)]
    assert robot.client.learn("book")[0].views_kept == 2
    for kind, name in {srv.LearnUpload: "learn_upload", srv.UploadViews: "upload_views"}.items():
        assert robot.probe.call(kind, name, upload_id="x").error_code == ErrorCode.INVALID_REQUEST


def test_the_reply_says_that_the_views_were_staged(robot, photos):
    robot.client.add_views("book", photos["book"].taught[:2])
    with robot.probe.streaming(photos["book"].taught):
        robot.client.add_views("book")
    said = learn(robot, "book").message
    assert "(staged earlier, from given images and the camera's track 1), as lesson " in said


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def awkward_files(views):
    """By the name of what is awkward about them."""
    glass = np.dstack([views[0], np.broadcast_to(np.arange(224, dtype=np.uint8), (224, 224))])
    first, *rest = map(Image.fromarray, views[:3])
    return {
        "turned and large": {"a.JPG": upright_photo(cv2.resize(views[0], (1500, 2000)))},
        "profile": {"a.heic": HEIC.read_bytes()},
        "translucent": {"a.png": saved(Image.fromarray(glass), "PNG")},
        "floats": {"a.tif": saved(Image.fromarray(views[0][..., 1] / np.float32(255)), "TIFF")},
        "animated": {"a.gif": saved(first, "GIF", save_all=True, append_images=rest)},
        "two requests": {f"{n:02}.jpg": upright_photo(view) for n, view in enumerate(views[:18])},
    }


def written(files, folder):
    for name, own in files.items():
        (folder / name).mkdir(parents=True)
        for file, content in own.items():
            (folder / name / file).write_bytes(content)
    return folder


def arrays_in(folder):
    return {
        own.name: [image for path in sorted(own.iterdir()) for image in read_stills(path)]
        for own in folder.iterdir()
    }


def learned(model):
    """Each category's mean, by its name and number of views."""
    return dict(zip(model.views.items(), model.learner.means, strict=True))


def taken_from(robot):
    model, _ = decode(robot.client.give_model(), "the robot's model")
    robot.client.forget_all()
    return learned(model)


def by_the_console(robot, files, mode):
    link = until(robot.graph.link, "the console")

    async def open_the_page():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{link}api/live", protocols=PROTOCOLS) as ws,
        ):
            while (await ws.receive_json()).get("mode") != mode:
                pass

    asyncio.run(asyncio.wait_for(open_the_page(), 120))
    for name, own in files.items():
        assert send_files(link, name.replace(" ", "%20"), *own.values()).body == {}
        robot.client.learn(name, draft_id=CONSOLE)
    return taken_from(robot)


def assert_alike_on_every_route(robot, backbone, files, folder, crop, mode):
    """Return what they all learned."""
    photos = written(files, folder / "photos")
    Recognizer.open(folder / "python", backbone=backbone).teach(arrays_in(photos), crop=crop)
    expected = learned(ModelStore(folder / "python").model)
    run("teach", photos, "--crop", crop, "--model", folder / "command", "--backbone", backbone)
    assert_alike(learned(ModelStore(folder / "command").model), expected)
    command = [executable("teach"), photos, "--crop", crop, "--namespace", robot.namespace]
    said = subprocess.check_output(command, text=True)
    assert all(f"learned {name!r} from {views} view(s)" in said for name, views in expected)
    assert_alike(taken_from(robot), expected)
    assert_alike(by_the_console(robot, files, mode), expected)
    return expected


def assert_alike(got, expected):
    assert set(got) == set(expected)
    for key, mean in expected.items():
        np.testing.assert_allclose(got[key], mean, atol=1e-5, err_msg=str(key))


def test_a_photo_gives_the_same_views_on_every_route(robot, backbone, photos, tmp_path):
    files = awkward_files(photos["book"].taught)
    expected = assert_alike_on_every_route(robot, backbone, files, tmp_path, "none", "center")
    robot.client.teach_photos(arrays_in(tmp_path / "photos"))
    assert_alike(taken_from(robot), expected)
    del files["animated"], expected["animated", 3]  # a message is one view
    for name, own in files.items():
        given = [CompressedImage(format=Path(f).suffix[1:], data=data) for f, data in own.items()]
        robot.probe.call(srv.AddViews, "add_views", name=name, compressed_images=given)
    robot.client.learn(*files)
    assert_alike(taken_from(robot), expected)


def test_the_same_object_is_cut_out_on_every_route(robot, backbone, tmp_path):
    files = {"tote": {"a.jpg": upright_photo(cv2.resize(tote().image, (2000, 1500)))}}
    assert robot.set("camera", crop_mode="objects").successful
    assert_alike_on_every_route(robot, backbone, files, tmp_path, "objects", "objects")
    robot.set("camera", crop_mode="center")
