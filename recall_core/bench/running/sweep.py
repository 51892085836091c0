"""Doing the runs that are not done yet, and keeping each as it finishes."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any

from recall_core.arrays import Progress
from recall_core.atomic import make_folder
from recall_core.bench.data.stream import Stream
from recall_core.bench.running import cluster, own_code
from recall_core.bench.running.result import Result, store
from recall_core.bench.running.runner import Job, run
from recall_core.cir.streams import Recipe
from recall_core.errors import StoreError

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
        by_method = {job.method: job for job in jobs}
        made_from = {method: _made_from(job, stream) for method, job in by_method.items()}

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
            stored = {"made_from": made_from[job.method], "finished": time.time()}
            store(self._path(job, stream), json.dumps(stored | {"run": vars(result)}).encode())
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
            Result(**stored["run"])
            for stored in sorted(found, key=lambda stored: stored["finished"])
            if not _outdated(stored)
        ]

    def _path(self, job: Job, stream: Stream) -> Path:
        name = _digest([job.method, job.settings, job.seed, stream.backbone])
        return self._folder / f"{name}.json"


def _made_from(job: Job, stream: Stream) -> dict[str, Any]:
    return {
        "features": stream.digest,
        # The first names the rules' classes, and the second has their fitted weights.
        "traits": _digest(repr((stream.traits, astuple(stream.traits)))),
        "plugin": _digest(job.plugin.source.hex()) if job.plugin else None,
        "code": own_code.code_of(job),
    }


def _outdated(stored: dict[str, Any]) -> bool:
    return bool(own_code.changed(stored["made_from"]["code"]))


def _read(path: Path) -> dict[str, Any] | None:
    """None for what is missing, or no finished run."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        return content if "code" in content["made_from"] else None
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
