import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from recall_core import BackboneError, DeviceError, Recognizer
from recall_core.learners.embedding import embed
from recall_core.networks.backbones.engine import Engine
from recall_core.networks.backbones.folder import INT8_FILE, copy_backbone
from recall_core.networks.backbones.int8.graph import Int8Graph, Maps
from recall_core.networks.backbones.int8.ranges import load_ranges
from recall_core.networks.backbones.int8.rounding import Grid, round_weights
from recall_core.networks.backbones.resnet50 import RANGES
from recall_core.runtime import devices

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.floats(-2, 2))
def test_no_pair_of_weights_can_overflow_16_bits(seed, offset):
    weights = np.random.default_rng(seed).normal(offset, 1, (6, 8, 3, 3))
    integers, steps = round_weights(weights, np.zeros(6))
    pairs = integers.astype(int).reshape(6, 4, 2, 3, 3).sum(axis=2)
    assert 255 * np.abs(pairs).max() < 2**15
    assert np.abs(weights / steps[:, None, None, None] - integers).max() <= 0.5 + 1e-9


@given(seeds, st.sampled_from([12, 64]), st.sampled_from([1, 3]))
def test_this_processor_does_not_saturate_on_the_brightest_input(seed, channels, side):
    weights = np.random.default_rng(seed).uniform(-0.2, 1, (16, channels, side, side))
    expected, graph = weights.sum(axis=(1, 2, 3)), Int8Graph()
    bytes_of_one = Grid(1 / 255, 0, np.ones(channels))
    ones = graph.node("Concat", *["input"] * channels, axis=1)
    ones = graph.node("Slice", ones, np.array([0]), np.array([channels]), np.array([1]))
    image = Maps(graph.quantize(ones, bytes_of_one), bytes_of_one, np.ones(channels))
    grid = Grid.covering(np.zeros(16), expected, np.ones(16))
    result = Maps(graph.convolve(image, weights, np.zeros(16), grid), grid, expected)
    written = graph.finish(graph.dequantize(result), [3, side, side], 16)
    session = onnxruntime.InferenceSession(written)
    [[sums]] = session.run(None, {"input": np.ones((1, 3, side, side), np.float32)})
    np.testing.assert_allclose(sums, expected, atol=grid.step)


@pytest.mark.parametrize("backbone", ["resnet50", "resnet50-s34"])
@pytest.mark.weights
def test_the_features_are_nearly_those_of_fp32(backbone, photos):
    images = [views.asked[0] for views in photos.values()]
    stripes = np.tile(np.repeat(np.uint8([0, 255]), 7), (224, 16))
    images += [images[0] // 6, np.dstack([stripes] * 3)]  # unlike any calibration photo
    exact, rounded = (Engine(backbone, "cpu", p).extract(images) for p in ("fp32", "int8"))
    cosines = (embed(exact) * embed(rounded)).sum(axis=1)
    assert np.median(cosines) > 0.97
    assert cosines.min() > 0.88


@pytest.mark.parametrize(("taught_in", "asked_in"), [("fp32", "int8"), ("int8", "fp32")])
@pytest.mark.weights
def test_a_model_moves_between_precisions(tmp_path, photos, taught_in, asked_in):
    teacher = Recognizer.open(tmp_path, backbone="resnet50-s34", device="cpu", precision=taught_in)
    teacher.teach({name: views.taught[:8] for name, views in photos.items()})
    other = Recognizer.open(tmp_path, device="cpu", precision=asked_in)
    assert (teacher.precision, other.precision) == (taught_in, asked_in)
    guesses = other.classify(views.asked[0] for views in photos.values())
    assert [(guess.label, guess.known) for guess in guesses] == [(name, True) for name in photos]


@pytest.mark.parametrize(("fast", "chosen"), [(True, "int8"), (False, "fp32")])
@pytest.mark.weights
def test_auto_follows_the_processor(monkeypatch, fast, chosen):
    monkeypatch.setattr(devices, "has_fast_int8", lambda: fast)
    assert Engine("resnet50", "cpu").precision == chosen


@pytest.mark.weights
def test_an_exported_folder_has_int8_only_from_its_own_backbone(tmp_path):
    copy_backbone("resnet50", tmp_path)
    assert Engine(tmp_path, "cpu", "int8").precision == "int8"
    copy_backbone("dinov2-small", tmp_path)
    assert not (tmp_path / INT8_FILE).exists()
    assert Engine(tmp_path, "cpu").precision == "fp32"


def test_a_precision_that_is_not_offered_is_named():
    with pytest.raises(BackboneError, match="dinov2-small has no int8 form"):
        Engine("dinov2-small", "auto", "int8")
    with pytest.raises(DeviceError, match="cpu cannot run in fp16, only in int8 or fp32"):
        Engine("resnet50", "cpu", "fp16")


@pytest.mark.weights
def test_the_calibration_command_gives_ranges_like_the_shipped(tmp_path, photos):
    for name, views in photos.items():
        Image.fromarray(views.taught[0]).save(tmp_path / f"{name}.png")
    script = Path(__file__).parents[4] / "tools" / "calibrate.py"
    subprocess.run([sys.executable, script, tmp_path, "--out", tmp_path / "ranges"], check=True)
    measured, shipped = safetensors.numpy.load_file(tmp_path / "ranges"), load_ranges(RANGES)
    assert measured.keys() == shipped.keys()
    for name, (_, high, _) in measured.items():
        assert 0.2 < high.max() / shipped[name][1].max() < 2, name
