"""The one rule that turns scores into labels."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from recall_core.arrays import Mask
from recall_core.geometry.boxes import overlaps, shares_inside
from recall_core.perception.finders.registry import FINDERS
from recall_core.perception.objects import Objects, Scene
from recall_core.perception.settings import Naming


def named(scene: Scene, threshold: float) -> Objects:
    """Up to `max_objects`, in the scene's order: the known ones, then the likeliest others."""
    objects, proposed = scene.objects, FINDERS[scene.mode].has_network
    if proposed:
        doubt = np.log(objects.likelihoods / Naming.SURE_LIKELIHOOD).clip(max=0)
        objects = replace(
            objects, scores=expit(logit(objects.scores) + Naming.LIKELIHOOD_SAY * doubt)
        )
    objects = replace(objects, known=(objects.names != "") & (objects.scores >= threshold))
    if proposed:
        objects = objects[objects.known | ~objects.parts]
        objects = objects[_unsuppressed(objects)]
    chosen = np.argsort(np.where(objects.known, -objects.scores, 1), kind="stable")
    return objects[np.sort(chosen[: scene.max_objects])]


def _unsuppressed(objects: Objects) -> Mask:
    inside = shares_inside(objects.corners, objects.corners)
    same = overlaps(objects.corners, objects.corners) > Naming.SAME_THING
    same |= (objects.names == objects.names[:, None]) & (np.maximum(inside, inside.T) > 0.55)
    keep = np.ones(len(objects), bool)
    for row in np.argsort(-objects.scores, kind="stable"):
        if keep[row] and objects.known[row]:
            keep &= ~same[row]
            keep[row] = True
    return keep
