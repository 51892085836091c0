"""Size, teach time and merge time of a fleet's model, on made-up features of a backbone's width."""

import resource
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from recall_core import terminal
from recall_core.learners.embedding import embed
from recall_core.model.journal.records import WriterScatter, new_id
from recall_core.model.journal.statistics import INHERITED
from recall_core.model.journal.transaction import Transaction
from recall_core.model.model import Model
from recall_core.model.store import ModelStore
from recall_core.model.views import Views
from recall_core.networks.backbones.catalogue import BUILT_IN

SIZES = ((100, 1000, 2), (1000, 10_000, 20))  # categories, lessons, robots
MOVES = (12, 1000)
VIEWS, REPEATS = 10, 5

app = terminal.new_app()


@app.command()
def measure(backbone: str = "siglip2-base", moves: bool = False) -> None:
    """Each robot teaches its share of the lessons; then one takes in all the others.

    With --moves, one model has been taught a lesson in each of many folders.
    """
    empty = Model.empty("analytic", BUILT_IN[backbone].id)
    for count in MOVES if moves else ():
        with tempfile.TemporaryDirectory(dir=".") as folder:
            _measure_moves(empty, Path(folder), count)
    for size in () if moves else SIZES:
        with tempfile.TemporaryDirectory(dir=".") as folder:
            print("{} categories, {} lessons, {} robots".format(*size))
            _measure(empty, Path(folder), *size)


def _measure_moves(empty: Model, folder: Path, moves: int) -> None:
    random, journal = np.random.default_rng(0), empty.lessons_kept()[0]

    def shown() -> Views:
        return Views.of(random.standard_normal((VIEWS, empty.backbone.dimension), np.float32))

    change, scatters = Transaction(journal), {}
    for move in range(moves):  # of the size that teaching would leave, without the wait
        rows = embed(shown().features)
        change.add(str(move), VIEWS, VIEWS, mean := rows.mean(axis=0))
        scatters[new_id()] = WriterScatter(1, INHERITED, VIEWS - 1, (rows - mean)[1:])
    ModelStore(folder, empty.following(replace(change.done(), scatters=scatters))).save()
    started, store = time.perf_counter(), ModelStore(folder)
    opening = time.perf_counter() - started
    teach = _seconds(lambda: store.change(lambda model: model.taught({"new": shown()})).predictor)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{moves} moves: {len(store.content) / 1e6:.1f} MB; opening: {opening:.2f} s")
    print(f"  one more teach: {teach:.2f} s; most memory so far: {peak:.0f} MB", flush=True)


def _measure(empty: Model, folder: Path, categories: int, lessons: int, robots: int) -> None:
    random = np.random.default_rng(0)
    centres = random.standard_normal((categories, empty.backbone.dimension), np.float32)

    def shown(first: int, count: int) -> dict[str, Views]:
        noise = random.standard_normal((count, VIEWS, centres.shape[1]), np.float32) / 2
        numbers = np.arange(first, first + count) % categories
        return {str(n): Views.of(centres[n] + rows) for n, rows in zip(numbers, noise, strict=True)}

    def teach(store: ModelStore, first: int = 0, count: int = 1) -> object:
        return store.change(lambda model: model.taught(shown(first, count))).predictor

    stores, share = [ModelStore(folder / str(n), empty) for n in range(robots)], lessons // robots
    for number, store in enumerate(stores):
        for first in range(number * share, (number + 1) * share, min(share, categories)):
            teach(store, first, min(share, categories))
    own, *others = stores
    first_merge = _seconds(lambda: own.take([ModelStore(each.folder).model for each in others]))
    others[0].take([own.model])

    def sync() -> float:
        teach(others[0])
        return _seconds(lambda: own.take([ModelStore(others[0].folder).model]))

    print(f"  file: {len(own.content) / 1e6:.0f} MB; merging all: {first_merge:.2f} s")
    print(f"  one more teach: {median(_seconds(lambda: teach(own)) for _ in range(REPEATS)):.2f} s")
    print(f"  merging one more lesson: {median(sync() for _ in range(REPEATS)):.2f} s", flush=True)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


if __name__ == "__main__":
    terminal.run(app)
