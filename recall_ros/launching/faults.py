"""How a node tells the launch file of a fault that no restart can cure."""

import re


def fatal_line(cause: str) -> str:
    """For the node's standard error. An exit status could not carry the cause."""
    return f"fatal: {cause}\n"


def fatal_cause(output: bytes) -> str | None:
    line = re.search(r"^fatal: (.*?)\r?$", output.decode(errors="replace"), re.MULTILINE)
    return line[1] if line else None
