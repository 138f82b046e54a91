"""Screens, stalls, spawns, interiors, cuts and shifts."""

import math

import numpy as np
import pytest
from running import PLAIN, events, record, summary

SLOW = {"platform.stages.read.fixed_ms": 100}
NEAR = {"view.distance_m": 100}


def leg(**keys):
    return {"sources.player.legs": {"next": keys, "rest": {"kind": "hold", "duration_s": 2}}}


def test_routes_stand_still_behind_the_first_screen_and_then_the_player_appears():
    result = record(PLAIN, SLOW)
    (ready,), (spawn,) = events(result, "world_ready", "frame"), events(result, "spawn", "frame")
    assert spawn == ready + 1 == result.frames["loading_screen"].sum()
    assert not result.frames["route_s"][: spawn + 1].any()
    assert result.summary["ready_s"] == pytest.approx(9 * 0.1 + 0.02)


def test_a_wait_is_given_up_and_reported():
    result = summary(
        PLAIN, {"platform.stages.read.failure_rate": 1, "wait_limit_s": 3, "policy.budget.block_ratio": 0.5}
    )
    assert (result["ready_s"], result["timeouts"], result["stalls"]) == (3, 1, 0)
    assert result["missing_by_cause"]["retry"] > 0


def test_a_spawn_is_chosen_or_drawn():
    points = {"world.points": {"mill": [1000, 0, 2], "ford": [-1000, 0, 2]}, "sources.player.enabled": False}
    assert record(PLAIN, points, {"sources.hero.spawn": "ford"}).frames["x"][0] == -1000
    drawn = {
        record(PLAIN, points, {"sources.hero.spawn": "random", "seed": seed}).frames["x"][0]
        for seed in range(8)
    }
    assert drawn == {-1000, 1000}


def test_a_teleport_pops_unless_it_has_a_screen():
    bare, screened = (
        summary(PLAIN, SLOW, NEAR, leg(kind="teleport", to=[9050, 50, 2], screen=screen))
        for screen in (False, True)
    )
    assert bare["unready_s"] > 0 == screened["unready_s"]
    assert bare["pops"] > screened["pops"]
    assert screened["screen_s"] > screened["ready_s"] == bare["screen_s"]


def test_an_interior_replaces_the_open_world_and_is_not_judged():
    result = record(PLAIN, SLOW, leg(kind="interior", duration_s=3, bytes=4_200_000))
    inside = (result.frames["route_s"] > 10.5) & (result.frames["route_s"] < 12.5)
    assert set(result.frames["memory_mb"][inside]) == {4.2}
    assert not result.frames["missing"][inside].any()
    assert len(events(result, "world_ready", "frame")) == 3
    assert result.frames["memory_mb"][-1] == 9


def test_blocking_trades_missing_ground_for_stalls():
    crawl = {"platform.stages.read.fixed_ms": 600}
    free, blocking = (summary(PLAIN, crawl, NEAR, {"policy.budget.block_ratio": ratio}) for ratio in (0, 0.5))
    assert free["unready_s"] > 0 == free["stalls"]
    assert blocking["unready_s"] == 0 < blocking["stalls"] == blocking["hitches"]
    assert blocking["duration_s"] - blocking["stall_s"] == pytest.approx(free["duration_s"])


def test_a_camera_cuts_away_and_back():
    result = record(PLAIN, {"actions.vista": {"kind": "cut", "at_s": 2, "duration_s": 1, "to": [0, 5000, 2]}})
    away = result.frames["route_s"][result.frames["y"] == 5000]
    assert (away[0], len(away)) == (2, 50)
    assert len(events(result, "teleport", "frame")) == 2


def test_stop_start_and_reset():
    actions = {name: {"kind": name, "at_s": at_s} for name, at_s in [("stop", 2), ("start", 3), ("reset", 5)]}
    frames = record(PLAIN, {"actions": actions}).frames
    assert not frames["memory_mb"][(frames["route_s"] >= 2) & (frames["route_s"] < 3)].any()
    assert frames["loads"][frames["route_s"] == 5] == frames["unloads"][frames["route_s"] == 5] == 9
    assert 0 < frames["stable"].mean() < 1


def test_any_point_can_be_asked_about():
    asks = {
        name: {"kind": "ask", "at_s": 1, "around": [x, 50, 0], "radius_m": 40}
        for name, x in [("here", 150), ("far", 900)]
    }
    result = record(PLAIN, {"actions": asks})
    assert [result.actions[index] for index in events(result, "ready", "action")] == ["actions.here"]
    assert [result.actions[index] for index in events(result, "not_ready", "action")] == ["actions.far"]


def test_a_veto_is_charged_to_swap():
    veto = {"kind": "veto", "at_s": 0, "around": [550, 50, 0], "radius_m": 1}
    causes = summary(PLAIN, NEAR, {"actions.hold": veto})["missing_by_cause"]
    assert causes["swap"] == pytest.approx(sum(causes.values()))
    assert causes["swap"] > 0


@pytest.mark.parametrize(
    ("cause", "change"),
    [
        ("range", {"policy.grids.main.range_m": 10}),
        ("queue", {"policy.budget.max_loads": 1, "platform.stages.read.fixed_ms": 900}),
        ("read", {"platform.stages.read": {"fixed_ms": 900, "lanes": math.inf}}),
        ("activation", {"policy.budget.objects_per_frame": 1, "world.parts.grass.instances_per_m2": 0.003}),
        ("memory", {"policy.budget.memory_mb": 2}),
    ],
)
def test_missing_time_is_charged_to_its_cause(cause, change):
    result = summary(PLAIN, NEAR, change)
    causes = result["missing_by_cause"]
    assert max(causes, key=causes.get) == cause
    assert sum(causes.values()) == pytest.approx(result["missing_object_s"])


def test_a_shift_costs_in_proportion_to_what_is_loaded():
    shifting = {"policy.origin": {"threshold_m": 300, "quantum_m": 100}, "platform.main.shift_object_ms": 0.5}
    for range_m in (120, 400):
        result = record(PLAIN, shifting, {"policy.grids.main.range_m": range_m})
        shifts = np.array(events(result, "shift", "frame"))
        assert len(shifts) == 3
        assert np.array_equal(result.frames["shift_ms"][shifts], 0.5 * result.frames["active"][shifts - 1])


def test_the_summary_agrees_with_the_frames():
    result = record("world-partition")
    frames, totals = result.frames, result.summary
    judged = frames["frame_ms"][(frames["loading_screen"] | frames["stalled"]) == 0]
    for column, metric in [
        ("loads", "loads"),
        ("unloads", "unloads"),
        ("hitch", "hitches"),
        ("pops", "pops"),
    ]:
        assert frames[column].sum() == totals[metric]
    assert (frames["missing"] * frames["frame_ms"]).sum() / 1000 == pytest.approx(totals["missing_object_s"])
    assert np.percentile(judged, 99, method="inverted_cdf") == pytest.approx(totals["p99_frame_ms"], rel=1e-3)
    assert frames["memory_mb"].max() == totals["peak_memory_mb"]


def test_a_route_can_end_with_a_teleport():
    assert (
        record(PLAIN, {"sources.player.legs.last": {"kind": "teleport", "to": [9000, 0, 2]}}).frames["x"][-1]
        == 9000
    )


def test_the_view_and_the_wait_can_be_unlimited():
    bounded = {"world.terrain.size_m": 3000}
    unlimited = summary(PLAIN, bounded, {"view.distance_m": math.inf, "wait_limit_s": math.inf})
    assert unlimited["missing_object_s"] == pytest.approx(summary(PLAIN, bounded)["missing_object_s"])
