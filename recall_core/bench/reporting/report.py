"""One HTML page that needs no other file."""

import base64
from collections import Counter
from pathlib import Path

import jinja2

from recall_core.bench.reporting.published import Published
from recall_core.bench.reporting.summary import MEASURES, Group
from recall_core.bench.running.limits import LIMITS
from recall_core.bench.running.result import Result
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
    ran = {group.first.method for group in groups}
    page: str = template.render(
        experiment=experiment,
        groups=groups,
        measures=MEASURES,
        limits=LIMITS,
        published=published,
        only_published={name: figures for name, figures in published.items() if name not in ran},
        backbones=sorted({group.first.backbone for group in groups if group.first.pretrained}),
        machines=sorted({_machine(run) for group in groups for run in group.runs}),
        mistakes=_commonest_mistakes(groups[0], experiment.categories),
        pictures={
            name: f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
            for name, svg in pictures.items()
        },
    )
    return page


def _machine(run: Result) -> str:
    return ", ".join(filter(None, [run.machine, run.challenge.gpu if run.challenge else None]))


def _commonest_mistakes(group: Group, names: list[str]) -> list[tuple[str, str, float]]:
    counts = Counter[tuple[str, str]]()
    for run in group.runs:
        for truth, guessed, images in run.confusion:
            if truth != guessed:
                counts[names[truth], names[guessed]] += images
    return [(*pair, total / len(group.runs)) for pair, total in counts.most_common(MISTAKES_SHOWN)]
