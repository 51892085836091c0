"""A program in a terminal of its own, as a person starts it."""

import os
import pty
import subprocess
import threading
from contextlib import contextmanager, suppress

LINK = r"(http://127\S+/)#([\w-]+)\s"
CTRL_C = b"\x03"


@contextmanager
def in_terminal(command):
    """Gives a function that returns all that the terminal has shown."""
    ours, theirs = pty.openpty()
    shown = bytearray()

    def read():
        with suppress(OSError):  # once the program has ended
            while part := os.read(ours, 4096):
                shown.extend(part)

    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen(["setsid", "--ctty", *command], **streams)
    os.close(theirs)
    (reader := threading.Thread(target=read, daemon=True)).start()
    try:
        yield lambda: bytes(shown).decode(errors="replace")
    finally:
        os.write(ours, CTRL_C)
        try:
            process.wait(30)
        finally:
            process.kill()
            reader.join(10)
            os.close(ours)
            print(shown.decode(errors="replace"))


def text_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*.log"))
