"""Our way from image to label, beside other runtimes' network alone, in one run."""

import os
import tempfile
from functools import partial
from importlib.util import find_spec as installed
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import onnxruntime
import torch
from onnxruntime import quantization
from typer import Argument, Option

from recall_core import terminal
from recall_core.arrays import Floats, Rgb
from recall_core.backbones.catalogue import BUILT_IN, DEFAULT_BACKBONE
from recall_core.backbones.engine import Engine
from recall_core.backbones.folder import find_network
from recall_core.backbones.preprocess import preprocess, resize
from recall_core.cli.output import print_rows
from recall_core.cli.timing import Work, percentiles, random_model, timed
from recall_core.errors import check_choice
from recall_core.model.predictor import Predictor
from recall_core.runtime.processor import thread_count
from recall_core.vision.images import find_images, read_image

CALIBRATION_PHOTOS = 16  # enough, as only speed is compared
EAGER = "eager PyTorch, network"

app = terminal.new_app()


@app.command()
def compare(
    photos: Annotated[Path, Argument(help="A folder of photos, to calibrate the others' int8.")],
    backbone: str = DEFAULT_BACKBONE,
    runs: Annotated[int, Option(min=1)] = 200,
) -> None:
    check_choice("the backbone", backbone, BUILT_IN)
    record = BUILT_IN[backbone]
    network, origin = find_network(record), record.origin
    assert origin is not None
    images = [read_image(path) for path in find_images(photos)[:CALIBRATION_PHOTOS]]
    batches = [preprocess(image, record.preprocessing)[None] for image in images]
    eager, tensor = torch.inference_mode()(origin.module(record)), torch.from_numpy(batches[0])
    works: dict[str, Work] = {
        EAGER: partial(eager, tensor),
        "stock ONNX Runtime fp32, network": stock(network, batches[0]),
        "stock ONNX Runtime int8, network": stock_int8(network, batches),
    }
    if installed("openvino") and installed("nncf"):
        works["OpenVINO int8, network"] = openvino_int8(network, batches)
    else:
        terminal.messages.print("OpenVINO is left out: pip install openvino nncf")
    predictor = random_model(record.id, 100).predictor
    image = resize(images[0], record.preprocessing.size)
    for precision in ("fp32", "int8"):
        engine = Engine(backbone, "cpu", precision)
        works[f"ours {precision}, network"] = partial(engine.run, batches[0])
        works[f"ours {precision}, image to label"] = partial(label, engine, predictor, image)
    times = timed(works, runs)
    rows: list[dict[str, object]] = [
        {"what": name, **percentiles(t), "times_eager": np.median(times[EAGER]) / np.median(t)}
        for name, t in times.items()
    ]
    print_rows(rows, as_json=False)


def label(engine: Engine, predictor: Predictor, image: Rgb) -> object:
    return predictor.predict(engine.extract([image]))


def stock(network: Path, batch: Floats) -> Work:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count()
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    return partial(session.run, None, {"input": batch})


def stock_int8(network: Path, batches: list[Floats]) -> Work:
    feeds = iter(batches)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Floats] | None:
            return next(({"input": batch} for batch in feeds), None)

    with tempfile.TemporaryDirectory() as folder:
        path, unsigned = Path(folder) / "int8.onnx", quantization.QuantType.QUInt8
        quantization.quantize_static(
            network, path, Reader(), per_channel=True, activation_type=unsigned
        )
        return stock(path, batches[0])


def openvino_int8(network: Path, batches: list[Floats]) -> Work:
    os.environ["NNCF_CI"] = os.environ["CI"] = "true"  # no usage reports
    import nncf
    import openvino

    core = openvino.Core()
    model: Any = core.read_model(network)
    model.reshape(list(batches[0].shape))
    model = nncf.quantize(model, nncf.Dataset(batches), subset_size=len(batches))
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": thread_count()}
    return partial(
        core.compile_model(model, "CPU", settings).create_infer_request().infer, batches[0]
    )


if __name__ == "__main__":
    terminal.run(app)
