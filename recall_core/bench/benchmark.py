"""`recall bench` from end to end. All that can be refused is checked before the slow part."""

import logging
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from recall_core.backbones.foreign import adopt
from recall_core.backbones.spec import RESNET50
from recall_core.bench import cluster
from recall_core.bench.data import Dataset
from recall_core.bench.feature_cache import FeatureCache
from recall_core.bench.plan import choose_methods, plan
from recall_core.bench.registry import Plugin, find_datasets, find_methods
from recall_core.bench.results import REPORT_FILE, write_results
from recall_core.bench.run import Job
from recall_core.bench.settings import Preset, parse_sweep
from recall_core.bench.stream import Stream
from recall_core.bench.summary import Group
from recall_core.bench.sweep import Experiment, RunFolder
from recall_core.console import progress_bars
from recall_core.errors import InvalidInputError, StoreError, check_choice

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    dataset: str
    data: Path
    out: Path
    methods: list[str]
    assignments: list[str]
    ablations: bool
    preset: str | None
    seeds: range
    shuffle: bool
    sequence_size: int | None
    validate: bool
    fraction: float
    backbones: list[str]
    device: str
    plugins: list[Path]
    cluster: str | None
    again: bool


def benchmark(request: Request) -> list[Group]:
    plugins = [Plugin.read(path) for path in request.plugins]
    name, dataset = _load(request, plugins)
    jobs = _jobs(request, plugins, dataset)
    caches = _caches(request, dataset)
    experiment = Experiment.of(name, request.data, dataset, request.validate, request.shuffle)
    folder = RunFolder(request.out, experiment)
    with (
        cluster.connected(request.cluster) if request.cluster else nullcontext(),
        progress_bars() as bars,
    ):
        for cache in caches:
            stream = Stream.of(dataset, cache, bars)
            folder.complete(jobs, stream, bars, again=request.again, on_ray=bool(request.cluster))
    try:
        groups = write_results(request.out, experiment, folder.runs())
    except OSError as error:
        raise StoreError(f"cannot write the results to {request.out}: {error}") from error
    log.info("the report is %s", request.out / REPORT_FILE)
    return groups


def _load(request: Request, plugins: list[Plugin]) -> tuple[str, Dataset]:
    loaders = find_datasets(plugins)
    name = request.dataset if request.dataset in loaders else request.dataset.casefold()
    check_choice("the dataset", name, loaders)
    if not 0 < request.fraction <= 1:
        raise InvalidInputError(f"the fraction must be above 0 and up to 1, not {request.fraction}")
    dataset = loaders[name](request.data)
    if request.sequence_size:
        dataset = dataset.in_sequences_of(request.sequence_size)
    if request.fraction < 1:
        dataset = dataset.thinned(request.fraction)
    return name, dataset.for_validation() if request.validate else dataset


def _jobs(request: Request, plugins: list[Plugin], dataset: Dataset) -> list[Job]:
    known = find_methods(plugins)
    chosen = choose_methods(request.methods, known)
    preset = Preset.read(request.preset or dataset.preset, {n: f.method for n, f in known.items()})
    return plan(
        chosen,
        preset,
        parse_sweep(request.assignments, [found.method for found in chosen]),
        ablations=request.ablations,
        seeds=request.seeds,
        shuffle=request.shuffle,
        tags=[f"preset={preset.path.stem}"] if request.preset not in (None, dataset.preset) else [],
    )


def _caches(request: Request, dataset: Dataset) -> list[FeatureCache | None]:
    if not dataset.train.has_features:
        backbones = request.backbones or [RESNET50.name]
        return [FeatureCache(adopt(backbone), request.device) for backbone in backbones]
    if request.backbones:
        raise InvalidInputError(f"--backbone needs images, but {request.data} holds features")
    return [None]
