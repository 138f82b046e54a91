"""What happened to each cell, from a record's events."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.results.record import Columns, Record

CELL_COLUMNS = ("grid", "level", "promotion", "cell_x", "cell_y", "cell_z")
RELOAD_WITHIN_S = 10  # as in the metric `reloads`
Rows = NDArray[np.intp]
Flags = NDArray[np.bool_]


def same_cell(table: Columns, other: Columns, row: int) -> Flags:
    """Which rows of `table` are about the cell in one row of `other`."""
    return np.asarray(np.logical_and.reduce([table[name] == other[name][row] for name in CELL_COLUMNS]))


class History:
    """All rows are those of the record's events."""

    def __init__(self, record: Record) -> None:
        self._record, self._events = record, record.events
        self._kinds: dict[str, Flags] = {}
        self.time_s = record.frames["time_s"][record.events["frame"]]
        keys = np.array([record.events[name] for name in CELL_COLUMNS])
        self._order = np.lexsort(keys)  # stable, so each cell's events stay in order
        starts = np.ones(len(self._order), bool)
        starts[1:] = np.diff(keys[:, self._order]).any(axis=0)
        self.first_rows = self._order[starts]  # for each cell
        self.cell = np.empty_like(self._order)  # for each row, an index into first_rows
        self.cell[self._order] = np.cumsum(starts) - 1

    def of(self, *kinds: str) -> Flags:
        for kind in {*kinds} - self._kinds.keys():
            self._kinds[kind] = self._events["kind"] == kind
        return np.asarray(np.logical_or.reduce([self._kinds[kind] for kind in kinds]))

    def last(self, *kinds: str) -> Rows:
        """For each row, its cell's latest event of these kinds up to that row, or -1."""
        places = np.where(self.of(*kinds)[self._order], np.arange(len(self._order)), -1)
        places = np.maximum.accumulate(places)
        found = np.empty_like(self._order)
        found[self._order] = np.where(places < 0, -1, self._order[places])
        return np.where((found >= 0) & (self.cell[found] == self.cell), found, -1)

    def tally(self, end: int, *kinds: str) -> NDArray[Any]:
        """For each cell, how many of the rows before `end` are of these kinds."""
        return np.bincount(self.cell[:end][self.of(*kinds)[:end]], minlength=len(self.first_rows))

    @cached_property
    def reloads(self) -> Flags:
        released = self.last("unload", "cancel")
        soon = np.round(self.time_s - self.time_s[released], 9) <= RELOAD_WITHIN_S
        return np.asarray(self.of("load") & (released >= 0) & soon)

    @cached_property
    def steps(self) -> dict[str, Rows]:
        return {kind: self.last(kind) for kind in ("want", "load", "loaded", "activate", "active")}

    @cached_property
    def late_s(self) -> NDArray[np.float64]:
        """At each `active` in sight of the player, how long its cell had been wanted on screen; else 0."""
        # A cell that was edited or evicted is activated again, with no new want.
        wanted = self.steps["want"]
        fresh = self.last("show", "unwant", "preload") < wanted
        seen = self._record.frames["loading_screen"][self._events["frame"]] == 0
        return np.where(self.of("active") & fresh & seen, self.time_s - self.time_s[wanted], 0)

    def waits_s(self, row: int) -> dict[str, float]:
        """The time that a cell spent in each state, from when it was wanted on screen until this row."""
        at = {kind: self.time_s[max(rows[row], self.steps["want"][row])] for kind, rows in self.steps.items()}
        spans = self._record.spans
        ours = np.flatnonzero(same_cell(spans, self._events, row))
        waits, reached = {"queue": at["load"] - at["want"]}, at["load"]
        # A cell's parts pass the stages side by side, so a stage has the time until the last has left it.
        for index, stage in enumerate(self._record.stages):
            here = ours[(spans["stage"][ours] == index) & (spans["queued_s"][ours] <= at["loaded"])]
            left = min(spans["end_s"][here].max(initial=reached), at["loaded"])
            waits[stage], reached = left - reached, left
        # A delivery waits for the next frame, and then for its turn to be activated.
        waits["activation"] = max(at["active"], reached) - reached
        waits["swap"] = self.time_s[row] - max(at["active"], reached)
        return {state: float(seconds) for state, seconds in waits.items()}
