"""Made-up objects, as the camera node would send them."""

import random

import numpy as np
from made_up import features

from recall_core.geometry.boxes import Box, corners_of
from recall_core.perception.objects import Objects, Scene
from recall_ros.convert.scenes import scene_message


def scene_with(backbone, rows, tracks, **columns):
    """Each row is a new view, of a track that is boxed by its number."""
    keys = np.array([random.randrange(1, 2**62) for _ in tracks])
    objects = Objects.at(
        corners_of(Box(10 * track, 20, 30, 40) for track in tracks),
        ids=np.array(tracks),
        views=keys,
        appearances=keys,
        ages=np.zeros(len(keys)),
        features=rows,
        **columns,
    )
    return scene_message(Scene(objects, (2000, 480), "boxes", 64, backbone))


def frame_of(backbone, *names):
    """With a made-up object for each name."""
    rows = np.vstack([features(name, 1, seed=9) for name in names])
    return scene_with(backbone, rows, range(1, 1 + len(names)))
