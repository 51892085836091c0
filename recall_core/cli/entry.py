"""What the `recall` program starts with, so that a broken library gives no traceback."""

import sys
from collections.abc import Callable
from functools import partial

from recall_core.errors import one_line


def main() -> None:
    is_doctor = sys.argv[1:2] == ["doctor"]
    try:
        run = _doctor_alone() if is_doctor else _all_commands()
    except Exception as error:  # a library that does not fit another can raise anything
        advice = "repeat the README's pip line" if is_doctor else "`recall doctor` says more"
        sys.exit(f"error: the installation is broken ({one_line(error)}); {advice}")
    run()


def _all_commands() -> Callable[[], None]:
    from recall_core.cli.main import main as run

    return run


def _doctor_alone() -> Callable[[], None]:
    from recall_core import terminal
    from recall_core.cli.doctor import doctor

    app = terminal.new_app()
    app.callback()(lambda: None)  # keeps `doctor` a command, though it is the only one
    app.command()(doctor)
    return partial(terminal.run, app)
