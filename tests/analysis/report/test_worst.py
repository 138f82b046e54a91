import numpy as np
import pytest
from drawing import HEAVY, NEAR_SIGHTED, SLOW, recorded

from wayfar.report.run import latest_cells, worst_hitches, worst_popping


def first_row(table):
    return dict(zip(table.header, table.rows[0], strict=True))


@pytest.mark.parametrize("speed_m_s", [30, 45, 200])
def test_the_reloads_that_are_drawn_are_those_of_the_summary(speed_m_s):
    pace = {"kind": "pace", "to": [650, 50, 2], "passes": 3, "speed_m_s": speed_m_s}
    run = recorded(SLOW, {"sources.player.legs.pace": pace})
    assert run.history.reloads.sum() == run.summary["reloads"] > 0


def test_a_late_cells_time_is_split_by_state():
    # Two cells are wanted at once, and the second waits a whole load for the one slot.
    route = {"sources.player.path": [[50, 0, 2], [200, 0, 2]], "policy.grids.main.range_m": 60}
    stages = {"platform.stages": {"seek": {"fixed_ms": 60}, "read": {"mb_per_s": 10}}}
    row = first_row(latest_cells(recorded(route, stages, {"policy.budget.max_loads": 1})))
    assert [row[state] for state in ("Late (ms)", "queue", "seek", "read", "activation")] == [
        320,
        160,
        60,
        100,
        0,
    ]


def test_a_stages_busy_time_is_that_of_its_loads():
    run = recorded(SLOW, {"platform.stages.read.lanes": 2})
    end_s = run.summary["duration_s"] + 1
    assert run.busy_share(0, np.array([0, end_s]))[0] * 2 * end_s == pytest.approx(
        0.2 * len(run.record.spans["stage"])
    )


def test_the_worst_hitch_has_its_cell_and_cause():
    run = recorded(HEAVY)
    row = first_row(worst_hitches(run))
    assert row["Length (ms)"] == run.summary["worst_frame_ms"] == 32
    assert row["Cause"] == "activation 32 ms"
    assert row["Costliest cell"].startswith("main L0 (")


def test_a_stall_is_listed_with_its_whole_length():
    run = recorded(SLOW, {"policy.budget.block_ratio": 0.9, "duration_s": 1.5})
    rows = worst_hitches(run).rows
    assert sum(row[1] for row in rows) == pytest.approx(1000 * run.summary["stall_s"])
    assert rows[0][-1].startswith("a stall")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "range: not wanted until"),
        ({"start": "cold"}, "wanted all at once, at the start"),
        (SLOW | {"view.tolerance_px": 30, "policy.grids.main.range_m": 150}, "late by"),
    ],
)
def test_a_pop_says_whether_its_cell_was_late_or_not_asked_for(tmp_path, changes, cause):
    (tmp_path / "a.csv").write_text("x,y,size,bytes,name\n501,50,4,3000000,tower\n")
    world = {"world.terrain.enabled": False, "world.objects.file": str(tmp_path / "a.csv")}
    route = {"sources.player.path": [[400 if "start" in changes else 50, 50, 2], [600, 50, 2]]}
    row = first_row(worst_popping(recorded(world, route, changes)))
    assert (row["Object"], row["Place"], row["Cell"]) == ("tower, 4 m", "501, 50, 0", "main L0 (5, 0)")
    assert row["Cause"].startswith(cause)


def test_a_run_with_nothing_wrong_lists_nothing():
    run = recorded(NEAR_SIGHTED)
    assert [table(run).rows for table in (worst_hitches, worst_popping, latest_cells)] == [[], [], []]
