"""One label per object, where the finder gave it several boxes."""

from collections.abc import Sequence

from recall_core.model.predictor import Guess
from recall_core.vision.corners import corners_of, overlaps, shares_inside
from recall_core.vision.geometry import Box

NESTED_SHARE = 0.7
SAME_NAME_OVERLAP = 0.35
SAME_THING_OVERLAP = 0.5
PART_SHARE = 0.85
PLACE_COST = 0.01  # of a score, per place in the finder's order


def one_label_each(
    boxes: Sequence[Box], guesses: Sequence[Guess], by_depth: bool = False
) -> list[int]:
    """The rows to keep, in order. The boxes come with the likeliest object first.

    After a sifting `by_depth`, an unknown box inside a known one is another object.
    """
    corners = corners_of(boxes)
    shared, inside = overlaps(corners, corners), shares_inside(corners, corners)

    def repeats(row: int, kept: int) -> bool:
        if shared[row, kept] > SAME_THING_OVERLAP:
            return True
        if not guesses[row].known:
            return not by_depth and row > kept and inside[row, kept] > PART_SHARE
        nested = max(inside[row, kept], inside[kept, row]) > NESTED_SHARE
        close = nested or shared[row, kept] > SAME_NAME_OVERLAP
        return bool(close and guesses[row].label == guesses[kept].label)

    known: list[int] = []
    for row in sorted(range(len(boxes)), key=lambda row: PLACE_COST * row - guesses[row].score):
        if guesses[row].known and not any(repeats(row, kept) for kept in known):
            known.append(row)
    return [
        row
        for row, guess in enumerate(guesses)
        if row in known or not (guess.known or any(repeats(row, kept) for kept in known))
    ]
