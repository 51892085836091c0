"""One HTML page that needs no other file."""

import base64
from collections import Counter
from pathlib import Path

import jinja2

from recall_core.bench.reporting.published import Published
from recall_core.bench.reporting.summary import MEASURES, Group
from recall_core.bench.running.limits import LIMITS
from recall_core.bench.running.sweep import Experiment

MISTAKES_SHOWN = 10


def render(
    experiment: Experiment,
    groups: list[Group],
    published: dict[str, Published],
    pictures: dict[str, bytes],
) -> str:
    """`pictures` are SVG."""
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    runs = [run for group in groups for run in group.runs]
    ran = {run.method for run in runs}
    page: str = template.render(
        experiment=experiment,
        groups=groups,
        measures=MEASURES,
        limits=LIMITS,
        published=published,
        only_published={name: figures for name, figures in published.items() if name not in ran},
        backbones=sorted({run.backbone for run in runs if run.pretrained}),
        machines=sorted({", ".join(filter(None, [run.machine, run.gpu])) for run in runs}),
        mistakes=_commonest_mistakes(groups[0], experiment.categories),
        pictures={
            name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            for name, svg in pictures.items()
        },
    )
    return page


def _commonest_mistakes(group: Group, names: list[str]) -> list[tuple[str, str, float]]:
    counts = Counter[tuple[str, str]]()
    for run in group.runs:
        for truth, guessed, images in run.confusion:
            if truth != guessed:
                counts[names[truth], names[guessed]] += images
    return [(*pair, total / len(group.runs)) for pair, total in counts.most_common(MISTAKES_SHOWN)]
