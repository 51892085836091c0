"""Finding a model's backbone again, in the folder that the model was made on."""

import hashlib
from pathlib import Path

from recall_core.atomic import make_folder
from recall_core.runtime.cache import cache_folder


def note_folder(model_id: str, folder: Path | None) -> None:
    """For this host's other processes, as no message carries a path."""
    link = _link(model_id)
    if link.is_symlink():
        link.unlink()
    if folder:
        make_folder(link.parent)
        link.symlink_to(folder)


def noted_folder(model_id: str) -> Path | None:
    link = _link(model_id)
    return link.readlink() if link.is_symlink() else None


def _link(model_id: str) -> Path:
    return cache_folder() / "models" / hashlib.sha256(model_id.encode()).hexdigest()[:32]
