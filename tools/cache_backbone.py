"""Download and export the default backbone, unless it is cached."""

from recall_core import console
from recall_core.backbones.folder import find_network
from recall_core.backbones.spec import BUILT_IN, DEFAULT_BACKBONE
from recall_core.backbones.weights import download_weights

app = console.new_app()


@app.command()
def cache() -> None:
    find_network(DEFAULT_BACKBONE)
    download_weights(BUILT_IN[DEFAULT_BACKBONE])  # a test compares the export with them


if __name__ == "__main__":
    console.run(app)
