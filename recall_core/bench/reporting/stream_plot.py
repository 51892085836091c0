"""Which classes appear when."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

COLOURS = {"absent": "white", "comes again": "#4c78a8", "first time": "#e4572e"}


def appearances(experiences: Sequence[Sequence[int]], title: str) -> Figure:
    present = np.zeros((max(map(max, experiences)) + 1, len(experiences)), np.int8)
    for number, labels in enumerate(experiences):
        present[labels, number] = 1
    firsts = present.argmax(axis=1)
    present[np.arange(len(present)), firsts] = 2
    order = np.lexsort((-present.sum(axis=1), firsts))
    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    colours = ListedColormap(list(COLOURS.values()))
    axes.imshow(present[order], colours, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
    axes.set(xlabel="experience", ylabel="classes, by their first appearance")
    axes.set_title(title, fontsize=10)
    axes.locator_params(integer=True, min_n_ticks=1)
    keys = [Patch(color=COLOURS[name], label=name) for name in ("first time", "comes again")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return figure
