"""Start the nodes with the web console, on a webcam or else on a sample picture."""

import signal
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated

import PIL.Image
from demo_photos import tote
from graph import Graph
from probe import until
from typer import Option

from recall_core import RecallError, terminal
from recall_core.console.server.links import invitation
from recall_core.errors import InvalidInputError
from recall_core.media.sources import open_frames
from recall_core.paths import user_path
from recall_ros.base.settings import ALL_SETTINGS, ConsoleSettings

WEBCAM = "0"

app = terminal.new_app()


@app.command()
def console(
    source: Annotated[str, Option(help="A webcam's number, a URL, a video or images.")] = "",
    address: str = ConsoleSettings.console_address,
    port: int = ConsoleSettings.console_port,
    model: Annotated[Path, Option(help="Where what you teach is kept.")] = Path("console-model"),
) -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit())  # so that the nodes end too
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        source = source or webcam() or sample(folder)
        given = {"source": source, "model_dir": str(user_path(model).absolute())}
        given["console_secret_file"] = ConsoleSettings.console_secret_file
        graph = Graph("recall", folder, console_address=address, console_port=port, **given)
        stack.callback(graph.stop)
        graph.start(ALL_SETTINGS)
        try:
            text = invitation(until(graph.addresses, "the console"), graph.secret())
            print(f"What you teach is kept in {model}. Ctrl-C ends this.", flush=True)
            print(text.replace("console_address:=", "make console ADDRESS="), flush=True)
            while True:
                graph.check()
                time.sleep(1)
        except (TimeoutError, ChildProcessError) as error:
            raise RecallError(f"{error}; the nodes said:\n{graph.log()}") from error


def webcam() -> str:
    with suppress(InvalidInputError), closing(open_frames(WEBCAM, 1)) as frames:
        next(frames)
        return WEBCAM
    return ""


def sample(folder: Path) -> str:
    print("There is no webcam, so the robot looks at a photo of a tote.")
    PIL.Image.fromarray(tote().image).save(path := folder / "tote.png")
    return str(path)


if __name__ == "__main__":
    terminal.run(app)
