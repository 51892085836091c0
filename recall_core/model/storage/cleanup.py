"""What a model's folder must no longer hold."""

import logging
import shutil
from pathlib import Path

from recall_core.atomic import sync_folder
from recall_core.errors import InvalidInputError
from recall_core.model.predictor import check_threshold

OLD_BACKUP = "before-format-3"  # 0.2.0 kept a copy of each model that it upgraded there
OLD_THRESHOLD = "threshold.txt"  # and the threshold there

log = logging.getLogger(__name__)


def old_threshold(folder: Path) -> float | None:
    try:
        check_threshold(threshold := float((folder / OLD_THRESHOLD).read_text("utf-8-sig")))
        return threshold
    except FileNotFoundError:
        return None
    except (OSError, ValueError, InvalidInputError) as error:
        log.warning("%s is passed over: %s", folder / OLD_THRESHOLD, error)
        return None


def delete_old_backup(folder: Path) -> None:
    if (folder / OLD_BACKUP).exists():
        shutil.rmtree(folder / OLD_BACKUP)
        sync_folder(folder)


def delete(leftovers: list[Path]) -> None:
    try:
        for path in leftovers:
            path.unlink()
        for folder in {path.parent for path in leftovers}:
            sync_folder(folder)
    except OSError as error:
        log.warning("old versions of the model remain: %s", error)
