"""Doing the runs that are not done yet, and keeping each as it finishes."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from recall_core.arrays import Progress
from recall_core.atomic import make_folder, write_atomically
from recall_core.bench.data.dataset import Dataset
from recall_core.bench.data.stream import Stream
from recall_core.bench.running import cluster, own_code
from recall_core.bench.running.result import Result
from recall_core.bench.running.runner import Job, run
from recall_core.cir.streams import Planned, Recipe
from recall_core.errors import StoreError
from recall_core.paths import user_path

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    """Runs can stand in one table exactly when this is equal."""

    dataset: str
    data: str
    scored_on: str
    shuffled: bool
    categories: list[str]
    sequences: list[list[int]]
    training_images: int
    test_images: int
    stream: Recipe | None = None  # with repetition, where a category may be in many `sequences`

    @classmethod
    def of(
        cls, name: str, data: Path, dataset: Dataset, validation: bool, shuffled: bool
    ) -> "Experiment":
        return cls(
            name,
            user_path(data).resolve().name,
            "validation" if validation else "test",
            shuffled,
            list(dataset.categories),
            [[int(label) for label in labels] for labels in dataset.sequences],
            len(dataset.train.labels),
            len(dataset.test.labels),
        )

    @cached_property
    def experiences(self) -> list[Planned]:
        return self.stream.generate(len(self.categories)) if self.stream else []

    def repeating(self, recipe: Recipe) -> "Experiment":
        sequences = [planned.classes for planned in recipe.generate(len(self.categories))]
        return replace(self, sequences=sequences, stream=recipe)

    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


class RunFolder:
    """One file per finished run, under `runs/` in the output folder."""

    def __init__(self, out: Path, experiment: Experiment) -> None:
        self._folder = out / "runs" / _digest(experiment.fields())
        self._newest_features: dict[str, str] = {}  # by backbone
        try:
            make_folder(self._folder)
        except OSError as error:
            raise StoreError(f"cannot write the results to {out}: {error}") from error

    def complete(
        self, jobs: Sequence[Job], stream: Stream, progress: Progress, *, again: bool, on_ray: bool
    ) -> None:
        self._newest_features[stream.backbone] = stream.digest
        made_from = {job.method: _made_from(job, stream) for job in _one_per_method(jobs)}

        def checkpoints(job: Job) -> Path:
            return self._path(job, stream).with_suffix("") / _digest(made_from[job.method])

        def is_done(job: Job) -> bool:
            stored = _read(self._path(job, stream))
            return stored is not None and stored["made_from"] == made_from[job.method]

        todo = [job for job in jobs if again or not is_done(job)]
        if len(todo) < len(jobs):
            log.info("skipping %d finished runs of %d", len(jobs) - len(todo), len(jobs))
        finished: Iterable[tuple[Job, Result]] = (
            (job, run(job, stream, progress, checkpoints(job))) for job in todo
        )
        if on_ray:
            code = {method: made["code"] for method, made in made_from.items()}
            finished = cluster.run_all(todo, stream, code)
        for count, (job, result) in enumerate(finished, 1):
            stored = {
                "made_from": made_from[job.method],
                "finished": time.time(),
                "run": result.to_json(),
            }
            try:
                write_atomically(self._path(job, stream), json.dumps(stored).encode())
            except OSError as error:
                raise StoreError(f"cannot keep a run in {self._folder}: {error}") from error
            shutil.rmtree(checkpoints(job).parent, ignore_errors=True)
            progress("runs", count, len(todo))

    def runs(self) -> list[Result]:
        """In the order in which they finished, without those whose images or code have changed."""
        found = [
            stored
            for stored in filter(None, map(_read, self._folder.glob("*.json")))
            if self._newest_features.get(stored["run"]["backbone"])
            in (None, stored["made_from"]["features"])
        ]
        if outdated := sorted({stored["run"]["label"] for stored in found if _outdated(stored)}):
            advice = "left out until you run them again, as their code has changed"
            log.warning("%s: %s", advice, ", ".join(outdated))
        return [
            Result.from_json(stored["run"])
            for stored in sorted(found, key=lambda stored: stored["finished"])
            if not _outdated(stored)
        ]

    def _path(self, job: Job, stream: Stream) -> Path:
        name = _digest([job.method, job.settings, job.seed, stream.backbone])
        return self._folder / f"{name}.json"


def _one_per_method(jobs: Sequence[Job]) -> Iterable[Job]:
    return {job.method: job for job in jobs}.values()


def _made_from(job: Job, stream: Stream) -> dict[str, Any]:
    return {
        "features": stream.digest,
        # The first names the rules' classes, and the second has their fitted weights.
        "traits": _digest(repr((stream.traits, astuple(stream.traits)))),
        "plugin": _digest(job.plugin.source.hex()) if job.plugin else None,
        "code": own_code.code_of(job),
    }


def _outdated(stored: dict[str, Any]) -> bool:
    code = stored["made_from"].get("code")
    return code is None or bool(own_code.changed(code))


def _read(path: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return content if isinstance(content, dict) and "made_from" in content else None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
