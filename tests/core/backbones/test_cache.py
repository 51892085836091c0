"""What is cached or exported is checked before it is used."""

import os
from pathlib import Path

import numpy as np
import pytest
from tiny_networks import squares_file

from recall_core import BackboneError
from recall_core.backbones.engine import Engine
from recall_core.backbones.folder import copy_backbone
from recall_core.backbones.foreign import adopt


def alter(network):
    """So that it still loads."""
    content = network.read_bytes()
    assert b"AveragePool" in content
    network.write_bytes(content.replace(b"theirs/colours", b"theirs/colourz"))


def test_a_damaged_cache_of_an_onnx_file_is_made_anew(tmp_path, own_cache):
    source = squares_file(tmp_path / "net.onnx")
    copy_backbone(adopt(source), tmp_path / "before")
    for cached in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.onnx"):
        alter(cached)
    copy_backbone(adopt(source), tmp_path / "after")
    before, after = (
        (tmp_path / name / "backbone.onnx").read_bytes() for name in ("before", "after")
    )
    assert before == after


def test_a_damaged_export_is_neither_used_nor_exported(exported, tmp_path):
    alter(exported / "backbone.onnx")
    with pytest.raises(BackboneError, match=r"damaged.*export it again"):
        Engine(exported)
    with pytest.raises(BackboneError, match="damaged"):
        copy_backbone(exported, tmp_path / "copy")


def test_a_damaged_built_in_backbone_is_built_anew(own_cache, photos, monkeypatch):
    def features():
        return Engine("resnet50", "cpu", "int8").extract(photos["book"].asked)

    before = features()
    [cached] = Path(os.environ["XDG_CACHE_HOME"]).rglob("*.onnx")
    with cached.open("r+b") as file:
        file.seek(10**7)
        file.write(bytes(10**4))
    np.testing.assert_equal(features(), before)
