"""Time and memory of `recall teach` and `classify`, at a usual size and at ten times that."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from demo_photos import tote
from PIL import Image

from recall_core import RecallError, terminal
from recall_core.media.augment import vary
from recall_core.networks.backbones.folder import copy_backbone
from recall_core.networks.backbones.importing import import_backbone
from recall_core.networks.backbones.preprocess import resize
from recall_core.networks.backbones.record import CROP_SIZE

SIZES = ((100, 10), (1000, 10))  # categories, and photos of each
THUMBNAIL = """
    <ir_version: 8, opset_import: ["": 17]>
    thumbnail (float[N, 3, 224, 224] pixels) => (float[N, 3072] colours) {
        means = AveragePool<kernel_shape=[7, 7], strides=[7, 7]>(pixels)
        colours = Flatten(means)
    }"""

app = terminal.new_app()


@app.command()
def measure(backbone: str = "") -> None:
    """Without --backbone, a stand-in as wide as the default leaves only what could grow."""
    crops = [resize(crop, CROP_SIZE) for _, crop in tote().objects.values()]
    random = np.random.default_rng(0)
    for categories, each in SIZES:
        with tempfile.TemporaryDirectory(dir=".") as temporary:
            photos, model = Path(temporary, "photos"), Path(temporary, "model")
            for category in range(categories):
                (folder := photos / str(category)).mkdir(parents=True)
                for number in range(each):
                    view = vary(crops[category % len(crops)], random)
                    Image.fromarray(view).save(folder / f"{number}.jpg")
            options = ["--model", str(model), "--backbone", backbone or stand_in(Path(temporary))]
            print(f"{categories * each} photos of {categories} categories")
            print("  teach:", cost("teach", str(photos), *options))
            print("  teach one more:", cost("teach", str(folder), "--name", "more", *options))
            print("  classify ten:", cost("classify", str(folder), *options))
            print(
                f"  model: {(model / 'model.safetensors').stat().st_size / 1e6:.0f} MB", flush=True
            )


def stand_in(folder: Path) -> str:
    onnx.save(onnx.parser.parse_model(THUMBNAIL), folder / "thumbnail.onnx")
    copy_backbone(import_backbone(str(folder / "thumbnail.onnx")), folder / "backbone")
    return str(folder / "backbone")


def cost(*arguments: str) -> str:
    command, started = [str(Path(sys.executable).with_name("recall")), *arguments], time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RecallError(f"recall {arguments[0]} failed")
    seconds, computing = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    return f"{seconds:.1f} s, {computing:.1f} s of processor, {usage.ru_maxrss / 1000:.0f} MB"


if __name__ == "__main__":
    terminal.run(app)
