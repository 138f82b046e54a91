"""How much of a world the routes came near, which is all that a check can speak for."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.audit.objects import ADDRESS
from wayfar.record import Record
from wayfar.simulation.grids import levels_of
from wayfar.simulation.playing import Setup
from wayfar.simulation.world import world_seed


class Coverage:
    """Near means wanted in full detail. A world with no objects is measured by its terrain's cells."""

    def __init__(self) -> None:
        self._near: dict[str, NDArray[np.bool_]] = {}
        self._shares: dict[str, dict[str, float]] = defaultdict(dict)
        self._together: dict[str, float] = {}

    def add(self, name: str, setup: Setup, record: Record) -> float | None:
        """The case's share, or None if its world is endless or nothing in it streams."""
        events = record.events
        chosen = (events["level"] == 0) & np.isin(events["kind"], ["want", "preload"])
        cells = np.zeros(chosen.sum(), ADDRESS)
        for column in ADDRESS.names or ():
            cells[column] = events[column][chosen]
        cells = np.unique(cells)
        streamed = setup.world.native.count - setup.partition.always_loaded
        if not streamed:
            return _terrain_share(setup, cells["grid"][cells["promotion"] == 0])

        near = np.zeros(setup.world.native.count, bool)
        lib.sim_audit_mark(
            setup.partition,
            ffi.from_buffer("sim_address[]", cells),
            len(cells),
            ffi.from_buffer("bool[]", near),
        )
        world = repr((setup.scenario.world.objects, world_seed(setup.scenario)))
        self._near[world] = near | self._near.get(world, False)
        self._shares[world][name] = float(near.sum() / streamed)
        self._together[world] = min(float(self._near[world].sum() / streamed), 1)
        return self._shares[world][name]

    def together(self) -> list[tuple[list[str], float]]:
        """For each world of which several cases see more than any one does: their names and their share."""
        return [
            ([*shares], self._together[world])
            for world, shares in self._shares.items()
            if self._together[world] > max(shares.values())
        ]


def _terrain_share(setup: Setup, grids: NDArray[np.int32]) -> float | None:
    scenario = setup.scenario
    terrain, name = scenario.world.terrain, scenario.policy.terrain_grid
    if terrain is None or (math.isinf(terrain.size_m) and not terrain.planet_radius_m):
        return None
    if scenario.policy.grids[name].space == "volume":
        return None  # its cells stand on top of each other
    width_m = levels_of(scenario, name)[0].width_m
    if terrain.planet_radius_m:
        count = 6 * (math.pi / 2 * terrain.planet_radius_m / width_m) ** 2
    else:
        count = (2 * math.ceil(terrain.size_m / 2 / width_m)) ** 2
    return min(float((grids == [*scenario.policy.grids].index(name)).sum() / count), 1)
