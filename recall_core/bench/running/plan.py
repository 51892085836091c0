"""From what the user asks for to the list of runs."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import product

from recall_core.bench.methods.base import BaseMethod
from recall_core.bench.running.registry import RegisteredMethod
from recall_core.bench.running.runner import Job
from recall_core.bench.running.settings import Preset, Values, comma_separated
from recall_core.errors import LimitError, UnsupportedError, check_choice
from recall_core.learners.recall.learner import VARIANTS

MAX_RUNS = 10_000
TABLE_II = [*VARIANTS, "lwf", "ewc", "si", "ar1"]
CHALLENGE = ["hat-cir", "horde", "dwgrnet", "naive-scratch", "joint-scratch"]
ABLATIONS: list[Values] = [
    {"activation": "relu"},
    *({"layers": count} for count in (2, 3, 4)),
    {"growth": "wider"},
]
EXTRAS = {"torch": "train", "torchvision": "train", "avalanche": "peers"}

log = logging.getLogger(__name__)


def choose_methods(
    asked: Sequence[str], methods: Mapping[str, RegisteredMethod], repetition: bool
) -> list[RegisteredMethod]:
    """`all` leaves out, with a warning, what is not installed."""
    groups = {
        "paper": TABLE_II,
        "cir": CHALLENGE,
        "all": [name for name, entry in methods.items() if repetition or not entry.from_scratch],
    }
    groups |= {name: [name] for name in methods}  # a plugin's method goes before a group's name
    by_lower_case = {name.casefold(): name for name in groups}
    chosen: list[str] = []
    for typed in comma_separated(asked):
        name = by_lower_case.get(typed.casefold(), typed)
        check_choice("the method", name, by_lower_case.values())
        for member in groups[name]:
            if not (lack := _lack(methods[member].method)):
                chosen.append(member)
            elif name == "all":
                log.warning("%s", lack)
            else:
                raise UnsupportedError(lack)
    return [methods[name] for name in dict.fromkeys(chosen)]


def plan(
    methods: Sequence[RegisteredMethod],
    preset: Preset,
    sweep: Mapping[str, list[str]],
    *,
    ablations: bool,
    seeds: range,
    shuffle: bool,
    device: str,
    tags: Sequence[str] = (),
) -> list[Job]:
    """Every method gets its first seed before any gets its second."""
    count = len(seeds) * sum(
        math.prod(map(len, _own(entry.method, sweep).values())) for entry in methods
    )
    if count > MAX_RUNS:
        raise LimitError(f"a sweep has at most {MAX_RUNS} runs, and this one has {count}")
    configurations = {}
    for entry in methods:
        usual = preset.settings(entry.method, {})
        for changes in _changes(entry.method, sweep, ablations):
            settings = preset.settings(entry.method, changes)
            unusual = [f"{key}={value}" for key, value in settings.items() if value != usual[key]]
            configurations[" ".join([entry.method.name, *tags, *unusual])] = entry, settings
    return [
        Job(entry.method.name, label, settings, seed, shuffle, entry.plugin, device)
        for seed in seeds
        for label, (entry, settings) in configurations.items()
    ]


def _own(method: type[BaseMethod], sweep: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {name: values for name, values in sweep.items() if name in method.Settings.model_fields}


def _changes(
    method: type[BaseMethod], sweep: Mapping[str, list[str]], ablations: bool
) -> Iterator[Values]:
    own = _own(method, sweep)
    for values in product(*own.values()):
        changes = dict(zip(own, values, strict=True))
        yield changes
        if ablations and method.name in VARIANTS:
            yield from (changes | ablation for ablation in ABLATIONS)


def _lack(method: type[BaseMethod]) -> str:
    for module in method.needs:
        package = module.partition(".")[0]
        if find_spec(package) is None:
            advice = f": install the `{EXTRAS[package]}` extra" if package in EXTRAS else ""
            return f"{method.name} needs {package}, which is not installed{advice}"
    return ""
