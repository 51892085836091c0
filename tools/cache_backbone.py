"""Download and export the backbones that the demo and the tests use, unless they are cached."""

from recall_core import terminal
from recall_core.backbones.building.weights import download_weights
from recall_core.backbones.folder import find_network, has_int8
from recall_core.backbones.record import DINOV2_SMALL, RESNETS

app = terminal.new_app()


@app.command()
def cache(for_tests: bool = False) -> None:
    for spec in (*RESNETS, DINOV2_SMALL) if for_tests else RESNETS:
        if has_int8(spec.name):
            find_network(spec.name, "int8")
        find_network(spec.name)
        download_weights(spec)  # the tests compare the exports with them


if __name__ == "__main__":
    terminal.run(app)
