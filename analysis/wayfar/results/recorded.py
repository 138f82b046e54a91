"""A record with its scenario: all that a run's advice, plots, report and exports are made from."""

import tomllib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.native.grids import Level, levels_of
from wayfar.native.metrics import flattened
from wayfar.results.gates import Judgement, judge
from wayfar.results.history import History
from wayfar.results.record import Columns, Record
from wayfar.schema.messages import validated

# What the main thread spends streaming time on, by column.
EXPENSES = {
    "activate_ms": "activation",
    "deactivate_ms": "deactivation",
    "load_ms": "main-thread loads",
    "collect_ms": "garbage collection",
    "shift_ms": "origin shifts",
}
UPKEEP = "active cells' upkeep"  # the rest


class Recorded:
    def __init__(self, record: Record, origin: str = "the record") -> None:
        self.record, self.summary = record, record.summary
        self.frames, self.events, self.pops = record.frames, record.events, record.pops
        self.scenario = validated(tomllib.loads(record.scenario), origin)
        self.time_s = record.frames["time_s"]

    @cached_property
    def history(self) -> History:
        return History(self.record)

    @cached_property
    def judgement(self) -> Judgement:
        return judge(self.scenario.gates, flattened(self.summary))

    @cached_property
    def playing(self) -> NDArray[np.bool_]:
        """The frames that are judged."""
        return np.asarray((self.frames["loading_screen"] | self.frames["stalled"]) == 0)

    @cached_property
    def sudden_frames(self) -> NDArray[Any]:
        """Those in which a teleport or an action may change what is wanted."""
        return np.unique(self.events["frame"][self.history.of("teleport", "begin", "end")])

    @cached_property
    def camera(self) -> NDArray[np.float64]:
        return positions(self.frames)

    @cached_property
    def expenses_ms(self) -> Columns:
        spent = {name: self.frames[column].astype(float) for column, name in EXPENSES.items()}
        rest = self.frames["stream_ms"] - np.sum([*spent.values()], axis=0)
        # The parts are recorded as float32, and their rounding is no expense.
        return spent | {UPKEEP: np.where(rest > 1e-6 * self.frames["stream_ms"], rest, 0)}

    @cached_property
    def levels(self) -> dict[str, list[Level]]:
        return {name: levels_of(self.scenario, name) for name in self.scenario.policy.grids}

    def policy_grid(self, grid: Any) -> Any:
        """From a `grid` column to an index among the policy's grids; -1 for an interior or no cell."""
        outdoors = (grid >= 0) & (grid < len(self.record.grids) - len(self.record.actions))
        return np.where(outdoors, grid % len(self.levels), -1)

    def cell_name(self, table: Columns, row: int) -> str:
        grid, level, promotion = (int(table[name][row]) for name in ("grid", "level", "promotion"))
        if grid < 0:
            return ""
        if self.policy_grid(grid) < 0:
            return self.record.grids[grid]
        x, y, z = (table[f"cell_{axis}"][row] for axis in "xyz")
        space = [*self.scenario.policy.grids.values()][self.policy_grid(grid)].space
        place = {"plane": f"({x}, {y})", "volume": f"({x}, {y}, {z})", "sphere": f"face {z} ({x}, {y})"}[
            space
        ]
        return f"{self.record.grids[grid]} L{level}{f'+{promotion}' if promotion else ''} {place}"

    def busy_share(self, stage: int, edges_s: NDArray[Any]) -> NDArray[np.float64]:
        """How much of a stage's lanes was in use between each pair of times."""
        spans = self.record.spans
        served_s = np.zeros(len(edges_s))
        for column, sign in (("start_s", 1), ("end_s", -1)):
            times = np.sort(spans[column][spans["stage"] == stage])
            passed = np.searchsorted(times, edges_s)
            served_s += sign * (passed * edges_s - np.append(0, np.cumsum(times))[passed])
        lanes = [*self.scenario.platform.stages.values()][stage].lanes
        return np.asarray(np.diff(served_s) / np.diff(edges_s) / lanes)


def positions(table: Columns) -> NDArray[np.float64]:
    return np.column_stack([table[axis] for axis in "xyz"])


def geographic(points: NDArray[np.float64], radius_m: float) -> NDArray[np.float64]:
    """Longitude and latitude in degrees, and altitude, on a planet whose poles are on the z axis."""
    x, y, z = points.T
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return np.column_stack([*angles, np.linalg.norm(points, axis=1) - radius_m])
