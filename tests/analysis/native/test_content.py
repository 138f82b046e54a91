"""What cells hold, and what outlives them."""

import math

import numpy as np
import pytest
from running import PLAIN, events, prepared, record, summary

from wayfar.errors import InputError

DISK = {"platform.stages.read": {"fixed_ms": 30}}
PACING = {"sources.player.path": [[50, 50, 2], [450, 50, 2], [50, 50, 2]]}
TOWN = """name,kind,x,y,size,bytes,asset,asset_bytes,data_layer,grid
a,house,20,20,10,1000000,wall,7000000,,
b,house,120,20,10,1000000,wall,7000000,,
c,prop,30,30,1,500000,,,,
d,prop,40,30,1,250000,,,night,
e,house,60,60,12,125000,,,,fine
"""


@pytest.fixture
def town(tmp_path):
    (tmp_path / "town.csv").write_text(TOWN)
    return {
        "world.objects.file": tmp_path / "town.csv",
        "sources.player.start": [50, 50, 2],
        "duration_s": 2,
        "platform.preset": "ideal",
        "policy.grids.main": {"cell_size_m": 100, "range_m": 200},
    }


def test_a_shared_asset_is_read_and_held_once(town):
    result = summary(town, DISK)
    assert result["read_mb"] == result["peak_memory_mb"] == 2.875 + 7


def test_a_cell_waits_for_an_asset_that_another_is_reading(town):
    result = record(town, {"platform.stages.read": {"lanes": math.inf, "mb_per_s": 10}})
    loaded = [
        frame for frame, grid in events(result, "loaded", "frame", "grid") if result.grids[grid] == "main"
    ]
    assert result.frames["time_s"][loaded] == pytest.approx([0.7, 0.7])


def test_assets_count_against_the_cap_and_a_failed_one_is_read_again(town):
    assert summary(town, {"policy.budget.memory_mb": 8.2})["peak_memory_mb"] <= 8.2
    flaky = {"platform.stages.read.failure_rate": 0.6, "policy.budget.retry_s": 0.01}
    result = summary(town, flaky)
    assert result["failures"] > 0
    assert (result["timeouts"], result["missing_object_s"]) == (0, 0)


@pytest.mark.parametrize(
    ("rule", "fine_bytes"),
    [
        ({"min_size_m": 1000}, 125_000),
        ({"kinds": ["prop"]}, 875_000),
        ({"max_size_m": 10}, 875_000),
        ({"min_size_m": 10}, 2_125_000),
    ],
)
def test_objects_go_to_grids_by_column_kind_or_size(town, rule, fine_bytes):
    result = record(town, {"policy.grids.fine": {"cell_size_m": 50, "range_m": 200, **rule}})
    loads = events(result, "load", "grid", "bytes")
    assert sum(size for grid, size in loads if result.grids[grid].startswith("fine")) == fine_bytes


def test_objects_that_no_grid_takes_are_an_error(town):
    with pytest.raises(InputError, match="no grid takes 3 of the objects"):
        summary(town, {"policy.grids.main.kinds": ["prop"]})


def test_objects_past_a_cells_cap_are_missing(town):
    result = record(town, {"policy.grids.main.max_objects_per_cell": 2})
    assert result.summary["read_mb"] == 2.375 + 7
    assert result.frames["missing"][-1] == 1


def test_a_data_layer_is_switched_during_the_route(town):
    night = {"kind": "layer", "layer": "night", "on": True, "at_s": 0.5, "duration_s": 1}
    result = record(town, {"world.layers.night.on": False, "actions.dusk": night})
    times = [
        result.frames["route_s"][frame]
        for kind in ("load", "unload")
        for frame, grid in events(result, kind, "frame", "grid")
        if result.grids[grid] == "main:night"
    ]
    assert times == pytest.approx([0.5, 1.5], abs=0.02)


def test_a_layer_that_is_off_is_not_missing(town):
    assert summary(town, {"world.layers.night.on": False})["missing_object_s"] == 0


def test_a_part_passes_its_own_stages():
    stages = {"platform.stages": {"read": {"fixed_ms": 1}, "cook": {"fixed_ms": 1, "common": False}}}
    result = record(PLAIN, stages, {"world.parts.collision": {"bytes": 77, "stages": ["cook"]}})
    passed = {
        (result.stages[stage], size)
        for stage, size in zip(result.spans["stage"], result.spans["bytes"], strict=True)
    }
    assert passed == {("read", 1_000_000), ("cook", 77)}


def test_water_is_only_in_cells_that_meet_the_sea():
    sea = {
        "world.terrain": {"sea_share": 0.5, "sea_size_m": 400},
        "world.parts.water": {"bytes": 1, "where": "sea"},
    }
    assert set(events(record(PLAIN, sea), "load", "bytes")) == {1_000_000, 1_000_001}


def test_content_in_memory_shows_in_the_frame_that_asks_for_it():
    result = record(PLAIN, DISK, {"world.loading": {"main_thread": True, "load_ms": 2}})
    assert events(result, "show", "frame") == events(result, "load", "frame")
    assert np.array_equal(result.frames["load_ms"], 2 * result.frames["loads"])


def test_a_cached_part_is_not_read_again():
    plain, cached = (
        summary(PLAIN, PACING, {"world.parts.texture": {"bytes": 10**6, "cache_mb": size}})
        for size in (0, 100)
    )
    assert cached["cache_hits"] == cached["reloads"] > 0
    assert cached["read_mb"] == plain["read_mb"] - cached["cache_hits"]
    assert cached["peak_memory_mb"] > plain["peak_memory_mb"]


def test_a_pool_is_trimmed_a_little_in_each_frame_and_takes_memory():
    part = {"pool_size": 2, "trim_per_frame": 1, "pooled_bytes": 10**6, "destroy_ms": 3}
    result = record(PLAIN, {"world.parts.chunk": part, "actions.end": {"kind": "stop", "at_s": 0.1}})
    first = events(result, "unload", "frame")[0]
    assert result.frames["store_mb"][first : first + 9].tolist() == [8, 7, 6, 5, 4, 3, 2, 2, 2]
    assert result.frames["deactivate_ms"][first : first + 9].tolist() == [3] * 7 + [0, 0]


def test_garbage_holds_memory_until_its_pause():
    result = record(PLAIN, {"policy.garbage.max_cells": 7, "platform.main.collect_ms": 40})
    assert result.frames["store_mb"].max() in (6, 7)
    assert events(result, "collect", "frame") == events(result, "hitch", "frame") != []


def test_shelves_give_way_to_the_memory_cap():
    shelves = {"policy.garbage.interval_s": 100, "world.parts.texture": {"bytes": 10**6, "cache_mb": 100}}
    result = summary(PLAIN, shelves, {"policy.budget.memory_mb": 27})
    assert (result["peak_memory_mb"], result["evictions"]) == (27, 0)


@pytest.mark.parametrize(("rebuild", "reloaded_levels"), [(True, [0, 0, 1]), (False, [0, 0])])
def test_an_edit_rebuilds_what_it_touches_with_no_hole(rebuild, reloaded_levels):
    still = {"sources.player.path": [[50, 50, 2]], "duration_s": 2, "view.distance_m": 100}
    edit = {"kind": "edit", "at_s": 1, "low": [100, 10, 0], "high": [110, 20, 0], "rebuild_proxies": rebuild}
    proxy = {"policy.grids.main.proxies.far": {"range_m": 300, "error_m": 1}}
    result = record(PLAIN, DISK, still, proxy, {"actions.dig": edit})
    (began,) = events(result, "begin", "frame")
    assert (
        sorted(level for frame, level in events(result, "load", "frame", "level") if frame >= began)
        == reloaded_levels
    )
    assert (result.summary["peak_outdated"], result.frames["outdated"][-1]) == (3, 0 if rebuild else 1)
    assert result.summary["pops"] == result.summary["missing_object_s"] == 0


def test_equal_terrain_cover_scores_equally_under_any_cell_size():
    cover = {
        "world.terrain.size_m": 1200,
        "policy.grids.main.range_m": math.inf,
        "actions.off": {"kind": "stop", "at_s": 4},
    }
    first, *others = (
        summary(PLAIN, cover, {"policy.grids.main.cell_size_m": size}) for size in (40, 128, 500)
    )
    for other in others:
        assert other["missing_object_s"] == pytest.approx(first["missing_object_s"], rel=1e-9)
        assert other["pops"] == pytest.approx(first["pops"], abs=1)
    assert first["missing_object_s"] == pytest.approx(6 * 1200**2 / 128**2, rel=0.02)


def test_an_asset_that_never_showed_is_wasted(town):
    result = summary(
        town, {"policy.sources.player.target": "loaded", "actions.off": {"kind": "stop", "at_s": 1}}
    )
    assert result["wasted_mb"] == result["read_mb"] == 9.875
    assert summary(town, {"actions.off": {"kind": "stop", "at_s": 1}})["wasted_mb"] == 0


def test_names_that_match_nothing_get_a_warning(town):
    notes = prepared(
        town, {"policy.grids.fien": {"cell_size_m": 50, "range_m": 200, "kinds": ["Prop"]}}
    ).notes
    assert [note.rpartition("; ")[2] for note in notes if note.startswith("warning")] == [
        "did you mean fien?",
        "did you mean prop?",
    ]
