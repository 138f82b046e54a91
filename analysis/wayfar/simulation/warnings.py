"""Notes on inputs that are run as they stand, but look like a mistake: a route that misses the world, a
name."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import suggest
from wayfar.schema.scenario import Scenario
from wayfar.simulation.doubts import area_of
from wayfar.simulation.grids import levels_of
from wayfar.simulation.idle_keys import idle_keys
from wayfar.simulation.routes import Route
from wayfar.simulation.world import Bounds, BuiltWorld

_MOST_NAMED = 5


def _enters(samples: NDArray[Any], low: NDArray[Any], high: NDArray[Any]) -> bool:
    """Whether the route is ever within a rectangle of the ground."""
    points = samples["position"][:, :2]
    if ((points >= low) & (points <= high)).all(axis=1).any():
        return True
    start, step = points[:-1], np.diff(points, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = np.sort([(low - start) / step, (high - start) / step], axis=0)
    crosses = shares[0].max(axis=1, initial=0) <= shares[1].min(axis=1, initial=1)
    return bool((crosses & (np.diff(samples["time_s"]) > 0)).any())


def _ranges(box: NDArray[Any]) -> str:
    return " and ".join(
        f"{axis} {round(low):,} to {round(high):,}" for axis, (low, high) in zip("xy", box.T, strict=True)
    )


def _route_warnings(scenario: Scenario, name: str, route: Route, area: NDArray[Any]) -> Iterator[str]:
    reach_m = max(levels_of(scenario, grid)[0].range_m for grid in scenario.policy.grids)
    reach_m, points = min(reach_m, scenario.view.distance_m), route.samples["position"][:, :2]
    if not _enters(route.samples, area[0] - reach_m, area[1] + reach_m):
        own = np.array([points.min(axis=0), points.max(axis=0)])
        yield (
            f"sources.{name}: the route misses the world: it covers {_ranges(own)}, and the "
            f"world {_ranges(area)}; "
            "check their origins, units and up axes"
        )


def _policy_warnings(scenario: Scenario) -> Iterator[str]:
    for name, grid in scenario.policy.grids.items():
        detail = levels_of(scenario, name)[0]
        if grid.distance == "center" and detail.range_m < detail.width_m:
            yield f"{detail.key}.range_m: it is under one cell, so the cell underfoot may not load"
        if grid.distance == "center" and not (
            detail.hysteresis_m or grid.linger_s or scenario.policy.budget.cache_mb
        ):
            yield f"{detail.key}.hysteresis_m: it is 0, so a source that wavers will reload cells"


def _name_warnings(scenario: Scenario, world: BuiltWorld) -> Iterator[str]:
    grids, kinds = scenario.policy.grids, world.names["kind"]
    for name in [name for name in world.names["grid"] if name not in grids][:_MOST_NAMED]:
        yield f"world.objects: the policy lacks their grid {name}; {suggest(name, grids)}"
    for name, grid in grids.items():
        for kind in [kind for kind in grid.kinds or [] if kind not in kinds]:
            yield f"policy.grids.{name}.kinds: no object is a {kind}; {suggest(kind, kinds[:1000])}"


def warnings(
    scenario: Scenario, world: BuiltWorld, bounds: Bounds, routes: Mapping[str, Route | None], route_s: float
) -> list[str]:
    found = [*_policy_warnings(scenario), *idle_keys(scenario, route_s), *_name_warnings(scenario, world)]
    area = None if scenario.world.planet_radius_m else area_of(world, bounds)
    firsts = {id(route): (name, route) for name in reversed(scenario.sources) if (route := routes[name])}
    for name, route in reversed(firsts.values()):
        found += [] if area is None else _route_warnings(scenario, name, route, area)
    return [f"warning: {message}" for message in found]
