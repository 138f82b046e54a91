"""Whether a run measured what its baseline did. Less world or route, or a blunt view, hides a regression."""

import math
from collections.abc import Iterator

from wayfar.checking.baseline import Measured
from wayfar.gates import number, steady
from wayfar.simulation.playing import Setup

_MOST_CHANGE = 0.2
_LEAST_M = 10  # so that the noise of a camera that stands still is no change


def measured_in(setup: Setup) -> Measured:
    scenario, table = setup.scenario, setup.world.table
    name, camera = next(iter(scenario.sources.items()))
    route = setup.routes[camera.follow or name]
    view = scenario.view.model_dump(exclude_none=True)
    return Measured(
        route_s=steady(float(setup.duration_s)),
        route_m=round(route.length_m(setup.duration_s)) if route else 0,
        objects=setup.world.native.count,
        lacking={what: count for what, count in table.lacking.items() if count} if table else {},
        view={key: "inf" if value == math.inf else value for key, value in view.items()},  # which JSON lacks
    )


def differences(now: Measured, then: Measured, frame_s: float) -> Iterator[str]:
    """`frame_s` is as near as a baseline of format 1 knows its route time."""
    if now.view and then.view:
        # A key that a later release adds is not in the baseline, but `hitch_ms` is absent only if unset.
        for key in dict.fromkeys([*then.view, "hitch_ms"]):
            if (new := now.view.get(key, "unset")) != (old := then.view.get(key, "unset")):
                yield f"view.{key} is {new}, and was {old}"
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
