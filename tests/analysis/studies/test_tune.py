import json
from pathlib import Path

import pytest

import wayfar as api
from wayfar.loading import Draft
from wayfar.studies.running.runner import Runner
from wayfar.studies.tuning.expressible import inexpressible
from wayfar.studies.tuning.ranges import default_ranges, searchable
from wayfar.studies.tuning.tune import tune
from wayfar.studies.tuning.winner import check_winner

CELL, RANGE = "policy.grids.main.cell_size_m", "policy.grids.main.range_m"
LEAN = f"tune town.toml --minimize peak_memory_mb --vary {RANGE}=20..400"
UNGUARDED = ["missing_object_s<=inf", "unready_s<=inf"]


@pytest.fixture(scope="module")
def runner():
    with Runner(1) as opened:
        yield opened


def test_it_improves_repeats_and_resumes(town, wayfar, files_in, rows_in):
    line = (
        f"{LEAN} --vary {CELL}=25..400 --vary policy.budget.max_loads=1..8 --set gates.peak_memory_mb.max=99"
    )
    wayfar(f"{line} --trials 12 --jobs 1 --out a")
    done = wayfar(f"{line} --trials 30 --jobs 1 --out a --json")
    assert "resumed" in done.err
    result = json.loads(done.out)
    best, start = result["best"], result["start"]
    assert best["metrics"]["peak_memory_mb"] < start["metrics"]["peak_memory_mb"]
    assert best["metrics"]["missing_object_s"] <= start["metrics"]["missing_object_s"]
    assert result["front"] == [best]
    rows = rows_in("a")
    assert (len(rows), rows[0][RANGE], rows[0][CELL]) == (30, "300", "100")
    assert all(row["policy.budget.max_loads"].isdigit() for row in rows)
    summary = api.run(api.load("town.toml", policy="a/best.toml")).summary
    assert summary["peak_memory_mb"] == best["metrics"]["peak_memory_mb"]

    checks = {check["condition"]: check["best"][0] for check in result["checks"]}
    assert len(checks) == 6
    assert checks["assumed bytes halved"] < summary["peak_memory_mb"] < checks["assumed bytes doubled"]

    wayfar(f"{line} --trials 30 --jobs 2 --out b")
    written = files_in("b")
    assert written == files_in("a")
    Path("b/report.html").unlink()
    wayfar("report b")
    assert files_in("b") == written


def test_without_its_guards_it_loads_nothing_and_says_so(town, wayfar):
    done = wayfar(
        f"{LEAN.replace('20..', '150..')} --vary {CELL}=10,100 --trials 40 --jobs 1 --require "
        + " --require ".join(UNGUARDED)
    )
    assert f"{RANGE} sits on its lower bound" in done.out


def test_the_nearest_miss(town, wayfar):
    done = wayfar(f"{LEAN} --require peak_memory_mb<=0.001 --trials 4 --jobs 1 --out o")
    assert done.status == 1
    assert "nearest miss" in done.out
    assert "expected at most 0.001" in done.out
    assert not Path("o/best.toml").exists()


def test_several_aims_give_a_front(town, wayfar):
    line = f"{LEAN} --minimize missing_object_s --require missing_object_s<=inf --trials 16 --jobs 1 --json"
    result = json.loads(wayfar(line).out)
    memory, missing = (
        [trial["metrics"][aim] for trial in result["front"]] for aim in ("peak_memory_mb", "missing_object_s")
    )
    assert len(memory) > 2
    assert (memory, missing) == (sorted(memory), sorted(missing, reverse=True))
    assert result["best"] in result["front"][1:-1]


def test_the_worst_scenario_decides(town, runner):
    light = Draft.read("town.toml")
    heavy = light.changed({"world.objects.default_bytes": 400_000, CELL: 999})
    ranges, cap = {RANGE: (20, 400)}, ["peak_memory_mb<=20", *UNGUARDED]
    alone, both = (
        tune(drafts, ranges, ["missing_object_s"], cap, 16, runner) for drafts in ([light], [light, heavy])
    )
    assert both.best.values[RANGE] < alone.best.values[RANGE]
    assert both.best.metrics["peak_memory_mb"] == both.best.outcomes[1].metrics["peak_memory_mb"] <= 20
    assert both.policy["grids"]["main"]["cell_size_m"] == 100


def test_the_seed_chooses_the_trials(town, runner):
    draft = Draft.read("town.toml")
    one, two = (tune([draft.changed({"seed": seed})], None, ["pops"], [], 3, runner) for seed in (1, 2))
    assert one.trials[0].values == two.trials[0].values
    assert one.trials[1].values != two.trials[1].values


def test_a_winner_with_no_margin_fails_its_checks(town, runner):
    draft = Draft.read("town.toml")
    ready_s = api.run(draft.resolve()).summary["ready_s"]
    tuning = tune([draft], {RANGE: [300]}, ["pops"], [f"ready_s<={ready_s}"], 1, runner)
    faults = {check.condition: check.faults for check in check_winner(tuning)}
    assert "ready_s is" in faults["storage 20% slower"][0]
    assert faults["assumed bytes doubled"]
    assert not faults["assumed bytes halved"]


def test_cells_too_small_and_too_large_both_lose_on_nvme(runner):
    town = {"world.objects.size_m": 2000, "world.objects.count": 30_000, "duration_s": 10}
    route = {
        "sources.player.path": [[-300, 0, 2], [300, 100, 2]],
        "policy.grids.main.proxies.far.enabled": False,
    }
    draft = Draft.read("city").at({"platform": "nvme"}).changed(town | route)
    tuning = tune(
        [draft], {CELL: [8, 16, 32, 64, 128, 256, 512, 1024]}, ["peak_memory_mb"], UNGUARDED, 24, runner
    )
    memory = {trial.values[CELL]: trial.metrics["peak_memory_mb"] for trial in tuning.trials}
    assert min(memory[8], memory[1024]) > 1.5 * tuning.best.metrics["peak_memory_mb"]
    assert not check_winner(tuning)[-1].condition.startswith("assumed")


@pytest.mark.parametrize("policy", ["radius", "quadtree", "tiles", "world-partition"])
def test_by_default_nothing_that_describes_content_is_tuned(policy):
    keys = {key.rpartition(".")[2] for key in default_ranges(api.load("city", policy=policy).policy)}
    assert "cell_size_m" in keys
    assert keys <= {"cell_size_m", "range_m", "range_cells", "hysteresis_m"}


def test_unreal(town, wayfar):
    line = (
        "tune town.toml --minimize peak_memory_mb --set policy.grids.main.hysteresis_m=20 --trials 8 --jobs 1"
    )
    done = wayfar(f"{line} --unreal --require missing_object_s<=inf --out o")
    assert "dropped policy.grids.main.hysteresis_m" in done.err
    assert inexpressible(api.load("town.toml", policy="o/best.toml").policy) == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--minimize pop", "did you mean pops"),
        ("--require pops=3", "expected METRIC<=X"),
        ("--require pop<=3", "did you mean pops"),
        ("--vary platform.fps=30..60", "a key within the policy"),
        (f"--vary {RANGE}=9..1", "LOW to be below HIGH"),
        ("--vary policy.grids.main.rang_m=1..9", "did you mean range_m"),
        ("--vary policy.budget.max_loads=1..2.5", "whole numbers"),
        ("--vary policy.grids.main.preload_m=0..9 --unreal", "Unreal cannot express"),
        ("--trials 1000000", "at most 100,000"),
    ],
)
def test_refusals(town, wayfar, options, message):
    done = wayfar(f"tune town.toml --minimize pops {options}")
    assert done.status == 2
    assert message in done.err


def test_a_cell_factor_is_searched_in_doublings():
    key = "policy.grids.main.proxies.near.cell_factor"
    assert searchable(Draft.read("city"), key, (1, 6)).values == [1, 2, 4]
