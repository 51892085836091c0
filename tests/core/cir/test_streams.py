import json
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from real_data import dataset

from recall_core import RecallError
from recall_core.cir.streams import OFFICIAL, Planned, Recipe
from recall_core.cli.main import app


@pytest.fixture
def stream(capsys):
    def command(*options):
        app(["stream", *map(str, options)], standalone_mode=False)
        return capsys.readouterr().out

    return command


@pytest.mark.parametrize("name", OFFICIAL)
def test_the_official_streams_in_every_class_and_count(stream, name):
    official = json.loads((dataset("cir-streams") / f"{name[4:]}.json").read_text())["experiences"]
    ours = json.loads(stream(name, "--json"))["experiences"]
    assert ours == [{key: e[key] for key in ("classes", "samples_per_class")} for e in official]
    labels, random = np.arange(100).repeat(500), np.random.default_rng(0)
    for planned, theirs in zip(ours, official, strict=True):
        rows = Planned(**planned).rows(labels, random)
        assert len(set(rows)) == len(rows)
        assert (
            np.bincount(labels[rows])[theirs["classes"]].tolist() == theirs["delivered_per_class"]
        )


def test_the_official_streams_have_their_published_shapes():
    sizes = [[len(e.classes) for e in recipe.generate(100)] for recipe in OFFICIAL.values()]
    assert [(len(s), s[0], sum(s)) for s in sizes] == [
        (50, 51, 618),
        (50, 4, 314),
        (50, 25, 293),
        (50, 66, 502),
        (50, 4, 507),
        (49, 2, 225),
    ]


@given(
    st.floats(0, 1),
    st.sampled_from(["0", "0.1", "1", "zipf:0", "zipf:0.7"]),
    st.integers(0, 99),
    st.integers(1, 12),
    st.integers(20, 99),
    st.integers(1, 20),
)
def test_each_class_comes_and_the_images_are_shared_evenly(
    p, repetition, seed, length, size, count
):
    planned = Recipe(p, repetition, seed, length, size).generate(count)
    appearances = list(chain(*(experience.classes for experience in planned)))
    assert set(appearances) == set(range(count))
    assert len(planned) <= length
    for _, counts in planned:
        assert sum(counts) == size
        assert max(counts) - min(counts) <= 1
    if repetition == "0":
        assert len(appearances) == count
    if repetition in ("1", "zipf:0"):
        assert len(planned[-1].classes) == count


def test_the_table_and_the_picture(stream, tmp_path):
    options = ["--classes", 3, "--experiences", 2, "--first-occurrence", 1, "--repetition", 1]
    lines = [" ".join(line.split()) for line in stream(*options).splitlines()]
    assert lines[1:] == ["0 3 3 666 or 667 0 1 2", "1 3 0 666 or 667 0 1 2"]
    assert stream("S2", "--repetition", " Zipf = 8e-1") == stream("cir-s2")
    stream("cir-s5", "--plot", tmp_path / "s5.PNG")
    colours = {colour for _, colour in Image.open(tmp_path / "s5.PNG").getcolors(10**6)}
    assert {(0x4C, 0x78, 0xA8, 255), (0xE4, 0x57, 0x2E, 255)} <= colours


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("cir-s7", "must be one of cir-s1"),
        ("--repetition 1.5", "a probability such as"),
        ("--repetition zipf:nan", "a probability such as"),
        ("--first-occurrence nan", "from 0 to 1"),
        ("--experiences 1000000000", "1 to 1000 experiences"),
        ("--classes 0", "1 to 10000 classes"),
        ("--stream-seed -1", "seed must be from 0"),
        ("--experience-size 50", "50 images cannot show its 51 classes"),
        ("--plot s.doc", "must end in .png"),
        ("--plot /dev/null/s.png", "cannot write"),
    ],
)
def test_mistakes_are_named(stream, options, message):
    with pytest.raises(RecallError, match=message):
        stream(*options.split())
