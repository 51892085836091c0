"""Rows as a table for people, or as JSON lines for programs."""

import json
from collections.abc import Sequence

from rich.table import Column, Table

from recall_core.terminal import results

UNWRAPPED = 100_000  # in a pipe, one row stays one line


def print_rows(rows: Sequence[dict[str, object]], as_json: bool) -> None:
    if as_json:
        for row in rows:
            print(json.dumps(row))
    elif rows:
        keys = max((list(row) for row in rows), key=len)
        table = Table(*(Column(key, overflow="fold") for key in keys), box=None, pad_edge=False)
        for row in rows:
            table.add_row(*(_cell(row.get(key, "")) for key in keys))
        if not results.is_terminal:
            results.width = UNWRAPPED
        results.print(table)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    return str(value).encode(errors="backslashreplace").decode()
