"""An evaluation as one HTML page that needs no other file."""

from pathlib import Path

from recall_core.atomic import make_folder
from recall_core.evaluation.scores import SHARES, Answer, Evaluation
from recall_core.media.images import read_images
from recall_core.media.jpeg import thumbnail_url

PAGE_FILE = "evaluation.html"
PICTURES, CONFUSIONS = 24, 30  # of each kind


def prepare_page(out: Path) -> Path:
    """The page's path, with its folder made, so that a wrong one shows before the slow part."""
    path = out if out.suffix.lower() in (".html", ".htm") else out / PAGE_FILE
    make_folder(path.parent)
    return path


def write_page(result: Evaluation, path: Path) -> None:
    import jinja2  # here, or every command would load it at its start

    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
    curve, (passed, missed) = result.curve(), result.mistakes()
    page = template.render(
        result=result,
        tables=result.tables(CONFUSIONS),
        lines={
            key: (title.removesuffix(" %"), [(row["threshold"], row[key]) for row in curve])
            for key, title in SHARES.items()
            if curve[0].get(key) is not None
        },
        galleries={
            "Wrong, yet called known": (len(passed), _pictured(passed)),
            "Taught, yet called unknown": (len(missed), _pictured(missed)),
        },
    )
    path.write_text(page, encoding="utf-8", errors="backslashreplace")


def _pictured(mistakes: list[Answer]) -> list[tuple[Answer, str]]:
    """The worst, each with its thumbnail. The photos are read again, as none was kept."""
    worst = {answer.path: answer for answer in mistakes[:PICTURES]}
    return [(worst[path], thumbnail_url(image)) for path, image in read_images(worst)]
