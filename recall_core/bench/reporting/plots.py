"""The benchmark's pictures."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from recall_core.arrays import Floats, Indices
from recall_core.bench.reporting.published import Published
from recall_core.bench.reporting.summary import Group
from recall_core.bench.running.sweep import Experiment
from recall_core.learners.recall.learner import VARIANTS

MAX_CURVES = 20
MAX_NAMED_CATEGORIES = 100
NAME_LETTERS = 28
LEAST_DRIFT = 0.01  # below it the axis is linear, so that zero shows
PALETTE = matplotlib.colormaps["tab20"]
APPEARANCES = {"absent": "white", "comes again": "#4c78a8", "first time": "#e4572e"}


def accuracy_curves(groups: list[Group], published: dict[str, Published]) -> Figure:
    published = {method: figures for method, figures in published.items() if figures.curve}
    figure = Figure(figsize=(12 if published else 9, 5), layout="constrained")
    panels = figure.subplots(1, 2 if published else 1, sharey=True, squeeze=False)[0]
    ours = panels[0]
    colours: dict[str, dict[str, Any]] = {}
    for number, group in enumerate(groups[:MAX_CURVES]):
        curves = group.curves("sequence_mean_curve" if published else "accuracy_curve")
        style = _style(number, group)
        colours.setdefault(group.first.method, style)
        tested, means = _measured(curves.mean(axis=0))
        ours.plot(tested, means, label=_legend_entry(group), **style)
        span = tested, curves.min(axis=0)[tested], curves.max(axis=0)[tested]
        ours.fill_between(*span, color=style["color"], alpha=0.15, linewidth=0)
    ours.set_ylim(0, 101)
    ours.set_ylabel(
        "accuracy so far, " + ("mean over sequences (%)" if published else "pooled (%)")
    )
    ours.set_title("Measured here (dashed: keeps training data)")
    for method in published.keys() & colours.keys():
        panels[1].plot(published[method].curve, **colours[method])
    if published:
        panels[1].set_title("The RECALL paper's best runs, on its own features")
        panels[1].sharex(ours)
    _finish(figure, list(panels))
    return figure


def logit_variance(groups: list[Group]) -> Figure:
    """The paper's Fig. 3, and the drift. Other methods have other scales, so they only stand in."""
    figure = Figure(figsize=(12, 4), layout="constrained")
    variance, drift = figure.subplots(1, 2, sharex=True)
    numbered = list(enumerate(groups))
    variants = [(number, group) for number, group in numbered if group.first.method in VARIANTS]
    for number, group in (variants or numbered)[:MAX_CURVES]:
        style = _style(number, group)
        means = group.curves("logit_variance").mean(axis=0)
        points = _measured(np.where(means > 0, means, np.nan))
        variance.plot(*points, label=_legend_entry(group), **style)
        drift.plot(*_measured(group.curves("logit_drift").mean(axis=0)), **style)
    variance.set(yscale="log", ylabel="variance over all logits", title="Logit variance")
    drift.set_yscale("symlog", linthresh=LEAST_DRIFT)
    drift.set(ylabel="root mean square of the change", title="Drift of the old logits")
    drift.set_ylim(-LEAST_DRIFT / 10, max(LEAST_DRIFT, 2 * drift.get_ylim()[1]))
    _finish(figure, [variance, drift])
    return figure


def accuracy_matrices(groups: list[Group]) -> Figure:
    """With repetition, a category counts for the sequence that first brought it."""
    shown = groups[:MAX_CURVES]
    tested = [
        s for group in shown for s, a in enumerate(group.first.accuracy_matrix[-1]) if a is not None
    ]
    columns = min(len(shown), 4)
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(2.6 * columns + 1.6, 2.5 * rows + 0.6), layout="constrained")
    for number, group in enumerate(shown, 1):
        count = len(group.first.accuracy_matrix)
        matrices = np.full((len(group.runs), count, count), np.nan)
        for matrix, run in zip(matrices, group.runs, strict=True):
            for after, row in enumerate(run.accuracy_matrix):
                matrix[after, : len(row)] = np.array(row, float)
        axes = figure.add_subplot(rows, columns, number)
        means = matrices.mean(axis=0)[:, : max(tested) + 1]
        image = axes.imshow(means, vmin=0, vmax=100, aspect="auto", interpolation="none")
        axes.set_title(_plain(textwrap.fill(group.label, NAME_LETTERS)), fontsize=9)
        axes.locator_params(integer=True, min_n_ticks=1, nbins=5)
    figure.supxlabel("tested on what was new in sequence", fontsize=10)
    figure.supylabel("after learning sequence", fontsize=10)
    figure.colorbar(image, ax=figure.axes, label="accuracy (%)", shrink=1 / rows)
    return figure


def confusion(group: Group, experiment: Experiment) -> Figure:
    count = len(experiment.categories)
    counts = np.zeros((count, count), np.float32)
    for run in group.runs:
        truth, guessed, images = np.array(run.confusion).T
        counts[truth, guessed] += images
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = float(np.clip(0.11 * count + 2, 6, 13))
    figure = Figure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, "Blues", PowerNorm(0.5, 0, 100), interpolation="none")
    if count <= MAX_NAMED_CATEGORIES:
        names = [_plain(_shortened(name)) for name in experiment.categories]
        size = 9 if count <= 30 else 6.5
        axes.set_xticks(range(count), names, rotation=90, fontsize=size)
        axes.set_yticks(range(count), names, fontsize=size)
    axes.set(xlabel="taken for", ylabel="true category", title=_plain(group.label))
    figure.colorbar(image, label="share of the true category (%)", shrink=0.5)
    return figure


def appearances(experiences: Sequence[Sequence[int]], title: str) -> Figure:
    """Which classes come in which experience."""
    present = np.zeros((max(map(max, experiences)) + 1, len(experiences)), np.int8)
    for number, labels in enumerate(experiences):
        present[labels, number] = 1
    firsts = present.argmax(axis=1)
    present[np.arange(len(present)), firsts] = 2
    order = np.lexsort((-present.sum(axis=1), firsts))
    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    colours = ListedColormap(list(APPEARANCES.values()))
    axes.imshow(present[order], colours, vmin=0, vmax=2, aspect="auto", interpolation="nearest")
    axes.set(xlabel="experience", ylabel="classes, by their first appearance")
    axes.set_title(title, fontsize=10)
    axes.locator_params(integer=True, min_n_ticks=1)
    keys = [Patch(color=APPEARANCES[name], label=name) for name in ("first time", "comes again")]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return figure


def encoded(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    # The SVG keeps its text, which a browser can draw in scripts that our font lacks.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        figure.savefig(content, format=kind, dpi=100)
    figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
    return content.getvalue()


def _measured(curve: Floats) -> tuple[Indices, Floats]:
    """A run from scratch need not be tested after every sequence."""
    numbers = np.flatnonzero(np.isfinite(curve))
    return numbers, curve[numbers]


def _style(number: int, group: Group) -> dict[str, Any]:
    return {
        "color": PALETTE((2 * number + number // 10) % PALETTE.N),  # the ten strong colours first
        "linestyle": "--" if group.first.rehearsal else "-",
        "marker": "os^Dv"[number % 5],
        "markersize": 4 if np.isfinite(group.curves("accuracy_curve")[0]).sum() <= 20 else 0,
    }


def _finish(figure: Figure, panels: list[Axes]) -> None:
    for axes in panels:
        axes.set_xlabel("sequence")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8, frameon=False)


def _legend_entry(group: Group) -> str:
    return _plain(textwrap.fill(group.label, 45, subsequent_indent="  "))


def _shortened(name: str) -> str:
    return name if len(name) <= NAME_LETTERS else name[: NAME_LETTERS - 1] + "…"


def _plain(text: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")
