"""Made-up features as the feature node would send them."""

import numpy as np
from made_up import features

from recall_core.geometry.boxes import Box
from recall_ros.convert import messages


def frame_of(backbone, *names):
    """The features of one frame, with a made-up object for each name."""
    frame = messages.feature_array(np.vstack([features(n, 1, seed=9) for n in names]), backbone)
    frame.regions = [messages.region(Box(0, 0, 9, 9), 1 + track) for track in range(len(names))]
    return frame
