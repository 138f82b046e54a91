"""The runs of a check, each with the name under which a baseline keeps it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wayfar.checking.baseline import Baseline
from wayfar.errors import InputError, suggest
from wayfar.scenario.loading import Draft
from wayfar.schema.gates import NEW_POPS, Gate
from wayfar.schema.scenario import Scenario
from wayfar.studies.vary import Axes, at_point, points


@dataclass(frozen=True)
class Case:
    name: str
    scenario: Scenario

    @property
    def needs_baseline(self) -> list[str]:
        return [name for name, gate in self.scenario.gates.items() if gate.is_relative or name == NEW_POPS]

    @property
    def pops_above_px(self) -> float:
        return self.scenario.gates.get(NEW_POPS, Gate(max=0)).above_px


def _endings(file: str, others: Collection[str]) -> list[str]:
    """The ends of a file's path that none of the others shares, shortest first."""

    def every(path: str) -> list[str]:
        parts = Path(path).resolve().parts[1:]
        return ["/".join(parts[-count:]).removesuffix(".toml") for count in range(1, len(parts) + 1)]

    shared = {end for other in others if every(other) != every(file) for end in every(other)}
    return [end for end in every(file) if end not in shared] or [file]


def _value_name(value: Any, values: list[Any]) -> str:
    """A file goes by its name alone, wherever the command was run from."""
    if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113, which raises on a long name
        return _endings(value, [other for other in values if isinstance(other, str)])[0]
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def cases_of(drafts: Sequence[Draft], axes: Axes, baseline: Baseline) -> list[Case]:
    """A case is its scenario's file name and what --vary sets. --set does not rename it."""
    cases: dict[str, Case] = {}
    for draft in drafts:
        endings = _endings(draft.origin, [other.origin for other in drafts])
        for point in points(axes, len(drafts)):
            varied = "".join(f" {key}={_value_name(point[key], axes[key])}" for key in sorted(point))
            names = [ending + varied for ending in endings]
            name = next((name for name in reversed(names) if name in baseline), names[0])
            cases[name] = Case(name, at_point(draft, point).resolve())
    return [*cases.values()]


def refuse_empty(case: Case, has_baseline: bool) -> None:
    gates = case.scenario.gates
    if not gates:
        raise InputError(f"{case.scenario.origin}: there is nothing to check; expected [gates]")
    absolute = [name for name, gate in gates.items() if (gate.min, gate.max) != (None, None)]
    if not has_baseline and absolute in ([], [NEW_POPS]):
        raise InputError(f"{case.scenario.origin}: there is nothing to check without --baseline")


def refuse_unrecorded(case: Case, baseline: Baseline, path: Path) -> None:
    """A gate that has nothing to compare with must not pass."""
    if not case.needs_baseline:
        return
    if case.name not in baseline:
        hint = suggest(case.name, [*baseline][:20])
        raise InputError(f"{path}: it has no case named {case.name} ({hint}); record it with --update")
    entry = baseline[case.name]
    for metric in case.needs_baseline:
        if metric == NEW_POPS and case.pops_above_px < entry.pops_above_px:
            lacking = f"no pops below {entry.pops_above_px:g} px"
        elif metric != NEW_POPS and metric not in entry.metrics:
            lacking = f"no {metric}"
        else:
            continue
        raise InputError(f"{path}: it has {lacking} for {case.name}; record it again with --update")
