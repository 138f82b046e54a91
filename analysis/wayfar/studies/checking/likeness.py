"""Whether a run measured what its baseline did. Less world or route, or a blunt view, hides a regression."""

import math
from collections.abc import Iterator

from wayfar.native.audit import census_of
from wayfar.native.playing import Setup
from wayfar.native.routes import distinct
from wayfar.results.baseline import Measured
from wayfar.results.gates import steady
from wayfar.text import number

_MOST_CHANGE = 0.2
_LEAST_M = 10  # so that the noise of a camera that stands still is no change
_REACH_M, _MOST_REACHES = 96, 1500  # along all routes, so longer ones reach farther
_SLIP = 10  # an export that is this many times lighter or smaller has lost a column or a unit


def measured_in(setup: Setup, then: Measured | None = None) -> Measured:
    scenario, table = setup.scenario, setup.world.table
    name, camera = next(iter(scenario.sources.items()))
    route = setup.routes[camera.follow or name]
    view = scenario.view.model_dump(exclude_none=True) | {"hitch_ms": steady(scenario.hitch_ms)}
    routes = distinct(setup.routes.values())
    reach_m: float = max(
        _REACH_M, round(sum(one.length_m(setup.duration_s) for one in routes) / _MOST_REACHES)
    )
    reach_m = max(then.reach_m, reach_m / 2) if then and then.reach_m else reach_m
    census = census_of(setup, reach_m)
    return Measured(
        route_s=steady(float(setup.duration_s)),
        route_m=round(route.length_m(setup.duration_s)) if route else 0,
        objects=setup.world.native.count,
        lacking={what: count for what, count in table.lacking.items() if count} if table else {},
        reach_m=reach_m,
        along=census.along,
        megabytes=steady(census.bytes / 1e6),
        size_m=steady(census.size_m),
        start=scenario.start,
        view={key: "inf" if value == math.inf else value for key, value in view.items()},  # which JSON lacks
    )


def differences(now: Measured, then: Measured, frame_s: float) -> Iterator[str]:
    """`frame_s` is as near as a baseline of format 1 knows its route time."""
    if now.view and then.view:
        for key, old in then.view.items():  # which lacks any key that a later release adds
            if (new := now.view.get(key, "unset")) != old:
                yield f"view.{key} is {new}, and was {old}"
    if then.start and now.start != then.start:
        yield f"start is {now.start}, and was {then.start}"
    if now.along < (1 - _MOST_CHANGE) * then.along:
        yield f"{now.along:,} objects lie along the routes, and {then.along:,} did"
    for what, unit, new_total, old_total in (
        ("weigh", "MB", now.megabytes, then.megabytes),
        ("measure", "m", now.size_m, then.size_m),
    ):
        if new_total * _SLIP < old_total:
            yield f"the objects {what} {number(new_total)} {unit} in all, and did {number(old_total)} {unit}"
    for what, unit, new_amount, old_amount, least in (
        ("the route time", " s", now.route_s, then.route_s, frame_s),
        ("the camera's travel", " m", now.route_m, then.route_m, _LEAST_M),
        ("the count of objects", "", now.objects, then.objects, 0),
    ):
        if new_amount is None or old_amount is None:
            continue
        if abs(new_amount - old_amount) > max(_MOST_CHANGE * old_amount, least):
            yield f"{what} is {number(new_amount)}{unit}, and was {number(old_amount)}{unit}"
    for what, count in now.lacking.items():
        if then.objects and count - then.lacking.get(what, 0) > _MOST_CHANGE * then.objects:
            yield f"{count:,} objects have no {what}, and {then.lacking.get(what, 0):,} had none"
