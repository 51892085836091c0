"""DWGRNet's ablation on images that it has never seen, and on images of its training pool."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

from recall_core import terminal
from recall_core.bench.data.datasets.cifar import DATASETS
from recall_core.bench.data.scenario import Scenario
from recall_core.bench.data.stream import Stream
from recall_core.bench.running.registry import find_methods
from recall_core.bench.running.runner import Job, run
from recall_core.bench.running.settings import Preset
from recall_core.cir.streams import OFFICIAL
from recall_core.cli.output import print_rows

TRAINING_IMAGES = 3000  # to score on

app = terminal.new_app()


@app.command()
def measure(
    data: Annotated[Path, Argument(help="Holds cifar-100-python/.")],
    checkpoints: Annotated[Path, Argument(help="Keeps the branches. One folder per setting.")],
    preset: str = "medium",
    start: str = "previous",
) -> None:
    methods = {name: found.method for name, found in find_methods().items()}
    changes = {"start": start, "test_every": 1000}  # only at the end
    settings = Preset.read(preset, methods).settings(methods["dwgrnet"], changes)
    job, dataset = Job("dwgrnet", "dwgrnet", settings, seed=0), DATASETS["cir-s1"](data)
    with terminal.progress_bars() as bars:
        stream = Stream.of_images(dataset, bars).repeating(OFFICIAL["cir-s1"].generate(100))
        shown = Scenario.of(stream, job.seed).joint().experiences.popitem()[1]
        rows = np.random.default_rng(0).choice(shown, TRAINING_IMAGES, replace=False)
        inputs, labels = stream.train_inputs[rows], stream.train_labels[rows]
        trained_on = replace(stream, test_inputs=inputs, test_labels=labels)
        # The second run resumes from the first's checkpoints, so both have the same branches.
        unseen, seen = (run(job, on, bars, checkpoints).decisions for on in (stream, trained_on))
    print(f"the stream shows {len(shown)} of {len(stream.train_labels)} training images")
    print_rows(
        [{"step": step, "test": unseen[step], "trained_on": seen[step]} for step in unseen],
        as_json=False,
    )


if __name__ == "__main__":
    terminal.run(app)
