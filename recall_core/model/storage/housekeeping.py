"""What lies in a model's folder beside its current file and its history."""

import logging
import shutil
from pathlib import Path

from recall_core.atomic import PARTIAL_SUFFIX, sync_folder, write_atomically
from recall_core.model.formats.model_file import JOURNAL_FORMAT, format_of
from recall_core.model.model import Model

OLDER_FOLDER = "before-format-3"  # for going back to a release that keeps no lessons

log = logging.getLogger(__name__)


def keep_older_format(model_file: Path, model: Model, content: bytes) -> None:
    """Call before `model`, whose file holds `content`, is changed."""
    if model.journal and model.views and format_of(content) < JOURNAL_FORMAT:
        write_atomically(model_file.parent / OLDER_FOLDER / model_file.name, content)


def erase_older_format(folder: Path) -> None:
    if (folder / OLDER_FOLDER).exists():
        shutil.rmtree(folder / OLDER_FOLDER)
        sync_folder(folder)


def delete_partial_files(folder: Path, history: Path) -> None:
    folders = (folder, history, folder / OLDER_FOLDER)
    delete([path for each in folders for path in each.glob(f".*{PARTIAL_SUFFIX}")])


def delete(leftovers: list[Path]) -> None:
    try:
        for path in leftovers:
            path.unlink()
        for folder in {path.parent for path in leftovers}:
            sync_folder(folder)
    except OSError as error:
        log.warning("old versions of the model remain: %s", error)
