"""Which of a capture's views show the object, and not what was there before or after it."""

from itertools import pairwise

import numpy as np

from recall_core.arrays import Floats, unit
from recall_core.errors import UnclearObjectError
from recall_core.networks.backbones.record import Likeness
from recall_core.perception.settings import Capturing


def of_one_object(features: Floats, likeness: Likeness) -> list[int]:
    """The rows, which are in the order of time. A turned object's sides lead into each other."""
    cosines = unit(features) @ unit(features).T
    fringe = max(Capturing.LEAST_FRINGE, round(Capturing.FRINGE_SHARE * len(features)))
    shot = _main_shot(cosines, fringe, likeness.same_object - Capturing.CUT_MARGIN)
    body, tail = shot[:-fringe], shot[-fringe:]
    if len(body) <= fringe:
        return [*shot]
    # Lowering is gradual, so the last views cannot vouch for each other. The less the object has
    # changed until then, the less they may differ.
    novelty = np.median([1 - cosines[row, body.start : row].max() for row in body[1:]])
    bound = np.clip(1 - Capturing.MAX_NOVELTY * novelty, likeness.same_object, likeness.same_view)
    return [*body, *(row for row in tail if cosines[row, body].max() >= bound)]


def _main_shot(cosines: Floats, fringe: int, bound: float) -> range:
    """At a cut, nothing that follows is like anything before."""
    count = len(cosines)
    across = {row: cosines[:row, row:] for row in range(1, count)}
    cuts = {row for row, pairs in across.items() if pairs.max() < bound}
    # A crop that holds both things hides the cut from that test, but not from the mean.
    lowest, row = min(((pairs.mean(), row) for row, pairs in across.items()), default=(1.0, 0))
    if lowest < bound - Capturing.MEAN_MARGIN:
        cuts.add(row)
    shots = [range(*ends) for ends in pairwise([0, *sorted(cuts), count])]
    longest = max(shots, key=len)
    jumpy = np.count_nonzero(np.diagonal(cosines, 1) < bound) > Capturing.JUMPY_SHARE * (count - 1)
    if longest.start <= fringe and (2 * len(longest) > count or not jumpy):
        return longest
    if jumpy:  # as from a folder of photos
        return range(count)
    raise UnclearObjectError(
        "the camera saw one thing and then another; hold the object up before the call, "
        "and keep it in view until the reply"
    )
