import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_data import dataset, scene
from scipy.spatial.transform import Rotation

from recall_core.geometry.boxes import Box
from recall_core.geometry.places import Place, Transform
from recall_core.perception.classifier.memory import ObjectMemory, Observation

VECTORS = st.tuples(*[st.floats(-3, 3)] * 3)
# Each object's centre in the 15 shelf frames, model-labelled; None where it is seen edge-on.
SHELF = {
    "tissues": [
        (400, 324), (341, 324), (279, 324), (218, 324), (161, 324),
        (157, 275), (218, 275), (279, 275), (341, 275), (404, 275),
        (398, 216), (341, 220), (282, 220), (220, 220), (163, 224),
    ],
    "bunny book": [
        (241, 286), (200, 296), (147, 306), None, None,
        None, None, (153, 290), (198, 275), (241, 261),
        (233, 224), (194, 235), (149, 245), None, None,
    ],
    "joke book": [
        None, None, (486, 306), (449, 302), (414, 292),
        (410, 275), (449, 282), (486, 290), None, None,
        None, None, (490, 249), (451, 237), (412, 224),
    ],
    "stems": [
        (432, 418), (418, 418), (396, 408), (371, 408), (330, 404),
        (326, 367), (367, 377), (394, 381), (414, 381), (432, 388),
        (428, 347), (416, 347), (394, 347), (367, 343), (330, 333),
    ],
}  # fmt: skip


def test_a_camera_that_looks_along_the_worlds_x_axis():
    optical = Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
    seen = Place("camera", 7, (0.1, 0.2, 2.0), size=(0.1, 0.2, 0.3))
    placed = Transform("map", np.array([1.0, 0.0, 0.5]), optical).apply(seen)
    assert placed.position == pytest.approx((3.0, -0.1, 0.3))
    assert placed.orientation == pytest.approx((-0.5, 0.5, -0.5, 0.5))
    assert placed.gap(Place("map", 7, (3.2, -0.1, 0.3))) == pytest.approx(0.1)
    assert placed.gap(Place("map", 7, (3.0, 0.1, 0.3))) == pytest.approx(0.2)
    assert (placed.frame, placed.stamp, placed.size) == ("map", 7, seen.size)


@given(VECTORS, VECTORS, VECTORS, VECTORS)
def test_a_corner_of_the_box_lands_where_the_transform_takes_it(position, corner, offset, turn):
    rotation, own = Rotation.from_rotvec(turn), Rotation.from_rotvec(offset)
    seen = Place("camera", 0, position, tuple(own.as_quat()))
    placed = Transform("map", np.array(offset), rotation).apply(seen)
    landed = placed.position + Rotation.from_quat(placed.orientation).apply(corner)
    assert landed == pytest.approx(rotation.apply(position + own.apply(corner)) + offset, abs=1e-9)


def shelf_poses():
    text = (dataset("scenes/apc_shelf") / "cam.info.txt").read_text()
    rows = text[text.index("# Camera-to-world") :].splitlines()
    matrices = np.loadtxt(rows).reshape(-1, 4, 4)
    return [Transform("map", m[:3, 3], Rotation.from_matrix(m[:3, :3])) for m in matrices]


def shelf_sightings():
    """Per frame, its objects in the camera's frame, and the camera's pose."""
    for number, (frame, pose) in enumerate(zip(scene("apc_shelf"), shelf_poses(), strict=True)):
        centres = {name: track[number] for name, track in SHELF.items() if track[number]}
        found = {
            name: frame.position(Box.around(*at, 100, 100), None) for name, at in centres.items()
        }
        yield {name: Place("camera", number, tuple(at)) for name, at in found.items()}, pose


@pytest.mark.parametrize("name", SHELF)
def test_the_shelfs_objects_stay_put_while_the_camera_moves(name):
    seen = [(places[name], pose) for places, pose in shelf_sightings() if name in places]

    def scatter(places):
        positions = np.array([place.position for place in places])
        distances = np.linalg.norm(positions - np.median(positions, axis=0), axis=1)
        return np.quantile(distances, 0.85)  # in two frames the tissues' depth is over 10 cm off

    in_the_world = scatter(pose.apply(place) for place, pose in seen)
    assert in_the_world < 0.04
    assert in_the_world < 0.7 * scatter(place for place, _ in seen)


def test_the_shelf_is_remembered_as_four_objects_though_no_track_lasts():
    memory = ObjectMemory(100, 0.15, "map")
    for now, (places, pose) in enumerate(shelf_sightings()):
        # Under one name, only their places tell the two books apart.
        seen = [
            Observation(name.split()[-1], 0.9, 0, now, pose.apply(place))
            for name, place in places.items()
        ]
        memory.see(seen, (), now)
    assert sorted(entry.slug for entry in memory.entries) == [
        "book_1",
        "book_2",
        "stems_1",
        "tissues_1",
    ]
