"""The threshold that somebody chose for a model, kept in its folder. It is this site's alone."""

from pathlib import Path

from recall_core.atomic import write_atomically
from recall_core.errors import InvalidInputError, StoreError
from recall_core.model.predictor import check_threshold

FILE = "threshold.txt"


def saved_threshold(folder: Path) -> float | None:
    try:
        check_threshold(threshold := float((folder / FILE).read_text()))
        return threshold
    except FileNotFoundError:
        return None
    except (OSError, ValueError, InvalidInputError) as error:
        raise StoreError(f"{folder / FILE} is passed over: {error}") from error


def save_threshold(folder: Path, threshold: float | None) -> None:
    """None removes it."""
    try:
        if threshold is None:
            (folder / FILE).unlink(missing_ok=True)
        else:
            check_threshold(threshold)
            write_atomically(folder / FILE, f"{threshold}\n".encode())
    except OSError as error:
        raise StoreError(f"cannot save the threshold in {folder}: {error.strerror}") from error
