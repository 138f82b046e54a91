"""The summary's metrics, as the simulator lists them."""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

from wayfar._native import ffi, lib

Summary = dict[str, Any]

BY_CAUSE = "missing_by_cause"
# In the simulator's order. Each stage's name follows these.
FIXED_CAUSES = [
    name.removeprefix("SIM_CAUSE_").lower()
    for code, name in sorted(ffi.typeof("sim_cause").elements.items())
    if code < lib.SIM_CAUSE_STAGE
]


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    meaning: str
    worse: int  # 1 if more is worse, -1 if less is, 0 if neither


def _metric(entry: Any) -> Metric:
    name, unit, meaning = (ffi.string(text).decode() for text in (entry.name, entry.unit, entry.meaning))
    return Metric(name, unit, meaning, entry.worse)


METRICS = {metric.name: metric for metric in map(_metric, takewhile(bool, map(lib.sim_metric_at, count())))}


# In a summary only on request.
FLOOR = Metric(
    "floor_mb",
    "MB",
    "Peak memory if each object streamed alone and instantly, at its cheapest sufficient level",
    0,
)


# Absent where the world is endless, or nothing in it streams.
NEAR_SHARE = Metric("near_share", "", "The share of the world that routes came near, from 0 to 1", -1)
EVERY_METRIC = METRICS | {metric.name: metric for metric in (NEAR_SHARE, FLOOR)}


def metric_named(name: str) -> Metric:
    """Also takes `missing_by_cause.CAUSE`."""
    if name.startswith(f"{BY_CAUSE}."):
        return Metric(
            name, METRICS["missing_object_s"].unit, "The part of missing_object_s with this cause", 1
        )
    return EVERY_METRIC[name]


def flattened(summary: Summary) -> dict[str, float]:
    """A summary with each cause as a metric of its own, `missing_by_cause.CAUSE`."""
    flat = {name: value for name, value in summary.items() if name != BY_CAUSE}
    return flat | {f"{BY_CAUSE}.{cause}": value for cause, value in summary[BY_CAUSE].items()}


def readable(value: float) -> str:
    """Three or so significant figures, with no exponent at ordinary sizes."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
