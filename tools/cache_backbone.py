"""Download and export the default backbone, unless it is cached."""

from recall_core import console
from recall_core.backbones.folder import find_network
from recall_core.backbones.spec import DEFAULT_BACKBONE

app = console.new_app()


@app.command()
def cache() -> None:
    find_network(DEFAULT_BACKBONE)


if __name__ == "__main__":
    console.run(app)
