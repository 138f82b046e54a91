"""Settings that ease each thing that can limit a run."""

import math
from typing import Any

import numpy as np
import tomlkit
from numpy.typing import NDArray

from wayfar.metrics import readable
from wayfar.plots.series import round_up
from wayfar.readers.text import some
from wayfar.record import Columns
from wayfar.report.recorded import Recorded
from wayfar.schema.grids import Bands

BUDGET = "policy.budget"
Settings = dict[str, float | bool | str]
Remedy = tuple[str, Settings]  # the end of a sentence, and what to set


def dotted(*names: str) -> str:
    return tomlkit.key([*names]).as_string()


def _bands(run: Recorded, grid: str, level: int) -> tuple[str, Bands]:
    """The table that a level comes from, and its key."""
    spec, path = run.scenario.policy.grids[grid], run.levels[grid][level].key
    if level == 0:
        return dotted("policy", "grids", grid), spec
    proxy = path.removeprefix(f"policy.grids.{grid}.proxies.")
    return dotted("policy", "grids", grid, "proxies", proxy), spec.proxies[proxy]


def by_level(run: Recorded, table: Columns, weights: NDArray[Any]) -> dict[tuple[str, int], float]:
    grids = run.policy_grid(table["grid"])
    return {
        (name, level): float(weights[(grids == index) & (table["level"] == level)].sum())
        for index, (name, levels) in enumerate(run.levels.items())
        for level in range(len(levels))
    }


def enough_memory(run: Recorded) -> Settings:
    return {f"{BUDGET}.memory_mb": round_up(run.summary["peak_wanted_mb"])}


def _spread_work(run: Recorded, work: str, hitches: NDArray[np.bool_]) -> Remedy:
    budget, platform, spent_ms = run.scenario.policy.budget, run.scenario.platform, run.frames[f"{work}_ms"]
    room_ms = (
        run.scenario.hitch_ms - platform.game_ms - np.median((run.frames["stream_ms"] - spent_ms)[hitches])
    )
    # A budget is passed by the step that reaches it, so it is well within the room.
    budget_ms = round_up(max(room_ms / 3, 0.1), 1)
    if getattr(budget, f"{work}_ms") > 2 * budget_ms:
        return "a budget would spread the work over frames", {f"{BUDGET}.{work}_ms": budget_ms}
    batch = getattr(budget, f"{work}_batch")
    if batch > 1 and batch * getattr(platform.main, f"{work}_object_ms") > budget_ms:
        return "a whole batch runs before the budget is checked", {f"{BUDGET}.{work}_batch": 1}
    events = np.flatnonzero(run.history.of("hitch"))
    cell = run.cell_name(run.events, events[(spent_ms * hitches)[run.events["frame"][events]].argmax()])
    return f"no budget can split one object, so lighten the heaviest in cell {cell}", {}


def fewer_hitches(run: Recorded, column: str, hitches: NDArray[np.bool_]) -> Remedy:
    policy, platform = run.scenario.policy, run.scenario.platform
    if column == "deactivate_ms" and hitches[run.events["frame"][run.history.of("evict")]].any():
        return "eviction at the memory cap waits for no budget", enough_memory(run)
    if column in ("activate_ms", "deactivate_ms"):
        return _spread_work(run, column.removesuffix("_ms"), hitches)
    if column == "load_ms":
        starts = np.maximum(run.frames["loads"][hitches], 1)
        one_ms = (run.frames["load_ms"][hitches] / starts).min()
        if starts.max() > 1 and platform.game_ms + one_ms <= run.scenario.hitch_ms:
            return "several start in one frame", {f"{BUDGET}.starts_per_frame": 1}
        return "even one is too much, so lower its load_ms or take it off the main thread", {}
    if column == "collect_ms":
        if platform.game_ms + platform.main.collect_ms > run.scenario.hitch_ms:
            rarer = {"interval_s": 2 * policy.garbage.interval_s, "max_cells": 2 * policy.garbage.max_cells}
            finite = {f"policy.garbage.{key}": value for key, value in rarer.items() if value < math.inf}
            return "even an empty one is a hitch, so have fewer", dict(finite)
        cells = run.summary["unloads"] // run.summary["collections"]
        return "smaller ones would be shorter", {"policy.garbage.max_cells": max(cells // 8, 1)}
    if column == "shift_ms":
        return "each moves all that is loaded", {"policy.origin.threshold_m": 4 * policy.origin.threshold_m}
    loads = by_level(run, run.events, run.history.of("load"))
    grid = max(loads, key=loads.__getitem__)[0]
    wider = {dotted("policy", "grids", grid, "cell_size_m"): 2 * policy.grids[grid].cell_size_m}
    return "wider cells would be fewer", dict(wider)


def _narrowing_keys(run: Recorded) -> list[str]:
    """Those set in the scenario that can leave something unasked for, whatever the ranges."""
    policy = run.scenario.policy
    keys = [
        dotted("policy", "sources", name, key)
        for name, source in policy.sources.items()
        for key in source.model_dump(exclude_defaults=True, exclude={"priority", "share", "lod_threshold_m"})
    ]
    keys += [
        dotted("policy", "grids", name, "max_objects_per_cell")
        for name, grid in policy.grids.items()
        if grid.max_objects_per_cell < math.inf
    ]
    return keys + [dotted("actions", name) for name in run.scenario.actions]


def longer_range(run: Recorded) -> Remedy:
    """A level must reach as far as the error of what stands in for it can be seen."""
    if not run.history.of("want").any():
        return (
            f"no cell was ever wanted on screen, so look at {some(_narrowing_keys(run)) or 'the ranges'}",
            {},
        )
    view, pops = run.scenario.view, by_level(run, run.pops, np.ones(len(run.pops["frame"])))
    seen_from = view.width_px / 2 / math.tan(math.radians(view.fov_deg) / 2) / view.tolerance_px
    sight_m = math.inf if run.scenario.world.planet_radius_m else view.distance_m
    short, barely = {}, {}
    for name, levels in run.levels.items():
        spec = run.scenario.policy.grids[name]
        errors_m = [*(level.error_m for level in levels[1:]), spec.max_size_m]
        for index, (level, error_m) in enumerate(zip(levels, errors_m, strict=True)):
            needed_m = max(min(error_m * seen_from, sight_m), view.full_within_m)
            # An object can stick out of its cell, and a cell's centre lies farther off than its edge.
            ample_m = needed_m + level.width_m * (1.25 if spec.distance == "center" else 0.5)
            if level.range_m < 0.99 * needed_m:
                short[name, index] = needed_m
            elif level.range_m < ample_m and spec.distance != "content":
                barely[name, index] = ample_m
    if not (wanting := short or barely):
        return f"the ranges suffice, so look at {some(_narrowing_keys(run)) or 'world.layers'}", {}
    grid, index = max(wanting, key=lambda level: (pops[level], -level[1]))
    (key, bands), level = _bands(run, grid, index), run.levels[grid][index]
    why = f"level {index} of grid {grid} ends at {readable(level.range_m)} m"
    why += "" if short else ", which leaves no room for objects that overhang their cells"
    if not level.range_m:
        return why, {f"{key}.range_m": level.width_m}
    field, factor = (
        "range_m" if bands.range_m else "range_cells",
        min(wanting[grid, index] / level.range_m, 2),
    )
    return why, {f"{key}.{field}": round_up(getattr(bands, field) * factor)}


def earlier_loads(run: Recorded) -> Remedy:
    """For cells that are asked for, but come late."""
    budget, frames, end_s = run.scenario.policy.budget, run.frames, run.summary["duration_s"]
    late_s, wanted = run.history.late_s, run.events["frame"][run.history.steps["want"]]
    if late_s[wanted == 0].sum() > late_s.sum() / 2 and run.scenario.start == "cold":
        return "play began with nothing loaded", {"start": "ready"}
    if late_s[np.isin(wanted, run.sudden_frames)].sum() > late_s.sum() / 2:
        return "a teleport or an action wanted many cells at once, which only a loading screen hides", {}
    busy = [run.busy_share(index, np.array([0, end_s]))[0] for index in range(len(run.record.stages))]
    if max(busy, default=0) > 0.8:
        name, stage = [*run.scenario.platform.stages.items()][int(np.argmax(busy))]
        why = f"stage {name} is busy {max(busy):.0%} of the run, so stream less or give it more lanes"
        return why, {dotted("platform", "stages", name, "lanes"): 2 * stage.lanes}
    queued = (frames["queued"] > 0) & (frames["loading_screen"] == 0)
    if queued.any():
        edges_s = np.append(run.time_s, end_s)
        full = max((run.busy_share(index, edges_s)[queued].mean() for index in range(len(busy))), default=0)
        for key, column in (("starts_per_frame", "loads"), ("max_loads", "in_flight")):
            if full < 0.7 and (frames[column][queued] >= getattr(budget, key)).mean() > 0.5:
                return "the platform could take more at once", {f"{BUDGET}.{key}": 2 * getattr(budget, key)}
    # Only the last level's lateness leaves nothing on screen, but a finer level's is seen from nearer.
    weights = {
        (grid, level): seconds / max(run.levels[grid][level].range_m, 1)
        for (grid, level), seconds in by_level(run, run.events, late_s).items()
    }
    grid, level = max(weights, key=weights.__getitem__)
    steps_m = np.linalg.norm(np.diff(run.camera, axis=0), axis=1) / np.diff(run.time_s)
    speed_m_s = np.percentile(steps_m, 90) if len(steps_m) else 0
    if not (speed_m_s and weights[grid, level]):
        return "the camera hardly moves, so look at the other sources and the actions", {}
    key, bands = _bands(run, grid, level)
    lead_m = min(
        speed_m_s * late_s.max(), run.levels[grid][level].range_m / 2 + run.levels[grid][level].width_m
    )
    if run.scenario.policy.grids[grid].distance == "ring":  # which counts in whole cells
        lead_m = run.levels[grid][level].width_m
    return "loads could start earlier", {f"{key}.preload_m": round_up(bands.preload_m + lead_m)}


def faster_activation(run: Recorded) -> Remedy:
    budget, busy = run.scenario.policy.budget, (run.frames["activating"] > 0) & run.playing
    finished = np.bincount(run.events["frame"][run.history.of("active")], minlength=len(busy))
    spent = {"activate_ms": run.frames["activate_ms"], "completions_per_frame": finished}
    reached = [
        key for key, used in spent.items() if 2 * (used[busy] >= getattr(budget, key)).sum() > busy.sum()
    ]
    for key in [*reached, "objects_per_frame", *spent]:
        if (limit := getattr(budget, key)) < math.inf:
            return "its budget holds cells back", {f"{BUDGET}.{key}": 2 * limit or 1}
    return earlier_loads(run)
