"""What limits a run, and which key to try."""

import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tomlkit
from numpy.typing import NDArray

from wayfar.metrics import BY_CAUSE, readable
from wayfar.plots.series import round_up
from wayfar.record import Columns
from wayfar.report.history import RELOAD_WITHIN_S
from wayfar.report.recorded import EXPENSES, Recorded
from wayfar.schema.grids import Bands

_BUDGET = "policy.budget"
_COARSE_STEP_MM, _NEGLIGIBLE_OBJECT_S = 1, 1
Settings = dict[str, float | bool]
Remedy = tuple[str, Settings]  # the end of a sentence, and what to set


@dataclass(frozen=True)
class Advice:
    finding: str
    metric: str = ""  # which the settings should lower
    settings: Settings = field(default_factory=dict)

    @property
    def flags(self) -> str:
        texts = {key: str(value).lower().removesuffix(".0") for key, value in self.settings.items()}
        return " ".join(f"--set {shlex.quote(f'{key}={text}')}" for key, text in texts.items())

    @property
    def lines(self) -> list[str]:
        return [self.finding, f"  Try {self.flags}"] if self.settings else [self.finding]


def _key(*names: str) -> str:
    return tomlkit.key([*names]).as_string()


def _bands(run: Recorded, grid: str, level: int) -> tuple[str, Bands]:
    """The table that a level comes from, and its key."""
    spec, path = run.scenario.policy.grids[grid], run.levels[grid][level].key
    if level == 0:
        return _key("policy", "grids", grid), spec
    proxy = path.removeprefix(f"policy.grids.{grid}.proxies.")
    return _key("policy", "grids", grid, "proxies", proxy), spec.proxies[proxy]


def _by_level(run: Recorded, table: Columns, weights: NDArray[Any]) -> dict[tuple[str, int], float]:
    grids = run.policy_grid(table["grid"])
    return {
        (name, level): float(weights[(grids == index) & (table["level"] == level)].sum())
        for index, (name, levels) in enumerate(run.levels.items())
        for level in range(len(levels))
    }


def _hitch_remedy(run: Recorded, column: str, hitches: NDArray[np.bool_]) -> Remedy:
    policy, platform = run.scenario.policy, run.scenario.platform
    if column in ("activate_ms", "deactivate_ms"):
        work, room_ms = column.removesuffix("_ms"), run.scenario.hitch_ms - platform.game_ms
        spare_ms = platform.period_ms - platform.game_ms
        budget_ms = round_up(min(room_ms / 3, spare_ms if spare_ms > 0 else math.inf), 1)
        if getattr(policy.budget, column) > 2 * budget_ms:
            return "a budget would spread it over frames", {f"{_BUDGET}.{column}": budget_ms}
        if getattr(policy.budget, f"{work}_batch") > 1:
            return "a whole batch runs before the budget is checked", {f"{_BUDGET}.{work}_batch": 1}
        return "no budget can split one step, so lighten the objects of the cells that the report lists", {}
    if column == "load_ms":
        if run.frames["loads"][hitches].max() > 1:
            return "several start in one frame", {f"{_BUDGET}.starts_per_frame": 1}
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
    loads = _by_level(run, run.events, run.history.of("load"))
    grid = max(loads, key=loads.__getitem__)[0]
    wider = {_key("policy", "grids", grid, "cell_size_m"): 2 * policy.grids[grid].cell_size_m}
    return "wider cells would be fewer", dict(wider)


def _hitches(run: Recorded) -> Advice | None:
    hitches = (run.frames["hitch"] != 0) & run.playing
    if not hitches.any():
        return None
    if run.scenario.platform.game_ms >= run.scenario.hitch_ms:
        return Advice("The game's own work, platform.base_ms, is a hitch before streaming adds anything.")
    names = [*run.expenses_ms]
    blamed = np.bincount(np.argmax([spent[hitches] for spent in run.expenses_ms.values()], axis=0))
    chief = int(blamed.argmax())
    why, settings = _hitch_remedy(run, [*EXPENSES, ""][chief], hitches)
    count = f"{blamed[chief]:,} of {run.summary['hitches']:,} hitches"
    return Advice(f"{count} came from {names[chief]}: {why}.", "hitches", settings)


def _longer_range(run: Recorded) -> Remedy:
    """A level must reach as far as the error of what stands in for it can be seen."""
    view, pops = run.scenario.view, _by_level(run, run.pops, np.ones(len(run.pops["frame"])))
    seen_from = view.width_px / 2 / math.tan(math.radians(view.fov_deg) / 2) / view.tolerance_px
    sight_m = math.inf if run.scenario.world.planet_radius_m else view.distance_m
    short = {}
    for name, levels in run.levels.items():
        errors_m = [*(level.error_m for level in levels[1:]), run.scenario.policy.grids[name].max_size_m]
        for index, (level, error_m) in enumerate(zip(levels, errors_m, strict=True)):
            needed_m = max(min(error_m * seen_from, sight_m), view.full_within_m)
            if level.range_m < 0.99 * needed_m:
                short[name, index] = needed_m
    if not short:
        return "the ranges suffice, so look at policy.sources, the actions and max_objects_per_cell", {}
    grid, index = max(short, key=lambda level: (pops[level], -level[1]))
    (key, bands), level = _bands(run, grid, index), run.levels[grid][index]
    why = f"level {index} of grid {grid} ends at {readable(level.range_m)} m"
    if not level.range_m:
        return why, {f"{key}.range_m": level.width_m}
    field, factor = "range_m" if bands.range_m else "range_cells", min(short[grid, index] / level.range_m, 2)
    return why, {f"{key}.{field}": round_up(getattr(bands, field) * factor)}


def _earlier_loads(run: Recorded) -> Remedy:
    """For cells that are asked for, but come late."""
    budget, frames, end_s = run.scenario.policy.budget, run.frames, run.summary["duration_s"]
    busy = [run.busy_share(index, np.array([0, end_s]))[0] for index in range(len(run.record.stages))]
    if max(busy, default=0) > 0.8:
        name, stage = [*run.scenario.platform.stages.items()][int(np.argmax(busy))]
        why = f"stage {name} is busy {max(busy):.0%} of the run, so stream less or give it more lanes"
        return why, {_key("platform", "stages", name, "lanes"): 2 * stage.lanes}
    queued = (frames["queued"] > 0) & (frames["loading_screen"] == 0)
    if queued.any():
        edges_s = np.append(run.time_s, end_s)
        full = max((run.busy_share(index, edges_s)[queued].mean() for index in range(len(busy))), default=0)
        for key, column in (("starts_per_frame", "loads"), ("max_loads", "in_flight")):
            if full < 0.7 and (frames[column][queued] >= getattr(budget, key)).mean() > 0.5:
                return "the platform could take more at once", {f"{_BUDGET}.{key}": 2 * getattr(budget, key)}
    # Only the last level's lateness leaves nothing on screen, but a finer level's is seen from nearer.
    late_s = run.history.late_s
    weights = {
        (grid, level): seconds / max(run.levels[grid][level].range_m, 1)
        for (grid, level), seconds in _by_level(run, run.events, late_s).items()
    }
    grid, level = max(weights, key=weights.__getitem__)
    steps_m = np.linalg.norm(np.diff(run.camera, axis=0), axis=1) / np.diff(run.time_s)
    speed_m_s = np.percentile(steps_m, 90) if len(steps_m) else 0
    if not (speed_m_s and weights[grid, level]):
        return "they were all wanted at once, which only a loading screen hides", {}
    key, bands = _bands(run, grid, level)
    lead_m = min(
        speed_m_s * late_s.max(), run.levels[grid][level].range_m / 2 + run.levels[grid][level].width_m
    )
    return "loads could start earlier", {f"{key}.preload_m": round_up(bands.preload_m + lead_m)}


def _faster_activation(run: Recorded) -> Remedy:
    budget, busy = run.scenario.policy.budget, (run.frames["activating"] > 0) & run.playing
    finished = np.bincount(run.events["frame"][run.history.of("active")], minlength=len(busy))
    spent = {"activate_ms": run.frames["activate_ms"], "completions_per_frame": finished}
    reached = [
        key for key, used in spent.items() if 2 * (used[busy] >= getattr(budget, key)).sum() > busy.sum()
    ]
    for key in [*reached, "objects_per_frame", *spent]:
        if (limit := getattr(budget, key)) < math.inf:
            return "its budget holds cells back", {f"{_BUDGET}.{key}": 2 * limit or 1}
    return _earlier_loads(run)


def _missing(run: Recorded) -> Advice | None:
    causes, total = run.summary[BY_CAUSE], run.summary["missing_object_s"]
    if total < _NEGLIGIBLE_OBJECT_S and not run.summary["unready_s"]:
        return None
    cause = max(causes, key=causes.get)
    if cause == "range":
        spent, (why, settings) = "out of range", _longer_range(run)
    elif cause == "activation":
        spent, (why, settings) = "waiting on activation", _faster_activation(run)
    elif cause == "memory":
        wanted_mb = round_up(run.summary["peak_wanted_mb"])
        spent, why = "starved of memory", f"the policy wants {readable(run.summary['peak_wanted_mb'])} MB"
        settings = {f"{_BUDGET}.memory_mb": wanted_mb}
    elif cause == "retry":
        spent, why = "waiting to retry", "failed loads back off for long"
        settings = {f"{_BUDGET}.retry_s": run.scenario.policy.budget.retry_s / 4}
    else:
        waits = {"queue": "in the queue", "swap": "for siblings to swap with"}
        spent, (why, settings) = f"waiting {waits.get(cause, f'on stage {cause}')}", _earlier_loads(run)
    finding = f"{causes[cause] / total:.0%} of missing time was spent {spent}: {why}."
    return Advice(finding, "missing_object_s", settings)


def _stalls(run: Recorded) -> Advice | None:
    if not run.summary["stalls"]:
        return None
    why, settings = _earlier_loads(run)
    return Advice(f"The game blocked for {readable(run.summary['stall_s'])} s: {why}.", "stall_s", settings)


def _timeouts(run: Recorded) -> Advice | None:
    if not run.summary["timeouts"]:
        return None
    finding = (
        f"A wait for cells was given up after {run.scenario.wait_limit_s:g} s, and play went on without them."
    )
    return Advice(finding, "timeouts", {"wait_limit_s": min(4 * run.scenario.wait_limit_s or 120, 86_400)})


def _thrash(run: Recorded) -> Advice | None:
    reloads, loads = run.summary["reloads"], run.summary["loads"]
    if reloads < max(5, 0.15 * loads) or run.summary["evictions"] > reloads / 2:
        return None
    counts = _by_level(run, run.events, run.history.reloads)
    grid = max(counts, key=counts.__getitem__)[0]
    finding = f"{reloads / loads:.0%} of loads were for cells that had just been dropped"
    if run.scenario.policy.grids[grid].linger_s >= RELOAD_WITHIN_S:
        return Advice(f"{finding}.")
    settings: Settings = {_key("policy", "grids", grid, "linger_s"): RELOAD_WITHIN_S}
    return Advice(f"{finding}: keeping them a while would end the thrash.", "reloads", settings)


def _untold_listeners(run: Recorded) -> Advice | None:
    if not (error_m := run.summary["max_listener_error_m"]):
        return None
    listeners = run.scenario.policy.origin.listeners
    untold = [name for name, listener in listeners.items() if not listener.told]
    finding = (
        f"Listener {', '.join(untold)} is not told of origin shifts, and is up to {readable(error_m)} m off."
    )
    settings: Settings = {_key("policy", "origin", "listeners", name, "told"): True for name in untold}
    return Advice(finding, "max_listener_error_m", settings)


def _memory(run: Recorded) -> Advice | None:
    gate, peak_mb = run.scenario.gates.get("peak_memory_mb"), run.summary["peak_memory_mb"]
    if (
        not gate
        or gate.max is None
        or peak_mb <= gate.max
        or run.scenario.policy.budget.memory_mb <= gate.max
    ):
        return None
    finding = (
        f"Memory peaked at {readable(peak_mb)} MB, over its gate: a cap would drop the farthest cells first."
    )
    return Advice(finding, "peak_memory_mb", {f"{_BUDGET}.memory_mb": gate.max})


def _precision(run: Recorded) -> Advice | None:
    step_mm = run.summary["max_float_step_mm"]
    if step_mm < _COARSE_STEP_MM or run.scenario.policy.origin.threshold_m <= 2048:
        return None
    settings: Settings = {"policy.origin.threshold_m": 2048}
    if run.scenario.policy.origin.quantum_m > 2048:
        settings["policy.origin.quantum_m"] = 1024
    finding = (
        f"Float32 positions move in steps of {readable(step_mm)} mm: the origin is too far from the camera."
    )
    return Advice(finding, "max_float_step_mm", settings)


# The gravest first.
_RULES: tuple[Callable[[Recorded], Advice | None], ...] = (
    _timeouts,
    _untold_listeners,
    _memory,
    _stalls,
    _hitches,
    _thrash,
    _precision,
    _missing,
)


def advise(run: Recorded, most: int = 2) -> list[Advice]:
    """What bears on a failed gate comes first."""
    failed = {verdict.metric for verdict in run.verdicts if not verdict.passed}
    found = sorted(
        filter(None, (rule(run) for rule in _RULES)), key=lambda advice: advice.metric not in failed
    )
    return found[:most] or [
        Advice("Nothing limits this run: it has no hitches, and next to nothing is missing.")
    ]
