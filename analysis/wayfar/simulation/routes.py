"""Each source's route in C, from a file, a path and legs."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.errors import InputError
from wayfar.readers.model import RouteTable
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.schema.scenario import Scenario
from wayfar.schema.sources import Hold, Interior, Leg, Moving, Source, Sweep, Teleport, Waypoints
from wayfar.simulation.structs import Arena, Fields, fields, pointer, view
from wayfar.simulation.world import Bounds

_ARRIVAL_S = 1  # after a last teleport, which no frame would otherwise reach
_SAMPLE = np.dtype([("time_s", "f8"), ("position", "f8", 3), ("yaw_deg", "f8"), ("pitch_deg", "f8")])


@dataclass(frozen=True)
class Route:
    native: Any = field(default_factory=lambda: ffi.gc(lib.sim_route_create(), lib.sim_route_destroy))
    actions: dict[str, Fields] = field(default_factory=dict)  # the screens and interiors among its legs
    table: RouteTable | None = None  # if it was read from a file

    @property
    def samples(self) -> NDArray[Any]:
        """With the fields of sim_sample. Valid while the route lives."""
        return view(self.native.items, self.native.count, _SAMPLE)

    @property
    def duration_s(self) -> float:
        return float(self.native.items[self.native.count - 1].time_s)


def _add_table(route: Route, table: RouteTable) -> None:
    lib.sim_route_add(
        route.native,
        len(table.time_s),
        pointer("double", table.time_s, np.float64),
        pointer("wf_vec3", table.position, np.float64),
        pointer("double", table.yaw_deg, np.float64),
        pointer("double", table.pitch_deg, np.float64),
    )


def _first_position(scenario: Scenario, source: Source, bounds: Bounds, seed: int) -> tuple[float, ...]:
    points = scenario.world.points
    if source.spawn:
        drawn = zlib.crc32(repr(seed).encode()) * len(points) >> 32
        return points.get(source.spawn) or [*points.values()][drawn]
    if source.start or source.path:
        return source.start or (source.path or [])[0]
    if isinstance(first := next(iter(source.legs.values())), Waypoints):
        return first.path[0]
    if scenario.world.planet_radius_m:
        return scenario.world.planet_radius_m + 2, 0, 0
    x, y = (
        (low + high) / 2 if math.isfinite(low) else 0
        for low, high in zip(bounds[0][:2], bounds[1], strict=False)
    )
    return x, y, 2


def _add_leg(route: Route, key: str, leg: Leg, source: Source, around: Any) -> None:
    if isinstance(leg, Teleport) and leg.screen:
        route.actions[key] = {"deed": "screen", "at_s": route.duration_s}
    if isinstance(leg, Interior):
        route.actions[key] = {
            "deed": "interior",
            "at_s": route.duration_s,
            **leg.model_dump(exclude={"kind"}),
        }
        lib.sim_leg_hold(route.native, ffi.new("sim_hold *", [leg.duration_s]), around)
        return
    planet = around.planet_radius_m > 0
    if leg.kind in (("circle", "spiral", "wander", "sweep") if planet else ("great_circle",)):
        raise InputError(f"{key}: a {leg.kind} leg needs {'a flat world' if planet else 'a planet'}")
    if isinstance(leg, Sweep) and math.isinf(around.bounds.low.x):
        raise InputError(f"{key}: a sweep needs a world with an edge; set world.terrain.size_m")
    arena, derived = Arena(), Fields()
    if isinstance(leg, Moving):
        derived["speed_m_s"] = leg.speed_m_s or source.speed_m_s
    if isinstance(leg, Waypoints):
        derived |= {"path": arena.array("wf_vec3", leg.path), "path_count": len(leg.path)}
    struct = f"sim_{leg.kind}"
    native = arena.array(struct, [fields(struct, leg, ("kind", "screen"), **derived)])
    getattr(lib, f"sim_leg_{leg.kind}")(route.native, native, around)


def _build(scenario: Scenario, name: str, source: Source, table: RouteTable | None, bounds: Bounds) -> Route:
    route = Route(table=table)
    seed = (scenario.seed << 32 | zlib.crc32(name.encode())) % (2**64 - 59)
    around = ffi.new("sim_surroundings *", [bounds, scenario.world.planet_radius_m, seed])
    _add_table(
        route, table or RouteTable(np.zeros(1), np.array([_first_position(scenario, source, bounds, seed)]))
    )
    if source.path:
        _add_leg(
            route,
            name,
            Waypoints(kind="waypoints", path=source.path, speed_m_s=source.speed_m_s or 1),
            source,
            around,
        )
    for leg_name, leg in source.legs.items():
        _add_leg(route, f"sources.{name}.legs.{leg_name}", leg, source, around)
    if source.legs and isinstance([*source.legs.values()][-1], Teleport):
        _add_leg(route, name, Hold(kind="hold", duration_s=_ARRIVAL_S), source, around)
    if route.native.too_long:
        raise InputError(
            f"sources.{name}: its route has too many turns; expected at most {lib.SIM_MAX_SAMPLES:,} samples"
        )
    if not np.abs(route.samples["position"]).max() <= MAX_COORDINATE_M:
        raise InputError(
            f"sources.{name}: expected its route to stay within {MAX_COORDINATE_M:g} m of the origin"
        )
    return route


def build_routes(
    scenario: Scenario, tables: Mapping[str, RouteTable], bounds: Bounds
) -> dict[str, Route | None]:
    """For each source in order, with None for a follower. A file's further sources come last."""
    routes = {
        name: None if source.follow else _build(scenario, name, source, tables.get(name), bounds)
        for name, source in scenario.sources.items()
    }
    for name in [name for name in tables if name not in routes]:
        routes[name] = route = Route(table=tables[name])
        _add_table(route, tables[name])
    return routes
