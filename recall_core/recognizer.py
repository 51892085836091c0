"""Backbone, learner and store as one object."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from recall_core.arrays import Progress, Rgb, no_progress
from recall_core.backbones.engine import Engine
from recall_core.backbones.whereabouts import locate
from recall_core.model.calibration import FALSE_ALARMS, Calibration, check_request
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.model.model import Model
from recall_core.model.predictor import Guess, check_threshold
from recall_core.model.store import ModelStore
from recall_core.names import names_of
from recall_core.teaching.lesson import Lesson, describe_lessons
from recall_core.teaching.photos import views_of


def engine_for(
    store: ModelStore, backbone: str | Path | None, device: str, precision: str
) -> Engine:
    """The model decides the backbone, unless one is given."""
    own, folder = store.model.backbone, store.model.backbone_folder
    engine = Engine(backbone or locate(own.name, own.fingerprint, folder), device, precision)
    own.require(engine.id)
    return engine


class Recognizer:
    """Make one with `Recognizer.open`. Each change is on the disk when its call returns."""

    def __init__(self, store: ModelStore, engine: Engine) -> None:
        self._store, self._engine = store, engine

    @classmethod
    def open(
        cls,
        folder: str | Path,
        *,
        backbone: str | Path | None = None,
        method: str | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> "Recognizer":
        """Open the model in `folder`, or create it. An existing model decides what is left out."""
        store = ModelStore.open(folder, backbone, method)
        engine = engine_for(store, backbone, device, precision)
        store.save()
        return cls(store, engine)

    @property
    def categories(self) -> list[str]:
        return list(self._store.model.views)

    @property
    def device(self) -> str:
        """Where the backbone really runs."""
        return self._engine.device

    @property
    def precision(self) -> str:
        """The number format that it really runs in."""
        return self._engine.precision

    def teach(
        self, images: Mapping[str, Iterable[Rgb]], *, progress: Progress = no_progress
    ) -> list[Lesson]:
        """Learn one sequence from RGB uint8 arrays by name. `progress` follows the training."""
        names = self._store.model.teachable(names_of(images))
        sequence = {
            name: views_of(shown, self._engine)
            for name, shown in zip(names, images.values(), strict=True)
        }
        model = self._store.change(lambda model: model.taught(sequence, progress))
        return describe_lessons(model.predictor, sequence)

    def classify(
        self, images: Iterable[Rgb], *, threshold: float = DEFAULT_THRESHOLD
    ) -> list[Guess]:
        """One guess per image. It is `known` if its score reaches `threshold`."""
        check_threshold(threshold)
        return self._store.model.predictor.predict(self._engine.extract(images), threshold)

    def calibrate(
        self, images: Mapping[str, Iterable[Rgb]], *, false_alarms: float = FALSE_ALARMS
    ) -> Calibration:
        """Fit `known` to this site. Images under a name that the model lacks count as untaught."""
        names = names_of(images)
        check_request(self._store.model, names, false_alarms)
        shown = dict(zip(names, map(self._engine.extract, images.values()), strict=True))
        return self._store.calibrate(shown, false_alarms)

    def reset_calibration(self) -> None:
        self._store.change(Model.uncalibrated)

    def forget(self, *names: str) -> None:
        self._store.change(lambda model: model.without(names))

    def forget_all(self) -> None:
        """Erase everything. This cannot be undone."""
        self._store.erase()

    def rename(self, name: str, new_name: str) -> None:
        self._store.change(lambda model: model.renamed(name, new_name))

    def undo(self, steps: int = 1) -> None:
        self._store.undo(steps)

    def merge(self, *folders: str | Path) -> None:
        """Add what the models in `folders` know. They stay as they are."""
        others = [ModelStore(folder).model for folder in folders]
        self._store.change(lambda model: model.merged(others))
