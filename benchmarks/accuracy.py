"""The accuracy and `known` tables of docs/results.md."""

from pathlib import Path
from typing import Annotated

import numpy as np
import shifts
from features import Labelled, load
from measures import accuracy, auroc, known, labels, right_and_known, samples, teach
from rooms import one_photo_each, strict_cosine
from typer import Argument

from recall_core import terminal
from recall_core.arrays import Floats
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.model.calibration import FALSE_ALARMS, calibrated
from recall_core.model.model import Model
from recall_core.networks.backbones.resnet50 import RESNET50_STAGES

DRAWS = 10
Split = tuple[Labelled, Labelled]

app = terminal.new_app()


@app.command()
def measure(
    data: Annotated[Path, Argument(help="Holds dreambooth/, grocery/ and eth80/.")],
    backbone: str = RESNET50_STAGES.name,
    precision: str = "int8",
) -> None:
    cache = FeatureCache(backbone, "cpu", precision)
    grocery, eth = (
        (load(cache, data / name / "train"), load(cache, data / name / "test"))
        for name in ("grocery", "eth80")
    )
    shifted = {
        change.__name__: load(cache, data / "eth80" / "test", 4, change)
        for change in (shifts.dim_light, shifts.farther_away, shifts.other_background)
    }
    walls = cache.engine.extract(shifts.blank_walls(100))
    for title, figures in one_photo_each(cache, data / "dreambooth").items():
        print(f"DreamBooth, {title}:", {k: round(v, 1) for k, v in figures._asdict().items()})
    if cache.backbone.traits.familiarity.strict:
        print(f"The strict cosine, fitted anew: {strict_cosine(cache, data / 'dreambooth'):.2f}")
    half_taught(eth, grocery, shifted, walls)
    by_category_count(grocery, eth[1].features, walls)
    top_1("ETH-80", eth)
    top_1("Grocery", grocery)


def top_1(title: str, split: Split) -> None:
    train, test = split
    names = train.categories
    singly, at_once = teach(train, names, 1), teach(train, names, len(names))
    same = 100 * np.mean(labels(singly, test.features) == labels(at_once, test.features))
    print(f"{title}: analytic {accuracy(singly, test):.1f}%, {same:.2f}% as if taught at once")
    random = np.random.default_rng(0)
    few = [teach(train.rows(train.drawn(10, random)), names, 1) for _ in range(DRAWS)]
    print(f"  from ten photos each {np.mean([accuracy(model, test) for model in few]):.1f}%")


def half_taught(eth: Split, grocery: Split, shifted: dict[str, Labelled], walls: Floats) -> None:
    for title, (train, test) in {"Grocery": grocery, "ETH-80": eth}.items():
        half = len(train.categories) // 2
        models = [teach(train, names, half) for names in samples(train.categories, half, DRAWS)]
        areas = [auroc(model, test) for model in models]
        print(f"{title}: AUROC {np.mean(areas):.3f} ({min(areas):.3f} to {max(areas):.3f})")
        by_score(models, test)
        around_calibration(models, train, test)
    print("ETH-80, half taught: % known at the thresholds 0.5, 0.6 and 0.7")
    shares: dict[str, list[list[float]]] = {}
    for model in models:
        taught = list(model.views)
        shown = {
            **{n: s.features[s.among(taught)] for n, s in {"taught": test, **shifted}.items()},
            "untaught": test.features[~test.among(taught)],
            "grocery": grocery[1].features,
            "walls": walls,
        }
        for name, features in shown.items():
            shares.setdefault(name, []).append([known(model, features, t) for t in (0.5, 0.6, 0.7)])
    for name, runs in shares.items():
        print(f"  {name:18}", np.mean(runs, axis=0).round(1))


def by_score(models: list[Model], test: Labelled) -> None:
    guesses = [guess for model in models for guess in model.predictor.predict(test.features)]
    right = np.array([guess.label for guess in guesses]) == np.tile(test.names, len(models))
    fifths = np.minimum([int(5 * guess.score) for guess in guesses], 4)
    shares = {f"{n / 5}+": round(100 * right[fifths == n].mean().item()) for n in set(fifths)}
    print("  % right, by score:", shares)


def around_calibration(models: list[Model], train: Labelled, test: Labelled) -> None:
    shown = {name: train.features[train.names == name] for name in train.categories}
    after = [calibrated(model, shown, FALSE_ALARMS)[0] for model in models]
    for title, group in {"as taught": models, "calibrated on the training photos": after}.items():
        runs = []
        for model in group:
            taught = test.among(list(model.views))
            runs.append(
                [right_and_known(model, test.rows(taught)), known(model, test.features[~taught])]
            )
        print(f"  {title}: % right and known, % untaught known", np.mean(runs, axis=0).round(1))


def by_category_count(grocery: Split, others: Floats, walls: Floats) -> None:
    train, test = grocery
    print("Grocery: % known of taught kinds, of ETH-80 and of walls")
    for count in (1, 10, 81):
        runs = []
        for names in samples(train.categories, count, DRAWS if count < 81 else 1):
            model = teach(train, names, count)
            shown = (test.features[test.among(names)], others, walls)
            runs.append([known(model, features) for features in shown])
        print(f"  {count:4} categories", np.mean(runs, axis=0).round(1))
    # No dataset here has 1,000 categories, so each product's photos are dealt into several.
    parts = np.char.add(train.names, (np.arange(len(train.names)) % 13).astype(str))
    split_up = Labelled(train.features, parts, train.backbone)
    model = teach(split_up, split_up.categories, len(split_up.categories))
    result = np.round([known(model, features) for features in (test.features, others, walls)], 1)
    print(f"  {len(model.views):4} categories", result)


if __name__ == "__main__":
    terminal.run(app)
