"""Refusals, in words for someone who has never heard of ROS."""

import re
from http import HTTPStatus

from recall_core import errors

NOT_READY = "Part of the robot is not running just now. Try again when it is back."
# The robot's own messages for these speak of nodes, tracks and services.
PLAINLY: dict[type[Exception], tuple[int, str]] = {
    errors.BusyError: (HTTPStatus.CONFLICT, "The robot is busy. Try again in a moment."),
    errors.NotReadyError: (HTTPStatus.SERVICE_UNAVAILABLE, NOT_READY),
    errors.TimedOutError: (
        HTTPStatus.GATEWAY_TIMEOUT,
        "The camera gave no pictures, or the robot did not answer in time. Try again.",
    ),
    errors.TooFewViewsError: (
        HTTPStatus.BAD_REQUEST,
        "The robot did not see enough of it. Keep it in view, and try again.",
    ),
}


class Refusal(errors.RecallError):
    """The console's own, in plain words already."""

    def __init__(self, text: str, status: int = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(text)
        self.status = status


def explained(error: errors.RecallError) -> tuple[int, str]:
    """The HTTP status, and what to tell the person."""
    if isinstance(error, Refusal):
        return error.status, str(error)
    return PLAINLY.get(type(error), (HTTPStatus.BAD_REQUEST, sentence(str(error))))


def sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith(".") else ".")


def requoted(text: str, *names: str) -> str:
    """The core quotes names as Python does."""
    ours = {repr(name): quoted(name) for name in names}
    return re.sub("|".join(map(re.escape, ours)), lambda found: ours[found[0]], text)


def quoted(*names: str) -> str:
    return ", ".join(f"“{name}”" for name in names)
