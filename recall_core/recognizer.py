"""Backbone, learner and store as one object."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

from recall_core.arrays import Progress, Rgb, no_progress
from recall_core.backbones.engine import Engine
from recall_core.backbones.whereabouts import locate
from recall_core.errors import check_choice
from recall_core.finders.objects.finder import ObjectFinder
from recall_core.finders.owl.files import holds_finder
from recall_core.model.calibration import FALSE_ALARMS, Calibration, check_request
from recall_core.model.judge import DEFAULT_THRESHOLD
from recall_core.model.model import Model
from recall_core.model.predictor import Guess, check_threshold
from recall_core.model.store import ModelStore
from recall_core.names import names_of
from recall_core.sightings import USUAL_OBJECTS, Sighting, check_max_objects, sightings_in
from recall_core.teaching.lesson import Lesson, describe_lessons
from recall_core.teaching.photos import views_of
from recall_core.teaching.showing import shown_object
from recall_core.vision.images import checked_images

CROPS = ("none", ObjectFinder.name)


def engine_for(
    store: ModelStore, backbone: str | Path | None, device: str, precision: str
) -> Engine:
    """The model decides the backbone, unless one is given."""
    own, folder = store.model.backbone, store.model.backbone_folder
    engine = Engine(backbone or locate(own.name, own.fingerprint, folder), device, precision)
    own.require(engine.id)
    return engine


def finder_for(engine: Engine, device: str, precision: str) -> ObjectFinder:
    """From the backbone's folder, if it was exported with one."""
    folder = engine.backbone.folder
    return ObjectFinder(folder if holds_finder(folder) else None, device, precision)


class Recognizer:
    """Make one with `Recognizer.open`. Each change is on the disk when its call returns."""

    def __init__(
        self, store: ModelStore, engine: Engine, device: str = "auto", precision: str = "auto"
    ) -> None:
        self._store, self._engine = store, engine
        self._finder = cache(partial(finder_for, engine, device, precision))  # on first use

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
        return cls(store, engine, device, precision)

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
        self,
        images: Mapping[str, Iterable[Rgb]],
        *,
        crop: str = "none",
        progress: Progress = no_progress,
    ) -> list[Lesson]:
        """Learn one sequence from RGB uint8 arrays by name. `progress` follows the training.

        With `crop="objects"`, a name's images are uncropped photos or a video's frames, and the
        object that they have in common, or that is being shown, is cut out of them.
        """
        check_choice("crop", crop, CROPS)
        names, sequence = self._store.model.teachable(names_of(images)), {}
        for name, shown in zip(names, images.values(), strict=True):
            if crop == ObjectFinder.name:
                taken = shown_object(name, shown, self._finder(), self._engine, progress)
                shown = [each.crop for each in taken]
            sequence[name] = views_of(shown, self._engine)
        model = self._store.change(lambda model: model.taught(sequence, progress))
        return describe_lessons(model.predictor, sequence)

    def classify(
        self, images: Iterable[Rgb], *, threshold: float = DEFAULT_THRESHOLD
    ) -> list[Guess]:
        """One guess per image. It is `known` if its score reaches `threshold`."""
        check_threshold(threshold)
        return self._store.model.predictor.predict(self._engine.extract(images), threshold)

    def find(
        self, image: Rgb, *, threshold: float = DEFAULT_THRESHOLD, max_objects: int = USUAL_OBJECTS
    ) -> list[Sighting]:
        """Every object in an RGB uint8 array: the known by score, then the likeliest others."""
        check_threshold(threshold)
        check_max_objects(max_objects)
        [image], predictor = checked_images([image]), self._store.model.predictor
        return sightings_in(image, self._finder(), self._engine, predictor, threshold, max_objects)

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
