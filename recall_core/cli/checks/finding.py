"""One line of the doctor's report."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    # A fault stops recall_ros from working. With a warning it works, but maybe not as meant.
    status: Literal["ok", "absent", "warning", "fault"]
    found: str
    advice: str = ""
