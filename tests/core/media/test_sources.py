from itertools import islice

import cv2
import numpy as np
import pytest
from PIL import Image

from recall_core import InvalidInputError
from recall_core.media.images import read_image
from recall_core.media.sources import NoWebcamError, open_frames

RED, BLUE = (np.full((32, 48, 3), colour, np.uint8) for colour in [(255, 0, 0), (0, 0, 255)])


def strongest_channels(frames):
    return [(image[0, 0].argmax(), interval) for image, interval in islice(frames, 5)]


def test_a_folder_loops_and_names_a_broken_file_once(tmp_path, caplog):
    Image.fromarray(RED).save(tmp_path / "1.PNG")
    (tmp_path / "2.jpg").touch()
    Image.fromarray(BLUE).save(tmp_path / "3.jpeg")
    assert strongest_channels(open_frames(str(tmp_path), 4)) == [(c, 0.25) for c in (0, 2, 0, 2, 0)]
    assert caplog.text.count("2.jpg") == 1


def test_a_video_loops_at_its_own_rate(tmp_path):
    path = str(tmp_path / "clip.avi")
    video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 20, (48, 32))
    for image in (RED, BLUE):
        video.write(image[..., ::-1].copy())
    video.release()
    assert strongest_channels(open_frames(path, 4)) == [(c, 0.05) for c in (0, 2, 0, 2, 0)]


def test_what_cannot_be_opened_is_refused_at_once(tmp_path):
    (tmp_path / "clip.mp4").write_text("no video")
    cases = {
        "99": "webcam 99",
        tmp_path: "no images",
        tmp_path / "clip.mp4": "cannot be played",
    }
    for source, said in (cases | {tmp_path / "gone": "does not exist"}).items():
        with pytest.raises(InvalidInputError, match=said):
            open_frames(str(source), 10)


@pytest.mark.parametrize("source", ["99", "/dev/video99", "/dev/v4l/by-id/usb-none"])
def test_a_missing_webcam_may_yet_come(source):
    with pytest.raises(NoWebcamError, match="plugged in"):
        open_frames(source, 10)


def test_a_phone_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(RED).save(tmp_path / "photo.jpg", exif=exif)
    assert read_image(tmp_path / "photo.jpg").shape == (48, 32, 3)
