"""The files of an output folder."""

import csv
import io
import json
from pathlib import Path

from recall_core.bench.reporting import plots
from recall_core.bench.reporting.published import published_for
from recall_core.bench.reporting.report import render
from recall_core.bench.reporting.summary import MEASURES, Group, grouped_runs
from recall_core.bench.running.result import Result, store
from recall_core.bench.running.sweep import Experiment

REPORT_FILE = "report.html"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_results(out: Path, experiment: Experiment, runs: list[Result]) -> list[Group]:
    groups = grouped_runs(runs)
    store(out / "results.json", _json(experiment, groups).encode())
    store(out / "results.csv", _csv(groups).encode(errors="replace"))
    published = published_for(experiment.dataset, experiment.stream)
    figures = {
        "accuracy": plots.accuracy_curves(groups, published),
        "logit-variance": plots.logit_variance(groups),
        "accuracy-matrix": plots.accuracy_matrices(groups),
        "confusion": plots.confusion(groups[0], experiment),
    }
    if experiment.stream:
        figures["stream"] = plots.appearances(experiment.sequences, str(experiment.stream))
    for name, figure in figures.items():
        store(out / f"{name}.png", plots.encoded(figure, "png"))
    pictures = {name: plots.encoded(figure, "svg") for name, figure in figures.items()}
    page = render(experiment, groups, published, pictures)
    store(out / REPORT_FILE, page.encode(errors="replace"))
    return groups


def _json(experiment: Experiment, groups: list[Group]) -> str:
    summary = [
        {"label": group.label, "method": group.first.method, "seeds": len(group.runs)}
        | {measure: group.spread(measure) for measure in MEASURES}
        for group in groups
    ]
    runs = [vars(run) for group in groups for run in group.runs]
    return json.dumps({**experiment.fields(), "summary": summary, "runs": runs}, allow_nan=False)


def _csv(groups: list[Group]) -> str:
    columns = ["method", "label", "backbone", "seed", *MEASURES]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, "settings", "pretrained"])
    for run in (run for group in groups for run in group.runs):
        cells = [_cell(getattr(run, name)) for name in columns]
        writer.writerow([*cells, json.dumps(run.settings), run.pretrained])
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet must not take a name for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
