import csv
from collections import defaultdict

import numpy as np
import pytest
from running import CASES, DATA, PLAIN, draft, events, needs_data, record, summary

from wayfar.native.metrics import flattened
from wayfar.results.gates import judge


@pytest.mark.parametrize("case", sorted(CASES.glob("*.toml")), ids=lambda path: path.stem)
def test_case(case):
    verdicts = judge(draft(case).resolve().gates, flattened(summary(case, validate=False))).verdicts
    assert verdicts
    assert [verdict for verdict in verdicts if not verdict.passed] == []


@pytest.mark.parametrize("heading_deg", [0, 20, 45])
def test_the_load_rate_on_a_straight_line_has_its_closed_form(heading_deg):
    """Cells enter across the width of the disc grown by one cell, as seen along the heading."""
    cell_m, range_m, length_m = 100, 730, 200_000
    x, y = np.cos(np.radians(heading_deg)), np.sin(np.radians(heading_deg))
    line = {"policy.grids.main.range_m": range_m, "sources.player.speed_m_s": 250}
    # A slight drift lets the route sample every offset from the lattice.
    end = {"sources.player.path": [[0, 0, 2], [length_m * x, length_m * y + 1000, 2]]}
    loads = (
        summary(PLAIN, line, end, validate=False)["loads"]
        - summary(PLAIN, line, end, {"duration_s": 0})["loads"]
    )
    expected = np.hypot(length_m * x, length_m * y + 1000) * (2 * range_m + cell_m * (x + y)) / cell_m**2
    assert loads == pytest.approx(expected, rel=0.005)


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def by_frame(result):
    frames = defaultdict(set)
    for ours, theirs in [("load", "load"), ("unload", "unload"), ("cancel", "unload")]:
        for frame, x, y in events(result, ours, "frame", "cell_x", "cell_y"):
            frames[frame].add((theirs, x, y, 0))
    shifts = -np.diff([result.frames[f"origin_{axis}"] for axis in "xyz"], prepend=0).T
    for frame in np.flatnonzero(shifts.any(axis=1)):
        frames[frame].add(("shift", *shifts[frame]))
    return frames


@needs_data
def test_awakes_own_events_match_frame_by_frame():
    cases = rows_of(DATA / "awake/cases.csv")
    assert cases
    for case in cases:
        size, load, unload, threshold, quantum, latency = map(float, [*case.values()][2:])
        result = record(
            {
                "start": "cold",
                "world.terrain.bytes_per_m2": 1,
                "sources.player.file": DATA / f"awake/routes/{case['input']}.csv",
                "sources.player.verbatim": True,
                "platform": {
                    "fps": 64,
                    "stages": {"read": {"lanes": np.inf, "fixed_ms": latency / 64 * 1000}},
                },
                "policy.preset": "radius",
                "policy.grids.main": {"cell_size_m": size, "range_m": load, "hysteresis_m": unload - load},
                "policy.origin": {"threshold_m": threshold, "quantum_m": quantum},
            }
        )
        theirs = defaultdict(set)
        for row in rows_of(DATA / f"awake/events/{case['case']}.csv"):
            if row["event"] in ("load", "unload", "shift"):
                theirs[int(row["frame"])].add((row["event"], *(float(row[axis]) for axis in "xyz")))
        assert by_frame(result) == theirs, case["case"]
