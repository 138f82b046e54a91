"""Judges a summary by a scenario's gates."""

from collections.abc import Mapping
from dataclasses import dataclass

from wayfar.metrics import Summary, flattened, metric_named
from wayfar.schema.gates import NEW_POPS, Gate


@dataclass(frozen=True)
class Verdict:
    metric: str
    value: float
    expected: str
    passed: bool
    too_high: bool = False


def steady(value: float) -> float:
    """As a baseline keeps it: without the last digits, in which machines' map projections may differ."""
    return value if isinstance(value, int) else float(f"{value:.8g}")


def _regression_bounds(metric: str, gate: Gate, before: float) -> tuple[list[float], list[float]]:
    """A metric with no bad direction may move in neither."""
    allowance = max(abs(before) * (gate.regress_pct or 0) / 100, gate.regress_abs or 0)
    worse = metric_named(metric).worse
    return [steady(before - allowance)] * (worse <= 0), [steady(before + allowance)] * (worse >= 0)


def _verdict(metric: str, value: float, gate: Gate, before: float | None) -> Verdict | None:
    lows, highs = ([] if bound is None else [bound] for bound in (gate.min, gate.max))
    too_low, too_high = any(value < low for low in lows), any(value > high for high in highs)
    if gate.is_relative and before is not None:
        floors, ceilings = _regression_bounds(metric, gate, before)
        too_low |= any(steady(value) < floor for floor in floors)
        too_high |= any(steady(value) > ceiling for ceiling in ceilings)
        lows, highs = lows + floors, highs + ceilings
    words = [f"at least {max(lows):,.10g}"] if lows else []
    words += [f"at most {min(highs):,.10g}"] if highs else []
    return Verdict(metric, value, " and ".join(words), not (too_low or too_high), too_high) if words else None


def judge(
    gates: Mapping[str, Gate], summary: Summary, before: Mapping[str, float] | None = None
) -> list[Verdict]:
    """Leaves out what needs a baseline: regressions without `before`, and `new_pops` if it is not given."""
    values = flattened(summary)
    verdicts = (
        _verdict(metric, values[metric], gate, (before or {}).get(metric))
        for metric, gate in gates.items()
        if metric != NEW_POPS or metric in values
    )
    return [verdict for verdict in verdicts if verdict]
