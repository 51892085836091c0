"""Deleting what a model's folder must no longer hold."""

import logging
import shutil
from pathlib import Path

from recall_core.atomic import sync_folder

OLD_BACKUP = "before-format-3"  # 0.2.0 kept a copy of each model that it upgraded there

log = logging.getLogger(__name__)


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
