"""What limits a run, and which key to try."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import tomlkit

from wayfar.metrics import BY_CAUSE, readable
from wayfar.report.history import RELOAD_WITHIN_S
from wayfar.report.recorded import EXPENSES, Recorded
from wayfar.report.remedies import (
    BUDGET,
    Settings,
    by_level,
    dotted,
    earlier_loads,
    enough_memory,
    faster_activation,
    fewer_hitches,
    longer_range,
)

_COARSE_STEP_MM, _NEGLIGIBLE_OBJECT_S = 1, 1


@dataclass(frozen=True)
class Advice:
    finding: str
    metric: str = ""  # which the settings should lower
    settings: Settings = field(default_factory=dict)

    @property
    def flags(self) -> str:
        texts = {
            key: tomlkit.item(value).as_string().removesuffix(".0") for key, value in self.settings.items()
        }
        return " ".join(f"--set {shlex.quote(f'{key}={text}')}" for key, text in texts.items())

    @property
    def lines(self) -> list[str]:
        return [self.finding, f"  Try {self.flags}"] if self.settings else [self.finding]


def _hitches(run: Recorded) -> Advice | None:
    hitches = (run.frames["hitch"] != 0) & run.playing
    if not hitches.any():
        return None
    if run.scenario.platform.game_ms >= run.scenario.hitch_ms:
        return Advice("The game's own work, platform.base_ms, is a hitch before streaming adds anything.")
    names = [*run.expenses_ms]
    blamed = np.bincount(np.argmax([spent[hitches] for spent in run.expenses_ms.values()], axis=0))
    chief = int(blamed.argmax())
    why, settings = fewer_hitches(run, [*EXPENSES, ""][chief], hitches)
    count = f"{blamed[chief]:,} of {run.summary['hitches']:,} hitches"
    return Advice(f"{count} came from {names[chief]}: {why}.", "hitches", settings)


def _missing(run: Recorded) -> Advice | None:
    causes, total = run.summary[BY_CAUSE], run.summary["missing_object_s"]
    if total < _NEGLIGIBLE_OBJECT_S and not run.summary["unready_s"]:
        return None
    cause = max(causes, key=causes.get)
    if cause == "range":
        spent, (why, settings) = "out of range", longer_range(run)
    elif cause == "activation":
        spent, (why, settings) = "waiting on activation", faster_activation(run)
    elif cause == "memory":
        spent, why = "starved of memory", f"the policy wants {readable(run.summary['peak_wanted_mb'])} MB"
        settings = enough_memory(run)
    elif cause == "retry":
        spent, why = "waiting to retry", "failed loads back off for long"
        settings = {f"{BUDGET}.retry_s": run.scenario.policy.budget.retry_s / 4}
    else:
        waits = {"queue": "in the queue", "swap": "for siblings to swap with"}
        spent, (why, settings) = f"waiting {waits.get(cause, f'on stage {cause}')}", earlier_loads(run)
    finding = f"{causes[cause] / total:.0%} of missing time was spent {spent}: {why}."
    return Advice(finding, "missing_object_s", settings)


def _stalls(run: Recorded) -> Advice | None:
    if not run.summary["stalls"]:
        return None
    why, settings = earlier_loads(run)
    return Advice(f"The game blocked for {readable(run.summary['stall_s'])} s: {why}.", "stall_s", settings)


def _failures(run: Recorded) -> Advice | None:
    if not run.summary["failures"] or run.history.of("loaded").any():
        return None
    return Advice("Every load failed: look at the stages' failure_rate.", "failures")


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
    counts = by_level(run, run.events, run.history.reloads)
    grid = max(counts, key=counts.__getitem__)[0]
    finding = f"{reloads / loads:.0%} of loads were for cells that had just been dropped"
    if run.scenario.policy.grids[grid].linger_s >= RELOAD_WITHIN_S:
        return Advice(f"{finding}.")
    settings: Settings = {dotted("policy", "grids", grid, "linger_s"): RELOAD_WITHIN_S}
    return Advice(f"{finding}: keeping them a while would end the thrash.", "reloads", settings)


def _untold_listeners(run: Recorded) -> Advice | None:
    if not (error_m := run.summary["max_listener_error_m"]):
        return None
    listeners = run.scenario.policy.origin.listeners
    untold = [name for name, listener in listeners.items() if not listener.told]
    finding = (
        f"Listener {', '.join(untold)} is not told of origin shifts, and is up to {readable(error_m)} m off."
    )
    settings: Settings = {dotted("policy", "origin", "listeners", name, "told"): True for name in untold}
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
    return Advice(finding, "peak_memory_mb", {f"{BUDGET}.memory_mb": gate.max})


def _precision(run: Recorded) -> Advice | None:
    step_mm, origin = run.summary["max_float_step_mm"], run.scenario.policy.origin
    if step_mm < _COARSE_STEP_MM:
        return None
    finding = f"Float32 positions move in steps of {readable(step_mm)} mm"
    if sum(not source.follow for source in run.scenario.sources.values()) > 1 or origin.threshold_m <= 2048:
        return Advice(f"{finding}: origin shifts mend that for the camera, but not for a source far from it.")
    settings: Settings = {"policy.origin.threshold_m": 2048}
    if origin.step_m > 2048:
        settings["policy.origin.quantum_m"] = 1024
    return Advice(f"{finding}: the origin is too far from the camera.", "max_float_step_mm", settings)


def _off_the_map(run: Recorded) -> Advice | None:
    if run.summary.get("near_share") != 0:
        return None
    return Advice("This run says nothing of the world, since its route never came near it.", "near_share")


# The gravest first.
_RULES: tuple[Callable[[Recorded], Advice | None], ...] = (
    _off_the_map,
    _failures,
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
    failed = {verdict.metric for verdict in run.judgement.verdicts if not verdict.passed}
    failed &= run.scenario.gates.keys()  # a default gate fails by the likes of failed loads, which come first
    found = sorted(
        filter(None, (rule(run) for rule in _RULES)), key=lambda advice: advice.metric not in failed
    )
    # Two findings with one remedy are one limit.
    remedies = [advice.flags or advice.finding for advice in found]
    found = [advice for index, advice in enumerate(found) if remedies.index(remedies[index]) == index]
    return found[:most] or [
        Advice("Nothing limits this run: it has no hitches, and next to nothing is missing.")
    ]
