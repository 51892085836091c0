"""One label per object, where the finder gave it several boxes."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from recall_core.geometry.boxes import Box, corners_of, overlaps, shares_inside
from recall_core.model.predictor import Guess

SURE_ODDS = 2.0  # of a box, from which on it takes nothing off a score
# A part often scores as high as the whole, so between the two the finder has more say.
SCORE_SAY, SURE_SCORE = 0.3, 0.95
NESTED_SHARE = 0.55
SAME_NAME_OVERLAP = 0.25
SAME_THING_OVERLAP = 0.5
PART_SHARE = 0.85
TWIN_LAG = 0.5  # in logits: a second object of a kind is about as likely as the first
# A neighbour's box that holds this much of a known object gets a weak echo of its score.
ECHO_SHARE, ECHO_LAG = 0.3, 1.0


def weighed(guess: Guess, likelihood: float, threshold: float) -> Guess:
    """A doubtful box is more often a scrap that happens to look like something, and scores less."""
    weight = min(1.0, likelihood / max(1 - likelihood, 1e-9) / SURE_ODDS)
    score = guess.score * weight / max(guess.score * weight + 1 - guess.score, 1e-9)
    return Guess(guess.label, score, bool(guess.label) and score >= threshold)


def one_label_each(
    boxes: Sequence[Box],
    likelihoods: Sequence[float],
    guesses: Sequence[Guess],
    by_depth: bool = False,
) -> list[int]:
    """The rows to keep, in order.

    After a sifting `by_depth`, an unknown box inside a known one is another object.
    """
    corners, ratings = corners_of(boxes), logit(np.clip(likelihoods, 0.01, 0.99))
    shared, inside = overlaps(corners, corners), shares_inside(corners, corners)
    scores = logit(np.clip([guess.score for guess in guesses], 0.01, SURE_SCORE))
    names = np.array([guess.label for guess in guesses], object)
    known = np.array([guess.known for guess in guesses], bool)
    namesakes = (names == names[:, None]) & known & known[:, None]
    close = (np.maximum(inside, inside.T) > NESTED_SHARE) | (shared > SAME_NAME_OVERLAP)
    repeats = (shared > SAME_THING_OVERLAP) | (namesakes & close)
    echoes = namesakes & (inside.T > ECHO_SHARE) & (scores[:, None] < scores - ECHO_LAG)
    if not by_depth:
        repeats |= (inside > PART_SHARE) & ~known[:, None] & (ratings > ratings[:, None])

    keep = np.ones(len(boxes), bool)
    for row in np.argsort(-ratings - SCORE_SAY * scores, kind="stable"):
        if keep[row] and known[row]:
            # If this is only one part of the object, its other parts share a box with it.
            shared_boxes = repeats[:, row] & namesakes[row]
            siblings = (inside[:, shared_boxes] > PART_SHARE).any(axis=1) & namesakes[row]
            lesser_parts = siblings & (ratings < ratings[row] - TWIN_LAG)
            keep &= ~(repeats[:, row] | echoes[:, row] | lesser_parts)
            keep[row] = True
    return [row for row in range(len(boxes)) if keep[row]]
