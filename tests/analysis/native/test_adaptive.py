"""Each idea of the adaptive policy, and the two yardsticks."""

import math

import numpy as np
import pytest
from running import PLAIN, events, prepared, record, summary

from wayfar.native.playing import Options, play

TOWN = {
    "world.objects": {"generate": "city", "size_m": 3000, "count": 60_000},
    "sources.player": {"path": [[-900, 0, 2], [0, 0, 2], [0, 600, 2]], "speed_m_s": 60},
    "platform.preset": "hdd",
    "policy.preset": "adaptive",
}


def floor_mb(base, *changes):
    return play(prepared(base, *changes), Options(floor=True))["floor_mb"]


def test_ranges_from_content_leave_nothing_missing_and_follow_the_view():
    plain, lenient = summary(TOWN), summary(TOWN, {"view.tolerance_px": 16})
    assert plain["missing_object_s"] == lenient["missing_object_s"] == plain["hitches"] == 0
    assert lenient["peak_memory_mb"] < 0.6 * plain["peak_memory_mb"]


def test_look_ahead_only_adds_cells_and_ignores_a_teleport():
    jump = {
        "sources.player.legs": {
            "jump": {"kind": "teleport", "to": [9050, 50, 2]},
            "rest": {"kind": "hold", "duration_s": 1},
        }
    }
    plain, ahead = (
        record(PLAIN, jump, {"policy.adaptive": {"content_ranges": False, "lookahead_s": lead_s}})
        for lead_s in (0, 2)
    )
    assert (ahead.frames["active"] >= plain.frames["active"]).all()
    assert ahead.frames["active"].max() > plain.frames["active"].max()
    assert max(events(ahead, "load", "cell_x")) == max(events(plain, "load", "cell_x"))


@pytest.mark.parametrize("shortage", [{"policy.budget.memory_mb": 35}, {"platform.stages.read.fixed_ms": 30}])
def test_a_shortage_costs_less_with_cover_first(shortage):
    off = {"policy.adaptive": {"cover_first": False, "by_deadline": False}}
    assert 0 < summary(TOWN, shortage)["missing_object_s"] < summary(TOWN, shortage, off)["missing_object_s"]


def test_a_still_viewer_at_the_cap_settles():
    frames = record(TOWN, {"policy.budget.memory_mb": 20, "duration_s": 40}).frames
    assert frames["starved"][-1] > 0
    assert not frames["loads"][frames["route_s"] > 30].any()


def test_activation_takes_what_the_frame_has_left():
    costly = {
        "platform": {"base_ms": 12, "main": {"active_cell_ms": 0.25}},
        "world.parts.grass": {"instances_per_m2": 0.01, "activate_ms": 0.1},
    }
    frames = record(PLAIN, costly, {"policy.budget.frame_share": 0.9}).frames
    assert np.percentile(frames["stream_ms"][frames["activating"] > 0], [20, 80]) == pytest.approx(
        [6.1, 6.1], abs=0.15
    )


def test_the_clairvoyant_sees_round_a_corner():
    slow = {"platform.stages.read": {"fixed_ms": 300, "lanes": math.inf}, "policy.budget.max_loads": math.inf}
    guessing = summary(TOWN, slow, {"policy.adaptive": {"margin_m": 1, "lookahead_s": 0.75}})
    assert (
        summary(TOWN, slow, {"policy.preset": "clairvoyant"})["missing_object_s"]
        < guessing["missing_object_s"] / 10
    )


def test_the_floor_takes_each_object_at_its_cheapest_sufficient_level(tmp_path):
    # In full within 120 m, then a sixteenth, a 256th past 480 m, and nothing past 120 times its size.
    rows = [(100, 10), (300, 10), (900, 10), (1300, 10), (40, 0.1), (60, 0.1)]
    lines = [f"{x},0,0,{x + size},{size},{size},256000000" for x, size in rows]
    (tmp_path / "few.csv").write_text("\n".join(["min_x,min_y,min_z,max_x,max_y,max_z,bytes", *lines]))
    still = {"world.objects.file": tmp_path / "few.csv", "sources.player.start": [0, 0, 0], "duration_s": 1}
    assert (
        floor_mb(still, {"platform.preset": "ideal", "policy.preset": "world-partition"})
        == 256 + 16 + 1 + 256
    )


def test_the_floor_of_ground_is_its_rings_and_no_policy_that_misses_nothing_is_under_it():
    proxy = {"policy.grids.main.proxies.far": {"range_m": 4000, "error_m": 1}}
    area_m2 = math.pi * (120**2 - 2**2) + math.pi * (4000**2 - 120**2) / 16
    assert floor_mb(PLAIN, proxy) == pytest.approx(area_m2 * 100 / 1e6)
    assert floor_mb(TOWN) < summary(TOWN)["peak_memory_mb"]


def test_the_floor_of_a_route_is_that_of_its_worst_place():
    stops = {
        "sources.player": {"path": [[-900, 0, 2], [0, 0, 2]], "speed_m_s": 100},
        "platform": {"preset": "ideal", "fps": 1},
        "view.missing_every": 1,
    }
    places = [floor_mb(TOWN, stops, {"sources.player.path": [[x, 0, 2]]}) for x in range(-900, 1, 100)]
    assert floor_mb(TOWN, stops) == pytest.approx(max(places))
