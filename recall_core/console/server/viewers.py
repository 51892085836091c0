"""The open pages. Each has a WebSocket, and asks for one picture at a time."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from aiohttp import WSCloseCode, web

from recall_core.console.state import PageState

MAX_VIEWERS = 8
PROTOCOL = "recall"
REFRESH_SECONDS, IDLE_SECONDS = 0.2, 2.0
SIGN_OF_LIFE_SECONDS = 2.0  # a page cannot see pings
STALLED_SECONDS = 5.0  # without asking for the next picture, a page no longer counts as watching
_UNSENT = object()


class _Viewer:
    """It is sent only what is newest when it is ready, so nothing queues up for a slow one."""

    def __init__(self, socket: web.WebSocketResponse, state: PageState) -> None:
        self.socket, self._state = socket, state
        self.news = asyncio.Event()
        self._asking = False
        self._sent: dict[str, object] = {}
        self._jpeg, self._pictured_at, self._told_at = b"", -STALLED_SECONDS, 0.0

    @property
    def watching(self) -> bool:
        return self._asking or time.monotonic() - self._pictured_at < STALLED_SECONDS

    def hear(self, word: object) -> None:
        self._asking = word == "next"
        if not self._asking:
            self._pictured_at = -STALLED_SECONDS
        self.news.set()

    async def keep_told(self) -> None:
        with suppress(ConnectionError):
            while await self.news.wait():
                self.news.clear()
                await self._tell()

    async def _tell(self) -> None:
        watch, now = self._state.watch, time.monotonic()
        sections = self._state.sections | ({"boxes": watch.boxes} if self._asking else {})
        changed = {k: v for k, v in sections.items() if _differs(v, self._sent.get(k, _UNSENT))}
        if changed or now - self._told_at > SIGN_OF_LIFE_SECONDS:
            self._sent, self._told_at = self._sent | sections, now
            await self.socket.send_json(changed)
        if self._asking and (jpeg := watch.jpeg) and jpeg is not self._jpeg:
            self._asking, self._jpeg, self._pictured_at = False, jpeg, now
            await self.socket.send_bytes(jpeg)


def _differs(now: object, sent: object) -> bool:
    return now is not sent and now != sent  # the first spares comparing a thousand names


class Viewers:
    def __init__(self, state: PageState) -> None:
        self._state = state
        self._open: set[_Viewer] = set()
        self._due = asyncio.Event()

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            protocols=[PROTOCOL], compress=False, heartbeat=10, max_msg_size=64, timeout=1
        )
        await socket.prepare(request)
        if len(self._open) >= MAX_VIEWERS:  # a page can read this, unlike an HTTP status
            why = f"{MAX_VIEWERS} pages are open already, which is the limit."
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=why.encode())
            return socket
        self._open.add(viewer := _Viewer(socket, self._state))
        telling = asyncio.create_task(viewer.keep_told())
        self.refresh_soon()
        try:
            async for message in socket:
                viewer.hear(message.data)
        finally:
            telling.cancel()
            self._open.remove(viewer)
            self.refresh_soon()
        return socket

    def refresh_soon(self) -> None:
        self._due.set()

    async def keep_fresh(self) -> None:
        loop = asyncio.get_running_loop()
        news = partial(loop.call_soon_threadsafe, self._wake)
        try:
            while True:
                watching = any(viewer.watching for viewer in self._open)
                self._state.watch.attend(bool(self._open), watching, news)
                self._state.refresh()
                self._wake()
                later = REFRESH_SECONDS if self._open else IDLE_SECONDS
                timer = loop.call_later(later, self.refresh_soon)
                await self._due.wait()
                timer.cancel()
                self._due.clear()
        finally:
            self._state.watch.attend(False, False, lambda: None)

    async def close(self) -> None:
        closing = (viewer.socket.close(code=WSCloseCode.GOING_AWAY) for viewer in self._open)
        await asyncio.gather(*closing)

    def _wake(self) -> None:
        for viewer in self._open:
            viewer.news.set()
