"""Fit the rule behind `known` that siglip2-base ships with, and print how it does in validation."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import safetensors.numpy
from features import Labelled
from scipy.optimize import minimize
from scipy.special import expit
from typer import Argument, Option
from validation import Validation, unrelated_features

from recall_core import terminal
from recall_core.arrays import Floats, Mask, Tensors
from recall_core.bench.data.feature_cache import FeatureCache
from recall_core.cli.output import print_rows
from recall_core.learners.embedding import embed
from recall_core.model.evidence import Evidence
from recall_core.model.judge import of_winners
from recall_core.model.model import Model
from recall_core.networks.backbones.siglip2 import KNOWN_RULE, SIGLIP2_BASE

DIRECTIONS = 64
RIDGE = 4  # times the mean variance; the larger, the less a direction is damped
# What each kind of photo weighs, if taught and if untaught. A false alarm mostly costs more than a
# miss, but knowing an object elsewhere comes first.
WEIGHTS = {
    "homes": (3, 3),
    "small": (0.5, 0.5),
    "desk": (2, 2),
    "shop": (1, 0.7),
    "studio": (0.3, 1.7),
    "moved": (0.5, 0.25),
    "foreign": (0, 0.5),
}
MIXED_WEIGHTS = (0.25, 0.25)

app = terminal.new_app()


class Cases(NamedTuple):
    terms: Floats  # images x terms, for each one's winner
    taught: Mask
    right: Mask


@app.command()
def fit(
    data: Annotated[Path, Argument(help="Holds the datasets that docs/results.md lists.")],
    cifar: Annotated[Path, Argument(help="Holds cifar-100-python/.")],
    out: Annotated[Path, Option(help="The file to write.")] = KNOWN_RULE,
) -> None:
    cache = FeatureCache(SIGLIP2_BASE.name, "cpu", "int8")
    others, parts = unrelated_features(cache, data, cifar), defaultdict(list)
    unrelated = statistics(embed(others, SIGLIP2_BASE.traits.tuning.power))
    for trial in Validation(cache, data).trials(others):
        for kind, shown in trial.shown.items():
            parts[kind, trial.setting].append(cases_of(trial.model, shown, unrelated))
    cells = {key: Cases(*map(np.concatenate, zip(*own, strict=True))) for key, own in parts.items()}
    weights = regression(cells)
    safetensors.numpy.save_file(unrelated | {"weights": weights}, out)
    print("weights:", weights.round(2))
    rows = [{"shown": k, "taught": s} | rates(cells[k, s], weights) for k, s in sorted(cells)]
    print_rows(rows, as_json=False)


def statistics(embedded: Floats) -> Tensors:
    variances, directions = np.linalg.eigh(np.cov(embedded.T))
    ridge, rest = RIDGE * variances.mean(), variances[:-DIRECTIONS].mean()
    return {
        "mean": embedded.mean(axis=0),
        "directions": np.ascontiguousarray(directions.T[-DIRECTIONS:], np.float16),
        "damping": np.float32(1 - np.sqrt((rest + ridge) / (variances[-DIRECTIONS:] + ridge))),
    }


def cases_of(model: Model, shown: Labelled, unrelated: Tensors) -> Cases:
    scorer, names = model.predictor.scorer, list(model.views)
    assert scorer is not None
    logits, cosines = scorer.score(shown.features)
    terms = Evidence(unrelated, scorer).terms(shown.features, cosines)
    columns = [of_winners(logits, np.broadcast_to(term, logits.shape)) for term in terms]
    right = np.array(names)[logits.argmax(axis=1)] == shown.names
    return Cases(np.column_stack(columns), shown.among(names), right)


def regression(cells: dict[tuple[str, str], Cases]) -> Floats:
    """Logistic: rightly named against untaught. A kind's weight is shared by its settings."""
    settings, signed, shares = Counter(kind for kind, _ in cells), [], []
    for (kind, _), cases in cells.items():
        groups = cases.terms[cases.right], -cases.terms[~cases.taught]
        for rows, weight in zip(groups, WEIGHTS.get(kind, MIXED_WEIGHTS), strict=True):
            signed.append(rows)
            shares.append(np.full(len(rows), weight / settings[kind] / max(1, len(rows))))
    terms, share = np.concatenate(signed), np.concatenate(shares)

    def loss(weights: Floats) -> tuple[float, Floats]:
        margins = terms @ weights
        return share @ np.logaddexp(0, -margins), -(share * expit(-margins)) @ terms

    return np.asarray(minimize(loss, np.zeros(terms.shape[1]), jac=True).x)


def rates(cases: Cases, weights: Floats) -> dict[str, object]:
    known = cases.terms @ weights >= 0
    kept = 100 * (known & cases.right)[cases.taught].mean() if cases.taught.any() else ""
    return {"right and known %": kept, "untaught known %": 100 * known[~cases.taught].mean()}


if __name__ == "__main__":
    terminal.run(app)
