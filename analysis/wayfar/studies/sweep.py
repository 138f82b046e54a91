"""Runs every combination of some keys' values, in several scenarios and with several seeds."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from wayfar.errors import InputError
from wayfar.gates import DEFAULT_GATES
from wayfar.metrics import METRICS
from wayfar.scenario.loading import Draft
from wayfar.schema.scenario import Scenario
from wayfar.studies.front import DEFAULT_AIMS, check_metrics, on_front
from wayfar.studies.labels import repeat_command, short_names, value_text
from wayfar.studies.results import Row, Study, metrics_of, notes_of, record_path, row_of
from wayfar.studies.runner import Job, Progress, Runner
from wayfar.studies.vary import Axes, Point, at_point, points


@dataclass(frozen=True)
class Design:
    """One point in one scenario, over its seeds."""

    number: int  # of its first row, from 1
    values: Point
    rows: list[Row]

    @property
    def failed(self) -> bool:
        return any(row["error"] for row in self.rows)

    @property
    def gates(self) -> str:
        """It passes only if every seed does."""
        verdicts = {row["gates"] for row in self.rows}
        return "fail" if "fail" in verdicts else max(verdicts)

    @property
    def says_nothing(self) -> bool:
        """It missed the world or gave up a wait, so its figures look better than they are."""
        return any(DEFAULT_GATES.keys() & row["failed_gates"].split() for row in self.rows)

    @property
    def pareto(self) -> bool:
        return bool(self.rows[0]["pareto"])

    def mean(self, metric: str) -> float:
        # Only a stage's cause can be absent, on a platform that lacks the stage.
        return fmean(row.get(metric, 0) for row in self.rows)


def designs(study: Study, scenario: str) -> list[Design]:
    found: dict[tuple[str, ...], Design] = {}
    for number, row in enumerate(study.rows, 1):
        if row["scenario"] == scenario:
            values = {key: row.get(key) for key in study.keys}
            found.setdefault(tuple(map(value_text, values.values())), Design(number, values, [])).rows.append(
                row
            )
    return [*found.values()]


def mark_fronts(study: Study) -> None:
    """Of the points that pass the gates, if any does."""
    for scenario in study.distinct("scenario"):
        whole = [design for design in designs(study, scenario) if not (design.failed or design.says_nothing)]
        whole = [design for design in whole if design.gates == "pass"] or whole
        flags = on_front([[design.mean(aim) for aim in study.aims] for design in whole])
        for design, flag in zip(whole, flags, strict=True):
            for row in design.rows:
                row["pareto"] = flag


def seed_of(draft: Draft, values: Mapping[str, Any]) -> int:
    """An invalid seed is left for the schema to refuse."""
    seed: int = values.get("seed", draft.tree.get("seed", Scenario.model_fields["seed"].default))
    return seed


def seeded(draft: Draft, values: Point, seeds: int) -> list[Point]:
    """`values` with each of so many seeds, counted up from the scenario's own."""
    if seeds == 1:
        return [values]
    if not isinstance(first := seed_of(draft, values), int | float):
        at_point(draft, values).resolve()
    return [values | {"seed": first + offset} for offset in range(seeds)]


def _check_aims(aims: Sequence[str], runs: Sequence[tuple[Draft, Point]]) -> None:
    known = dict.fromkeys(METRICS)
    for draft, values in runs:
        if known.keys() >= set(aims) or not any("." in aim for aim in aims):
            break
        # Each stage is a cause of missing objects, and the platform may be among what is varied.
        with suppress(InputError):
            known |= dict.fromkeys(at_point(draft, values).resolve().metric_names)
    check_metrics("--minimize", aims, [*known])


def sweep(
    drafts: Sequence[Draft],
    fixed: Point,
    axes: Axes,
    runner: Runner,
    *,
    seeds: int = 1,
    aims: Sequence[str] = DEFAULT_AIMS,
    records: Path | None = None,
    progress: Progress = lambda share: None,
) -> Study:
    """`fixed` holds for every point. With `records`, that folder gets each run's record."""
    if seeds > 1 and "seed" in axes:
        raise InputError("--seeds and --vary seed= both choose the seeds; expected one of them")
    grid = points(axes, len(drafts) * seeds)
    runs = [
        (name, draft, values)
        for name, draft in zip(short_names([draft.origin for draft in drafts]), drafts, strict=True)
        for point in grid
        for values in seeded(draft, fixed | point, seeds)
    ]
    _check_aims(aims, [run[1:] for run in runs])
    outcomes = runner.run(
        (
            Job(draft, values, record=record_path(records, index) if records else None)
            for index, (_, draft, values) in enumerate(runs)
        ),
        progress,
    )
    if all(outcome.error for outcome in outcomes):
        raise InputError(outcomes[0].error)
    rows = [
        row_of({key: values[key] for key in axes}, name, seed_of(draft, values), outcome)
        | {"pareto": False, "command": repeat_command(draft.origin, values, draft.plugins)}
        for (name, draft, values), outcome in zip(runs, outcomes, strict=True)
    ]
    study = Study("sweep", [*axes], metrics_of(outcomes), [*dict.fromkeys(aims)], notes_of(outcomes), rows)
    mark_fronts(study)
    return study
