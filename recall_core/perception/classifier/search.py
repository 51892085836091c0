"""One goal of `find`: which frame may end it."""

from dataclasses import replace

import numpy as np

from recall_core.perception.objects import Scene


class Search:
    def __init__(self, name: str) -> None:
        self.name, self.frames, self.best_score = name, 0, 0.0
        # Tracks that have the name, but from pixels that were there only before the goal.
        self.wanted: list[int] = []
        # The newest frame, if only its lack of depth speaks against it.
        self.without_depth: Scene | None = None

    def offer(self, scene: Scene) -> Scene | None:
        """Take each labelled frame since the goal. One that meets it is returned, with only its
        best object of the name: one with a position, then the higher score.
        """
        named = scene.objects[scene.objects.names == self.name]
        self.frames += 1
        self.best_score = float(named.scores.max(initial=self.best_score))
        current = named.ages < self.frames
        self.wanted, self.without_depth = named.ids[named.known & ~current].tolist(), None
        if not (found := named[named.known & current]):
            return None
        best = replace(scene, objects=found[np.lexsort([-found.scores, ~found.placed])[:1]])
        self.without_depth = best if scene.depth_missed else None
        return None if scene.depth_missed else best
