"""What the console costs, and how old its picture is, behind a 640 x 480 camera at 30 Hz."""

import asyncio
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import aiohttp
import numpy as np
import psutil
from browser import chromium
from camera_rate import CAMERA_HERTZ, panning
from graph import Graph
from playwright.sync_api import Browser
from probe import Probe, until
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from recall_core import terminal
from recall_core.evaluation.timing import random_model
from recall_core.model.store import ModelStore
from recall_core.networks.backbones.resnet50 import RESNET50_STAGES
from recall_core.networks.backbones.siglip2 import SIGLIP2_BASE
from recall_ros.base.settings import ALL_SETTINGS
from recall_ros.msg import LabelArray

NAMESPACE = "console_cost"
BITS, CELL = 16, 16  # each frame carries the time, in milliseconds, as a row of squares
SETTLE_SECONDS = 3.0
# The age of what the page shows, at moments that have nothing to do with its pictures.
SAMPLE_AGES = f"""async seconds => {{
    const picture = document.querySelector("canvas").getContext("2d"), ages = [];
    for (const end = Date.now() + 1000 * seconds; Date.now() < end; ) {{
        await new Promise(resolve => setTimeout(resolve, 200 * Math.random()));
        const row = picture.getImageData(0, {CELL // 2}, {BITS * CELL}, 1).data;
        let taken = 0;
        for (let bit = 0; bit < {BITS}; bit++)
            taken |= (row[4 * {CELL} * (bit + 0.5)] > 127) << bit;
        ages.push((Date.now() - taken) % {2**BITS});
    }}
    return ages;
}}"""

app = terminal.new_app()


class Camera:
    def __init__(self) -> None:
        self._frames = panning()

    def __iter__(self) -> Iterator[Image]:
        for frame in itertools.cycle(self._frames):
            pixels = np.frombuffer(frame.data, np.uint8).reshape(frame.height, frame.width, 3)
            bits = int(1000 * time.time()) >> np.arange(BITS) & 1
            pixels[:CELL, : BITS * CELL] = 255 * bits.repeat(CELL)[:, None]
            yield frame


@app.command()
def measure(preset: str = "", seconds: float = 10, rounds: int = 3) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        backbone = RESNET50_STAGES if preset == "resnet50" else SIGLIP2_BASE
        ModelStore(folder / "model", random_model(backbone.id, 100)).save()
        graph = Graph(NAMESPACE, folder, preset, console_port=0)
        stack.callback(graph.stop)
        graph.start(ALL_SETTINGS)
        probe = Probe(NAMESPACE)
        stack.callback(probe.close)
        labels = probe.record(LabelArray, "labels", QoSProfile(depth=50), 10**6)
        until(graph.ready, "the nodes")
        link = f"{until(graph.link, 'the console')}#{graph.secret()}"
        console, ages = psutil.Process(graph.processes["console"].pid), list[float]()
        viewers: dict[str, Callable[[float], None]] = {
            "no viewer": time.sleep,
            "a viewer that only receives": partial(receive, link),
            "Chromium on the same cores": partial(
                look, stack.enter_context(chromium()), link, ages
            ),
        }
        stack.enter_context(probe.streaming(Camera(), CAMERA_HERTZ))
        until(lambda: len(labels) > 100, "labels")
        results: dict[str, list[tuple[float, float]]] = {name: [] for name in viewers}
        for _, (name, view) in itertools.product(range(rounds), viewers.items()):  # in turns
            time.sleep(SETTLE_SECONDS)
            console.cpu_percent()
            start, before = time.monotonic(), len(labels)
            view(seconds)
            rate = (len(labels) - before) / (time.monotonic() - start)
            results[name].append((rate, console.cpu_percent()))
        for name, rows in results.items():
            rates, loads = np.array(rows).T
            print(
                f"{name}: labels at {rates.mean():.1f} Hz ({rates.min():.1f} to {rates.max():.1f});"
                f" the console takes {loads.mean():.1f}% of a core"
            )
        median, slow, worst = np.percentile(ages, [50, 99, 100])
        print(f"the picture's age: {median:.0f} ms; 99% within {slow:.0f}; at most {worst:.0f}")
        print(f"the console's resident memory: {console.memory_info().rss / 1e6:.0f} MB")


def receive(link: str, seconds: float) -> None:
    """All that a phone has the robot do. Playwright holds this thread's event loop."""
    with ThreadPoolExecutor() as thread:
        thread.submit(asyncio.run, _receive(link, seconds)).result()


async def _receive(link: str, seconds: float) -> None:
    address, secret = link.split("#")
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{address}api/live", protocols=["recall", secret]) as page,
    ):
        end = time.monotonic() + seconds
        await page.send_str("next")
        while time.monotonic() < end:
            if isinstance((await page.receive()).data, bytes):
                await page.send_str("next")


def look(browser: Browser, link: str, ages: list[float], seconds: float) -> None:
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.goto(link)
        page.locator(".box").first.wait_for()
        ages += page.evaluate(SAMPLE_AGES, seconds)


if __name__ == "__main__":
    terminal.run(app)
