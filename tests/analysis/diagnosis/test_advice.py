"""Advice is followed, as a user would paste it, and must help."""

import shlex

import pytest
from drawing import HEAVY, NEAR_SIGHTED, SLOW, recorded
from running import PLAIN, summary

from wayfar.diagnosis.advice import advise
from wayfar.schema.trees import parse_settings

SHIFTS = {"policy.origin": {"threshold_m": 256, "quantum_m": 128}}
WIDE = {"policy.grids.main.range_m": 260, "view.distance_m": 255}
GARBAGE = {"policy.garbage.interval_s": 3}
CITY = {"world.objects": {"generate": "city", "size_m": 2400, "count": 20_000}}
CASES = {
    "activate_ms": HEAVY | WIDE,
    "activate_batch": CITY
    | {"platform.main.activate_object_ms": 1, "policy.budget": {"activate_ms": 5, "activate_batch": 40}},
    "deactivate_ms": WIDE | {"platform.main.deactivate_object_ms": 16},
    "starts_per_frame": WIDE | {"world.loading": {"main_thread": True, "load_ms": 16}},
    "garbage.max_cells": GARBAGE | {"platform.main.collect_object_ms": 5},
    "garbage.interval_s": GARBAGE | {"platform.main.collect_ms": 40},
    "origin.threshold_m=1024": SHIFTS | {"platform.main.shift_object_ms": 9},
    "cell_size_m": {"platform.main.active_cell_ms": 3.5},
    "range_m": {"view.distance_m": 200},
    "range_cells": {"policy.grids.main": {"range_m": 0, "range_cells": 1}, "view.distance_m": 200},
    "preload_m": SLOW | {"platform.stages.read.mb_per_s": 6},
    "preload_m=100": SLOW | {"policy.grids.main": {"distance": "ring", "range_m": 110}},
    "read.lanes": SLOW | {"platform.stages.read.mb_per_s": 2},
    "max_loads": SLOW | {"platform.stages.read.lanes": 4, "policy.budget.max_loads": 1} | WIDE,
    "objects_per_frame": CITY | {"policy.budget.objects_per_frame": 2},
    "budget.memory_mb": {"policy.budget.memory_mb": 5},
    "memory_mb=9": {"gates.peak_memory_mb.max": 9},
    "retry_s": {"platform.stages.read.failure_rate": 0.4},
    "start": {"start": "cold", "duration_s": 2, "platform.stages.read.mb_per_s": 10},
    "main.preload_m": SLOW | {"policy.budget.block_ratio": 0.9},
    "wait_limit_s": SLOW | {"wait_limit_s": 1},
    "linger_s": {"sources.player.legs.pace": {"kind": "pace", "to": [850, 50, 2], "passes": 5}},
    "told": SHIFTS | {"policy.origin.listeners": {"it's a.`b`": {"told": False}}},
    "threshold_m=2048": {"sources.player.path": [[1e5, 0, 2], [1e5, 200, 2]]},
}


def follow(advice, base, *changes):
    return summary(base, *changes, parse_settings(shlex.split(advice.flags)[1::2]), validate=False)


@pytest.mark.parametrize("key", CASES)
def test_the_first_advice_names_the_key_and_helps(key):
    run = recorded(NEAR_SIGHTED, CASES[key])
    advice = advise(run)[0]
    assert key in advice.flags, advice
    assert follow(advice, PLAIN, NEAR_SIGHTED, CASES[key])[advice.metric] < run.summary[advice.metric]


@pytest.mark.parametrize("example", ["city", "radius", "tiles"])
def test_advice_helps_on_the_examples(example):
    run = recorded({"duration_s": 60}, base=example)
    remedies = [advice for advice in advise(run) if advice.settings]
    assert remedies
    for advice in remedies:
        assert follow(advice, example, {"duration_s": 60})[advice.metric] < run.summary[advice.metric]


def test_a_step_that_no_budget_splits_is_named_and_gets_no_key():
    changes = {"platform.main.activate_cell_ms": 40, "policy.budget.activate_ms": 5}
    advice = advise(recorded(NEAR_SIGHTED, changes))[0]
    assert "in cell main L0 (" in advice.finding
    assert not advice.settings


def test_a_range_that_just_suffices_is_widened_for_objects_that_overhang(tmp_path):
    # A wall in the cell from x = 500, which sticks out 40 m towards the camera.
    (tmp_path / "wall.csv").write_text("x,y,size\n505,50,90\n")
    wall = {
        "world.objects.file": tmp_path / "wall.csv",
        "policy.grids.main.range_m": 110,
        "sources.player.speed_m_s": 20,
    }
    advice = advise(recorded(NEAR_SIGHTED, wall))[0]
    assert "overhang" in advice.finding
    assert follow(advice, PLAIN, NEAR_SIGHTED, wall)["missing_object_s"] == 0


def test_a_failed_gate_goes_first():
    changes = HEAVY | WIDE | {"view.distance_m": 500}
    assert advise(recorded(changes))[0].metric == "hitches"
    assert advise(recorded(changes, {"gates.missing_object_s.max": 0}))[0].metric == "missing_object_s"


def test_one_remedy_is_given_once():
    run = recorded(NEAR_SIGHTED, {"platform.stages.read.mb_per_s": 2, "policy.budget.block_ratio": 0.3})
    assert run.summary["stalls"] and run.summary["missing_object_s"] > 1
    assert [advice.metric for advice in advise(run)] == ["stall_s"]


def test_a_clean_run_gets_no_key():
    (advice,) = advise(recorded(NEAR_SIGHTED))
    assert advice.finding.startswith("Nothing limits")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"policy.sources.default.target": "loaded"}, "look at policy.sources.default.target"),
        ({"platform.stages.read.failure_rate": 1, "wait_limit_s": 1}, "Every load failed"),
        (WIDE | {"world.loading": {"main_thread": True, "load_ms": 40}}, "even one is too much"),
    ],
)
def test_a_cause_that_no_range_or_budget_mends_is_named(change, words):
    advice = advise(recorded(NEAR_SIGHTED, change))[0]
    assert words in advice.finding and not advice.settings
