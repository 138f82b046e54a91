"""Notes on what is run as it stands, but looks like a mistake or does nothing."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import suggest
from wayfar.native.grids import levels_of
from wayfar.native.refusals import area_of
from wayfar.native.routes import Route
from wayfar.native.world import Bounds, BuiltWorld
from wayfar.schema.base import Table
from wayfar.schema.scenario import Scenario


def _needs(scenario: Scenario) -> Iterator[tuple[str, Table, str, str, bool]]:
    """A table's key and the table, a key in it, what that needs, and whether it is there."""
    policy, budget, origin = scenario.policy, scenario.policy.budget, scenario.policy.origin
    timed = min(budget.activate_ms, budget.frame_share) < math.inf
    yield "policy.budget", budget, "activate_batch", "activate_ms", timed
    yield "policy.budget", budget, "deactivate_batch", "deactivate_ms", budget.deactivate_ms < math.inf
    for key in ("quantum_m", "follows", "listeners"):
        yield "policy.origin", origin, key, "threshold_m", origin.threshold_m < math.inf
    for name, source in policy.sources.items():
        yield f"policy.sources.{name}", source, "lod_threshold_m", "lod_falloff", source.lod_falloff != 1
    for name, part in scenario.world.parts.items():
        pooled = part.pool_size > 0 or part.trim_per_frame < math.inf
        yield f"world.parts.{name}", part, "pooled_bytes", "pool_size", pooled


def late_actions(scenario: Scenario, route_s: float) -> Iterator[str]:
    for name, action in scenario.actions.items():
        if action.at_s > route_s:
            yield f"actions.{name}.at_s: it never happens, as the run ends at {route_s:g} s (duration_s)"


def idle_keys(scenario: Scenario, route_s: float) -> Iterator[str]:
    for path, table, key, needed, present in _needs(scenario):
        if not present and table.changes(key):
            yield f"{path}.{key}: it has no effect without {needed}"
    yield from late_actions(scenario, route_s)
    for name, stage in scenario.platform.stages.items():
        if stage.lanes != 1 and not (stage.fixed_ms or stage.object_ms or stage.mb_per_s < math.inf):
            yield f"platform.stages.{name}.lanes: it has no effect, as this stage takes no time"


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
