"""The finders by crop mode."""

from recall_core.perception.finders.base import Finder
from recall_core.perception.finders.boxes import Boxes
from recall_core.perception.finders.center import Center
from recall_core.perception.finders.nearest import Nearest
from recall_core.perception.finders.objects.finder import ObjectFinder
from recall_core.perception.finders.tabletop import Tabletop

TABLE: tuple[type[Finder], ...] = (
    Center,
    Nearest,
    Tabletop,
    Boxes,
    ObjectFinder,
)
FINDERS = {finder.name: finder for finder in TABLE}
