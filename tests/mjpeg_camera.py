"""A network camera on loopback. Each frame is one grey, which counts the frames."""

import base64
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

PASSWORD = "Xq@Zj:Kv/Wy#Qz+%"


def shows_password(text):
    return any(part in text for part in ("Xq", "Zj", "Kv", "Wy", "Qz"))


class MjpegCamera(ThreadingHTTPServer):
    def __init__(self):
        """It has its port, but refuses connections until it is switched on."""
        super().__init__(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self.server_bind()
        self.sent, self.viewers, self.size = 0, 0, (48, 64)
        self.on = self.stalled = self.dropping = False

    def url(self, path="stream", password=PASSWORD):
        return f"HTTP://admin:{password}@127.0.0.1:{self.server_port}/{path}?pwd=Qz"

    def switch_on(self):
        self.server_activate()
        self.on = True
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.dropping = True
        if self.on:
            self.shutdown()
        self.server_close()

    def jpeg(self):
        self.sent += 1
        return cv2.imencode(".jpg", np.full((*self.size, 3), min(self.sent, 255), np.uint8))[1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        with suppress(OSError):
            if self.headers["Authorization"] != f"Basic {login}":
                self._begin(401, "WWW-Authenticate", 'Basic realm="camera"')
            elif self.path == "/snapshot?pwd=Qz":
                self._begin(200, "Content-Type", "image/jpeg")
                self.wfile.write(self.server.jpeg())
            else:
                self._begin(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self._stream(self.server)

    def _begin(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def _stream(self, camera):
        camera.viewers += 1
        try:
            while not camera.dropping:
                if not camera.stalled:
                    jpeg = camera.jpeg().tobytes()
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
                time.sleep(0.02)
        finally:
            camera.viewers -= 1

    def log_message(self, *_):
        pass
