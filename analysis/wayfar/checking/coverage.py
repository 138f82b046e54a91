"""How much of a world several cases came near between them."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from wayfar.simulation.playing import Setup
from wayfar.simulation.world import world_seed


class Coverage:
    def __init__(self) -> None:
        self._near: dict[str, NDArray[np.bool_]] = {}
        self._shares: dict[str, dict[str, float]] = defaultdict(dict)
        self._together: dict[str, float] = {}

    def add(self, name: str, setup: Setup, near: NDArray[np.bool_]) -> None:
        """`near` has a flag for each of the world's objects."""
        if streamed := len(near) - setup.partition.always_loaded:
            world = repr((setup.scenario.world.objects, world_seed(setup.scenario)))
            self._near[world] = near | self._near.get(world, False)
            self._shares[world][name] = float(near.sum() / streamed)
            self._together[world] = min(float(self._near[world].sum() / streamed), 1)

    def together(self) -> list[tuple[list[str], float]]:
        """For each world of which several cases see more than any one does: their names and their share."""
        return [
            ([*shares], self._together[world])
            for world, shares in self._shares.items()
            if self._together[world] > max(shares.values())
        ]
