"""A thing that is turned in a hand, behind a finder that is seconds late."""

import numpy as np
import pytest
from late_work import Later
from real_data import dataset

from recall_core.geometry.boxes import Box, corners_of
from recall_core.geometry.frame import Frame
from recall_core.live.following import Tracks
from recall_core.live.handled import Looked
from recall_core.live.scene import SceneReader, track_ids
from recall_core.media.videos import Video
from recall_core.perception.camera.change import CELLS
from recall_core.perception.finders.objects.candidates import Candidates
from recall_core.teaching.aiming import Aim
from recall_core.teaching.capture import FrameFeatures
from recall_core.teaching.choosing import Shown

RED, BLUE = (200, 30, 30), (30, 30, 200)
HERE, BESIDE = Box(100, 100, 120, 120), Box(240, 100, 120, 120)


def test_the_crops_of_a_turned_cube_show_all_of_it(finder):
    video = Video(dataset("scenes/desk") / "showing.mp4", 4, 13)
    frames = [image for _, image in video.frames(0.1)]
    later, aim, now, sides = Later(), Aim(0), 0.0, []
    reader = SceneReader(lambda: finder, later.background, clock=lambda: now)
    for number, image in enumerate(frames + frames[::-1]):
        now = number / 10
        seen = {each.track_id: each for each in reader.read(Frame(image), "objects").detections}
        shown = {track: Shown(s.box, s.likelihood, s.motion) for track, s in seen.items()}
        features = FrameFeatures({}, (640, 480), np.zeros((0, 4)), [], shown)
        if aim.settled(features, now) and aim.track_id in seen:
            sides.append(len(seen[aim.track_id].crop))
        if number % 20 == 19:
            later.run()
    # Model-labelled: the cube's longer side is 150 to 250 pixels, and a crop has a margin.
    assert len(sides) > len(frames)
    assert np.mean([165 <= side <= 275 for side in sides]) > 0.75


def painted(box, colour):
    image = np.full((480, 640, 3), 124, np.uint8)
    image[box.slices] = colour
    return image


def found(box):
    return Candidates(corners_of([box]), np.ones(1))


def look(tracks, box, colour, moving=True):
    image = painted(box, colour)
    looked = Looked(image, np.full(CELLS[::-1], moving))
    tracks.correct(found(box), looked.as_found(corners_of([box])), image)
    return tracks.all[0].id


@pytest.mark.parametrize(
    ("box", "colour", "moving", "same"),
    [
        (BESIDE, RED, True, True),
        (BESIDE, BLUE, True, False),
        (BESIDE, RED, False, False),
        (BESIDE.scaled(0.5), RED, True, False),
        (Box(500, 340, 120, 120), RED, True, False),
    ],
)
def test_one_that_its_box_has_lost_gets_its_track_back_and_nothing_else_does(
    box, colour, moving, same
):
    tracks = Tracks(track_ids())
    first = look(tracks, HERE, RED)
    tracks.move(tracks.corners, painted(BESIDE, RED))
    assert not tracks.all
    assert (look(tracks, box, colour, moving) == first) == same


@pytest.mark.parametrize(("moving", "scale"), [(True, 1), (False, 0.5)])
def test_the_flow_does_not_shrink_it(moving, scale):
    tracks = Tracks(track_ids())
    look(tracks, HERE, RED, moving)
    tracks.move(corners_of([HERE.scaled(0.5)]), painted(HERE, RED))
    np.testing.assert_allclose(tracks.corners, corners_of([HERE.scaled(scale)]))


def test_a_closer_look_neither_doubles_nor_moves_it():
    tracks = Tracks(track_ids())
    look(tracks, HERE, RED)
    tracks.refine(found(HERE.scaled(0.8)), painted(HERE, RED), whole_is_fresh=True)
    np.testing.assert_allclose(tracks.corners, corners_of([HERE]))
