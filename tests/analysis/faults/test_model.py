"""Figures whose right values follow from their inputs."""

import random
from pathlib import Path

import numpy as np
import pytest
from running import DATA, PLAIN, events, needs_data, prepared, record, summary


def ran(name, *changes):
    """The simulator of these tests remembers files by their paths."""
    return summary(str(Path(name).absolute()), *changes)


@pytest.mark.parametrize("frames_later", range(6))
def test_a_short_hole_counts_whenever_it_comes(frames_later):
    result = ran("short-hole.toml", {"sources.p.legs.h.duration_s": 1.01 + frames_later / 60})
    assert result["unready_s"] == pytest.approx(5 / 60)
    assert result["degraded_s"] >= result["unready_s"]


def test_unready_time_does_not_depend_on_sampling():
    for name in ("town.toml", "shaft.toml"):
        assert len({ran(name, {"view.missing_every": every})["unready_s"] for every in (1, 6, 1000)}) == 1


def test_voxels_are_judged():
    result = ran("shaft.toml")
    assert result["unready_s"] == pytest.approx(19, abs=0.7)
    assert result["missing_by_cause"]["gen"] == pytest.approx(result["unready_s"], rel=0.01)
    assert ran("shaft.toml", {"platform.stages.gen.lanes": 64})["unready_s"] == 0


def test_precision_is_a_bound():
    assert ran("lucky.toml")["max_precision_mm"] == pytest.approx(2**-7 / 2 * 2**0.5 * 1000)


def test_a_shift_moves_always_loaded_objects():
    result = ran("shift-always.toml")
    assert (result["worst_stream_ms"], result["hitches"]) == (40, 1)


@pytest.mark.parametrize(("threshold_m", "quantum_m"), [(500, 256), (512, 512), (5000, 1024), (0.3, 0.25)])
def test_the_default_quantum_does_not_thrash(threshold_m, quantum_m):
    assert ran("shift-thrash.toml")["shifts"] == 1
    assert (
        prepared(PLAIN, {"policy.origin.threshold_m": threshold_m}).scenario.policy.origin.step_m == quantum_m
    )


def test_the_origin_follows_the_first_source_that_streams():
    watching = {"policy.sources.camera.streams": False, "sources.camera.orbit_m": 3000}
    assert summary("radius", watching)["shifts"] == 2
    assert summary("radius", watching, {"policy.origin.follows": "camera"})["shifts"] > 100


def test_max_sources_holds_in_every_frame():
    def streamed_by_b(result):
        return [
            result.frames["route_s"][frame]
            for frame, x in events(result, "load", "frame", "cell_x")
            if x > 30
        ]

    result = record("first-observer.toml")
    assert min(streamed_by_b(result)) == pytest.approx(2, abs=0.02)
    assert result.frames["origin_source"][[0, -1]].tolist() == [0, 1]
    assert not streamed_by_b(record("first-observer.toml", {"actions.switch": {"source": "b", "on": True}}))


@pytest.mark.parametrize("policy", [{}, {"policy.adaptive": {}}])
def test_an_object_can_have_no_proxy(policy):
    Path("hlod.csv").write_text("x,y,z,size,bytes,kind,hlod\n0,20,5,10,1e6,hut,\n600,20,5,10,1e6,hut,no\n")
    proxied = {
        "policy.grids.main.range_m": 200,
        "policy.grids.main.proxies.far": {"range_m": 2000, "error_m": 1},
    }
    Path("all.csv").write_text(Path("hlod.csv").read_text().replace(",no", ",yes"))
    every, some, none = (
        ran("pops.toml", proxied, policy, {"world.objects": objects})
        for objects in (
            {"file": "all.csv"},
            {"file": "hlod.csv"},
            {"file": "hlod.csv", "kinds": {"hut": {"hlod": False}}},
        )
    )
    assert every["missing_object_s"] == every["pops"] == 0
    assert 0 < some["missing_object_s"] < none["missing_object_s"]
    assert every["read_mb"] > some["read_mb"] > none["read_mb"] == 2
    if policy:  # it reaches farther for what has no stand-in
        wide = {"world.objects.file": "hlod.csv", "policy.grids.main.range_m": 2000}
        assert ran("pops.toml", proxied, policy, wide)["missing_object_s"] == 0


@needs_data
def test_an_actor_that_is_not_hlod_relevant_has_no_proxy():
    log = (DATA.parent / "samples/unreal/planes.log").read_text()
    Path("none.log").write_text(log.replace("HLODRelevant:true", "HLODRelevant:0"))
    Path("some.log").write_text(log)
    grid = {"range_m": 100, "proxies": {"far": {"range_m": 1e5, "error_m": 1}}}
    proxy_loads = [
        sum(
            events(
                record("hill.toml", {"world.objects.file": name, "policy.grids.main": grid, "duration_s": 1}),
                "load",
                "level",
            )
        )
        for name in ("some.log", "none.log")
    ]
    assert proxy_loads[0] > proxy_loads[1] == 0


def digging(high):
    edits = {
        f"e{at}": {"kind": "edit", "at_s": at / 10, "low": [30, 30, 0], "high": high} for at in range(10, 190)
    }
    return {
        "world.terrain.bytes_per_m2": 100,
        "policy": {"grids": {"main": {"cell_size_m": 64, "range_m": 200}}, "budget": {"max_loads": 4}},
        "platform.stages.net": {"lanes": 64, "fixed_ms": 200},
        "sources.player": {"start": [30, 30, 2], "legs": {"dig": {"kind": "hold", "duration_s": 20}}},
        "actions": edits,
    }


def test_steady_edits_let_loads_end():
    result = record(digging([31, 31, 1]))
    assert events(result, "loaded", "cell_x", "cell_y").count((0, 0)) > 70
    assert result.frames["outdated"][-1] == 0


def test_steady_edits_hold_no_slot_from_other_cells():
    result = record(digging([130, 130, 1]), {"start": "cold"})
    shown = [(x, y) for frame, x, y in events(result, "show", "frame", "cell_x", "cell_y") if frame < 8 * 60]
    assert set(shown) == set(events(result, "want", "cell_x", "cell_y"))
    assert min(shown.count((x, y)) for x in range(3) for y in range(3)) > 5


def test_an_always_loaded_object_goes_with_its_layer():
    assert ran("layer-off.toml")["peak_memory_mb"] == pytest.approx(1.064)
    on = ran("layer-off.toml", {"world.layers.night.on": True})
    assert (on["peak_memory_mb"], on["read_mb"]) == pytest.approx((91.064, 1.064))
    dusk = {"actions.dusk": {"kind": "layer", "layer": "night", "on": True, "at_s": 0.5, "duration_s": 1}}
    result = record("layer-off.toml", dusk)
    assert result.frames["memory_mb"][[10, 60, -1]] == pytest.approx([1.064, 91.064, 1.064])
    assert result.summary["read_mb"] == pytest.approx(91.064)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_changes_nothing(seed):
    draw = random.Random(seed)
    rows = [
        # On a coarse lattice, so that many objects stand in one place.
        f"{draw.randrange(-500, 500, 40)},{draw.randrange(-200, 200, 40)},{draw.choice([3, 3.5, 30])},"
        f"{draw.randrange(10**6)},{draw.randrange(9)},{draw.choice(['', 'day', 'night'])},"
        f"{draw.choice(['', 'a', 'b', 'c'])},{draw.choice(['', '', '', f'c{draw.randrange(900)}'])}"
        for _ in range(5000)
    ]
    tight = {
        "platform.preset": "hdd",
        "policy.grids.main": {"cell_size_m": 128, "range_m": 256, "max_objects_per_cell": 60},
        "policy.budget": {"memory_mb": 400, "activate_ms": 0.5},
    }
    results = []
    for name in ("a.csv", "b.csv"):
        draw.shuffle(rows)
        Path(name).write_text("\n".join(["x,y,size,bytes,components,data_layer,asset,cluster", *rows]))
        results.append(ran("pops.toml", tight, {"world.objects.file": name}))
    assert results[0] == results[1] and results[0]["evictions"]


def test_noise_does_not_swing_the_camera():
    draw, time_s = np.random.default_rng(1), np.arange(3600) / 60
    rows = np.column_stack([np.arange(-20, 200, 2.0), np.full(110, 3), np.full(110, 2)])
    np.savetxt("posts.csv", rows, delimiter=",", header="x,y,size", comments="")
    pops = []
    for noise_m in (0, 0.01):
        walk = np.column_stack([1.4 * time_s, 0 * time_s, 0 * time_s + 2]) + draw.normal(
            0, noise_m, (3600, 3)
        )
        np.savetxt(
            f"{noise_m}.csv", np.column_stack([time_s, walk]), delimiter=",", header="t,x,y,z", comments=""
        )
        files = {"world.objects.file": "posts.csv", "sources.player.file": f"{noise_m}.csv"}
        grid = {"policy.grids.main": {"cell_size_m": 2, "range_m": 20, "hysteresis_m": 1}}
        pops.append(ran("pops.toml", files, grid)["pops"])
    assert pops[1] == pytest.approx(pops[0], abs=1) and pops[0] > 30
