"""Download and export the networks that the demo and the tests use, unless they are cached."""

from recall_core import terminal
from recall_core.backbones.catalogue import TABLE
from recall_core.backbones.folder import find_network, has_int8
from recall_core.backbones.resnet50 import RESNET50, RESNET50_STAGES
from recall_core.backbones.siglip2 import SIGLIP2_BASE
from recall_core.errors import DownloadError
from recall_core.finders.owl.files import FILES, finder_file

app = terminal.new_app()


@app.command()
def cache(for_tests: bool = False, for_finding: bool = False) -> None:
    needed = (SIGLIP2_BASE,) if for_finding else (RESNET50, RESNET50_STAGES)
    if for_tests or for_finding:
        for precision in FILES:
            finder_file(None, precision)
    for backbone in TABLE if for_tests else needed:
        try:
            assert backbone.origin is not None
            if for_tests:
                backbone.origin.module(backbone)  # fetches the weights, which they compare with
            for precision in ("fp32", "int8") if has_int8(backbone) else ("fp32",):
                find_network(backbone, precision)
        except DownloadError as error:
            if backbone in needed:
                raise
            terminal.messages.print(f"warning: {error}")


if __name__ == "__main__":
    terminal.run(app)
