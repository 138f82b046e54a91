"""The worst place to stand, and the highest speed there. Each is found by running the real streamer."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.readers.model import RouteTable
from wayfar.schema.platform import Platform
from wayfar.schema.policy import Budget, Garbage, Policy
from wayfar.schema.scenario import Scenario
from wayfar.schema.sources import Source
from wayfar.simulation.grids import levels_of, native_grids
from wayfar.simulation.playing import Setup, play
from wayfar.simulation.routes import build_routes
from wayfar.simulation.structs import Arena

_CELLS_TRIED, _PLACES_REFINED, _LATTICE = 2048, 3, 9
_MOST_STEPS = 24


@dataclass(frozen=True)
class WorstPlace:
    position: list[float]
    memory_mb: float


def _on_route(setup: Setup, scenario: Scenario, places: NDArray[Any]) -> Setup:
    """With the camera alone, which jumps to the next of these places each second."""
    camera, arena = next(iter(scenario.sources)), Arena()
    view = scenario.view.model_copy(update={"missing_every": 10**7})  # counting would only cost time
    scenario = scenario.model_copy(
        update={"sources": {camera: Source(start=(0, 0, 0))}, "actions": {}, "view": view}
    )
    seconds = np.repeat(np.arange(len(places) + 1.0), 2)[1:-1]
    routes = build_routes(scenario, {camera: RouteTable(seconds, np.repeat(places, 2, axis=0))}, setup.bounds)
    grids = native_grids(scenario, setup.world, arena)
    return replace(
        setup,
        scenario=scenario,
        grids=grids,
        routes=routes,
        actions={},
        duration_s=len(places) - 1,
        arena=arena,
    )


def _camera_policy(scenario: Scenario, **changes: Any) -> Policy:
    """The camera streams all round, looks again on every frame, and does not look ahead of its jumps."""
    policy = scenario.policy
    alert = {"streams": True, "sector_deg": 360, "update_distance_m": 0, "rounding_m": 0}
    streaming = policy.streaming(next(iter(scenario.sources))).model_copy(update=alert | changes)
    adaptive = policy.adaptive and policy.adaptive.model_copy(update={"lookahead_s": 0})
    return policy.model_copy(
        update={"sources": {"default": streaming}, "adaptive": adaptive, "foresight_s": 0}
    )


def _wanted_mb(setup: Setup, places: NDArray[Any]) -> NDArray[np.float64]:
    """What is wanted at each place, with nothing left over from the one before."""
    scenario, policy = setup.scenario, _camera_policy(setup.scenario, target="loaded")
    grids = {
        name: grid.model_copy(
            update={
                "hysteresis_m": 0,
                "linger_s": 0,
                "proxies": {
                    key: proxy.model_copy(update={"hysteresis_m": 0}) for key, proxy in grid.proxies.items()
                },
            }
        )
        for name, grid in policy.grids.items()
    }
    free = Platform(fps=1, cell_overhead_bytes=scenario.platform.cell_overhead_bytes)
    instant = {"stages": None, "load_ms": 0}
    parts = {
        name: part.model_copy(update=instant | {"cache_mb": 0}) for name, part in scenario.world.parts.items()
    }
    world = scenario.world.model_copy(
        update={"parts": parts, "loading": scenario.world.loading.model_copy(update=instant)}
    )
    policy = policy.model_copy(update={"grids": grids, "budget": Budget(), "garbage": Garbage()})
    changes = {"policy": policy, "platform": free, "world": world, "start": "cold"}
    probe = _on_route(setup, scenario.model_copy(update=changes), places)
    memory_mb = np.zeros(len(places))
    buffer = ffi.from_buffer("double[]", memory_mb)
    gauge = ffi.new("sim_memory_gauge *", [buffer, len(places), 0])
    play(probe, recorder=ffi.new("sim_recorder *", lib.sim_memory_recorder(gauge)))
    return memory_mb


def _around(scenario: Scenario, center: NDArray[Any], offsets: NDArray[Any]) -> NDArray[np.float64]:
    """Places at the centre's height, by their offsets along the ground."""
    if not (scenario.world.planet_radius_m and center.any()):
        return np.asarray(center + offsets @ np.eye(3)[:2])
    places = center + offsets @ np.linalg.svd(center[None])[2][1:]  # the two axes square to the centre
    return np.asarray(places * np.linalg.norm(center) / np.linalg.norm(places, axis=1, keepdims=True))


def _width_m(scenario: Scenario) -> float:
    return levels_of(scenario, scenario.policy.terrain_grid)[0].width_m


def worst_place(setup: Setup, cells: NDArray[Any]) -> WorstPlace:
    """Tries the heaviest cells' centres, and then a lattice around the worst of those."""
    scenario = setup.scenario
    tried = cells[np.sort(np.argsort(-cells["bytes"], kind="stable")[:_CELLS_TRIED])]
    if len(tried):
        order = np.lexsort((-tried["bytes"], -_wanted_mb(setup, tried["center"])))
        best = tried["center"][order[:_PLACES_REFINED]]
    else:
        start = next(route for route in setup.routes.values() if route).samples["position"][:1].copy()
        radius_m = scenario.world.planet_radius_m
        best = (
            start * (radius_m + 2) / np.linalg.norm(start)
            if radius_m and start.any()
            else np.array([[0, 0, 2.0]])
        )
    steps = np.linspace(-1, 1, _LATTICE) * _width_m(scenario)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    offsets = offsets[np.argsort(np.hypot(*offsets.T), kind="stable")]  # a tie goes to the middle
    places = np.concatenate([_around(scenario, center, offsets) for center in best])
    memory_mb = _wanted_mb(setup, places)
    return WorstPlace(places[memory_mb.argmax()].tolist(), float(memory_mb.max()))


def top_speed_m_s(setup: Setup, through: list[float]) -> float | None:
    """Crosses a place a cell at a time, waiting at each until all has loaded, and takes the slower axis.

    None if no step took longer than the frame that any load takes.
    """
    scenario, width_m = setup.scenario, _width_m(setup.scenario)
    reach = levels_of(scenario, scenario.policy.terrain_grid)[0].range_m / width_m
    steps = 2 * math.ceil(min(reach + 2, _MOST_STEPS / 2))
    along = (np.arange(steps + 1) - steps / 2) * width_m
    policy = _camera_policy(scenario)
    # A starved cell is not waited for, so a memory cap would pass for speed.
    budget = policy.budget.model_copy(update={"memory_mb": Budget().memory_mb, "block_ratio": 0})
    changes = {"policy": policy.model_copy(update={"budget": budget}), "start": "ready", "wait_limit_s": 3600}
    screen = {"deed": lib.SIM_DO_SCREEN}
    waits_s = []
    for axis in np.eye(2):
        places = _around(scenario, np.array(through), np.outer(along, axis))
        probe = _on_route(setup, scenario.model_copy(update=changes), places)
        screens = {str(second): screen | {"at_s": second} for second in range(1, steps + 1)}
        summary = play(replace(probe, actions=screens, duration_s=steps + 0.5))
        # A screen lasts a frame even if nothing is loaded behind it.
        waits_s.append(summary["screen_s"] - summary["ready_s"] - steps / scenario.platform.fps)
    return steps * width_m / max(waits_s) if max(waits_s) > 1.001 * steps / scenario.platform.fps else None
