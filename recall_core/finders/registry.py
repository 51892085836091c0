"""The finders by crop mode."""

from recall_core.finders.base import Finder
from recall_core.finders.boxes import Boxes
from recall_core.finders.center import Center
from recall_core.finders.nearest import Nearest
from recall_core.finders.objects.finder import ObjectFinder
from recall_core.finders.tabletop import Tabletop

TABLE: tuple[type[Finder], ...] = (
    Center,
    Nearest,
    Tabletop,
    Boxes,
    ObjectFinder,
)
FINDERS = {finder.name: finder for finder in TABLE}
