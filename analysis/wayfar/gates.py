"""Judges a summary by a scenario's gates."""

from collections.abc import Mapping
from dataclasses import dataclass

from wayfar.metrics import Summary, flattened
from wayfar.schema.gates import Gate


@dataclass(frozen=True)
class Verdict:
    metric: str
    value: float
    expected: str
    passed: bool


def _verdict(metric: str, value: float, gate: Gate) -> Verdict:
    bounds = [
        f"{word} {bound:,.10g}"
        for word, bound in (("at least", gate.min), ("at most", gate.max))
        if bound is not None
    ]
    passed = (gate.min is None or value >= gate.min) and (gate.max is None or value <= gate.max)
    return Verdict(metric, value, " and ".join(bounds), passed)


def judge(gates: Mapping[str, Gate], summary: Summary) -> list[Verdict]:
    values = flattened(summary)
    return [_verdict(metric, values[metric], gate) for metric, gate in gates.items()]
