import random
import shutil
import ssl
import time
from itertools import islice
from urllib.parse import unquote

import pytest
from certificates import self_signed
from mjpeg_camera import MjpegCamera, shows_password

from recall_core.errors import InvalidInputError, TimedOutError
from recall_core.media import network_camera
from recall_core.media.network_camera import address
from recall_core.media.sources import open_frames
from recall_core.urls import HIDDEN, without_password


@pytest.fixture
def camera(capfd):
    with MjpegCamera() as camera:
        yield camera
    assert not shows_password("".join(capfd.readouterr()))


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def failure(frames):
    with pytest.raises(TimedOutError) as caught:
        list(frames)
    assert not shows_password(str(caught.value))
    return str(caught.value)


def test_a_slow_reader_gets_the_newest_frame_and_hangs_up(camera):
    frames = open_frames(camera.switch_on().url(), 10)
    first = int(next(frames)[0][0, 0, 0])
    wait_for(lambda: camera.sent > first + 40)
    assert next(frames)[0][0, 0, 0] > first + 20
    frames.close()
    wait_for(lambda: not camera.viewers)


def test_a_snapshot_is_fetched_again_and_again(camera):
    frames = open_frames(camera.switch_on().url("snapshot"), 50)
    greys = [image[0, 0, 0] for image, _ in islice(frames, 3)]
    assert greys[0] < greys[1] < greys[2]


def test_each_failure_names_its_cause(camera, monkeypatch):
    monkeypatch.setattr(network_camera, "READ_SECONDS", 0.5)
    assert "Connection refused" in failure(open_frames(camera.url(), 10))
    camera.switch_on()
    assert "the password" in failure(open_frames(camera.url(password="Xq"), 10))
    for mishap in ("stalled", "dropping"):
        camera.stalled = False
        frames = open_frames(camera.url(), 10)
        list(islice(frames, 3))
        setattr(camera, mishap, True)
        assert "stopped giving frames" in failure(frames)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_certificate_is_checked_and_a_cameras_own_can_be_trusted(camera, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    camera.socket = context.wrap_socket(camera.socket, server_side=True)
    url = camera.switch_on().url().replace("HTTP", "https")
    assert "its certificate" in failure(open_frames(url, 10))
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    assert next(open_frames(url, 10))[0].shape == (48, 64, 3)


def test_waiting_for_a_silent_camera_can_be_ended(camera):
    def check():
        if camera.viewers:
            raise InterruptedError

    camera.switch_on().stalled = True
    with pytest.raises(InterruptedError):
        next(open_frames(camera.url(), 10, check))


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://",
        "rtsp://a:Xq@",
        "rtsp://a:Xq@localhost:99999/",
        "rtsp://a:Xq@local host/",
        "rtsp://a:Xq@Zj/Kv@camera/",
        "rtsp:/a:Xq@localhost/",
        "a:Xq@localhost/stream",
        "ftp://a:Xq@localhost/",
    ],
)
def test_a_malformed_url_is_refused_at_once(url):
    with pytest.raises(InvalidInputError) as caught:
        open_frames(url, 10)
    assert not shows_password(str(caught.value))


def test_any_password_reaches_the_camera_and_no_log():
    draw = random.Random(0)
    for _ in range(500):
        parts = ("Xq", "Zj", "Kv", "12", "é", *"@:/#?&+ .[")
        password = "".join(draw.choices(parts, k=draw.randint(1, 8)))
        url = f"RTSP://admin:{password}@127.0.0.1:8554/a?channel=1"
        assert without_password(url) in ("rtsp://127.0.0.1:8554", HIDDEN)
        if "@[" not in password:  # which may begin an IPv6 address
            parsed = address(url)
            assert (unquote(parsed.password), parsed.port, parsed.path) == (password, 8554, "/a")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("http://cam/v?user=a&pwd=b&c&fps=3", "http://cam"),
        (" RTSP://me:p@ss@[::1]:554/1", "rtsp://[::1]:554"),
        ("http://token@cam/?action=stream", "http://cam"),
        ("rtsp://cam/channel=1_password=b.sdp", "rtsp://cam"),
        ("http://cam:80/v?password=b@c", HIDDEN),
        ("rtsp://me:12/34@cam/", HIDDEN),
        ("rtsp://me:secret", HIDDEN),
        ("rtsp://cam&pwd=b", HIDDEN),
        ("cam/video?pwd=b", HIDDEN),
        ("rtsp//me:secret@cam", HIDDEN),
        ("'rtsp://me:secret@cam'", HIDDEN),
        ("/data/a=b/me@home:1.mp4", "/data/a=b/me@home:1.mp4"),
        ("", ""),
    ],
)
def test_what_a_log_shows(text, shown):
    assert without_password(text) == shown
