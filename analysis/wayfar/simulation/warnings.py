"""Inputs that are valid but look like a mistake: a route that misses the world, a unit, an axis, a range."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import suggest
from wayfar.readers.model import ObjectTable
from wayfar.schema.scenario import Scenario
from wayfar.simulation.grids import levels_of
from wayfar.simulation.idle_keys import idle_keys
from wayfar.simulation.routes import Route
from wayfar.simulation.structs import box_of
from wayfar.simulation.world import Bounds, BuiltWorld

_SAMPLED = 4096  # of a world's objects, since every run of a sweep comes here
_HUGE_OBJECT_M, _HUGE_SPACING_M = 100, 500
_TINY_OBJECT_M, _TINY_WORLD_M = 0.5, 200
# A walk is over the second when centimetres are taken for metres; a car is under the first the other way.
_CRAWL_M_S, _FAST_M_S, _ABSURD_M_S = 0.35, 100, 500
_MOST_NAMED = 5
_MISMATCH = 20  # between a route's span and its world's


def travel_speed_m_s(samples: NDArray[Any], percentile: float = 50) -> float:
    """Over the time spent moving. Teleports do not count."""
    seconds, metres = np.diff(samples["time_s"]), np.linalg.norm(np.diff(samples["position"], axis=0), axis=1)
    moving = (seconds > 0) & (metres > 0)
    if not moving.any():
        return 0
    speeds = metres[moving] / seconds[moving]
    return float(np.percentile(speeds, percentile, weights=seconds[moving], method="inverted_cdf"))


def _stands_on_edge(spans: NDArray[Any]) -> bool:
    return bool(min(spans[0], spans[2]) > max(3 * spans[1], 50))


def _world_warnings(table: ObjectTable, always_loaded_above_m: float) -> Iterator[str]:
    stride = len(table.low) // _SAMPLED + 1
    low, high = table.low[::stride], table.high[::stride]
    sizes = (high - low).max(axis=1)
    spans = np.ptp(np.percentile((low + high) / 2, [5, 95], axis=0), axis=0)
    size_m, spacing_m = np.median(sizes), np.sqrt(spans[0] * spans[1] / len(table.low))
    are_tiles = np.percentile(sizes, 10) > size_m / 2 and spacing_m / 2 < size_m <= always_loaded_above_m
    if not are_tiles and (size_m >= _HUGE_OBJECT_M or (spacing_m >= _HUGE_SPACING_M and len(sizes) >= 20)):
        yield (
            f"world.objects: its units look 100 times too large, with objects of {size_m:,.0f} m that are "
            f'{spacing_m:,.0f} m apart; if the file is in centimetres, set world.objects.unit = "cm"'
        )
    if 0 < np.percentile(sizes, 95) < _TINY_OBJECT_M and spans.max() < _TINY_WORLD_M:
        yield (
            f"world.objects: its units look 100 times too small, with objects of {size_m:.2g} m "
            f"in a world of {spans.max():.3g} m; check world.objects.unit"
        )
    if _stands_on_edge(spans):
        yield (
            f"world.objects: it is {spans[2]:,.0f} m high and only {spans[1]:,.0f} m deep; "
            'if its y axis is up, set world.objects.up = "y"'
        )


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


def _unit_warning(key: str, samples: NDArray[Any], area: NDArray[Any] | None) -> str | None:
    speed, points = travel_speed_m_s(samples), samples["position"][:, :2]
    span_m = np.ptp(points, axis=0).max()
    too_large, too_small, spans = speed > _ABSURD_M_S, False, ""
    if area is not None:
        world_m = max(np.ptp(area, axis=0).max(), 1)
        inside, scaled_inside = (
            (abs(at - area.mean(axis=0)) <= world_m).all(axis=1).mean() > 0.5 for at in (points, points / 100)
        )
        too_large |= scaled_inside and not inside and (speed > _FAST_M_S or span_m > _MISMATCH * world_m)
        too_small = 0 < speed < _CRAWL_M_S and span_m * _MISMATCH < world_m
        spans = f" in a world of {world_m:,.0f} m"
    seen = f"it spans {span_m:,.0f} m{spans}, at {speed:,.4g} m/s"
    if too_large:
        return (
            f"{key}: its units look 100 times too large: {seen}; "
            f'if the file is in centimetres, set {key}.unit = "cm"'
        )
    if too_small:
        return f"{key}: its units look 100 times too small: {seen}; check {key}.unit and {key}.time_unit"
    return None


def _ranges(box: NDArray[Any]) -> str:
    return " and ".join(
        f"{axis} {round(low):,} to {round(high):,}" for axis, (low, high) in zip("xy", box.T, strict=True)
    )


def _route_warnings(scenario: Scenario, name: str, route: Route, box: NDArray[Any] | None) -> Iterator[str]:
    key, samples, area = f"sources.{name}", route.samples, None if box is None else box[:, :2]
    points = samples["position"]
    if route.table and (message := _unit_warning(key, samples, area)):
        yield message
    if route.table and _stands_on_edge(spans := np.ptp(points, axis=0)):
        yield (
            f"{key}: it climbs {spans[2]:,.0f} m and moves only {spans[1]:,.0f} m in y; "
            f'if its y axis is up, set {key}.up = "y"'
        )
    if area is None:
        return
    reach_m = max(levels_of(scenario, grid)[0].range_m for grid in scenario.policy.grids)
    reach_m = min(reach_m, scenario.view.distance_m)
    if not _enters(samples, area[0] - reach_m, area[1] + reach_m):
        own = np.array([points.min(axis=0), points.max(axis=0)])[:, :2]
        yield (
            f"{key}: the route misses the world: it covers {_ranges(own)}, and the world {_ranges(area)}; "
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
    if scenario.world.planet_radius_m:
        return [f"warning: {message}" for message in found]
    if world.table and not world.table.frame:
        found += _world_warnings(world.table, scenario.world.always_loaded_above_m)
    # On endless terrain it is the objects that can be missed.
    boxes = (np.array(box, float) for box in (bounds, box_of(world.native.bounds)))
    box = next((box for box in boxes if np.isfinite(box).all() and np.ptp(box, axis=0).any()), None)
    firsts = {id(route): (name, route) for name in reversed(scenario.sources) if (route := routes[name])}
    for name, route in reversed(firsts.values()):
        found += _route_warnings(scenario, name, route, box)
    return [f"warning: {message}" for message in found]
