"""Does the calibrated simulator predict live runs, over six policies? Run it on an idle machine."""

import argparse
import math
import os
import statistics
import sys
import tempfile
import time
import tomllib
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

from wayfar.loading import Draft
from wayfar.native.live import (
    REAL_STAGES,
    SAMPLES,
    Spans,
    cell_files,
    foreseen_reads,
    live_options,
    live_setup,
    measure_stages,
    platform_text,
)
from wayfar.native.playing import play
from wayfar.native.simulator import Simulator
from wayfar.report.page import text_table

TARGET = 0.15
QUIET_CORES, PATIENCE_S = 0.1, 600
TIMES, MISSING = ("ready_s", "median_load_ms"), "missing_object_s"
RATES = [f"{stage}_mb_per_s" for stage in REAL_STAGES]
COMPARED = (*RATES, *TIMES, MISSING)
# Heavy and fast enough that loading, and not only range, decides what is missing.
SCENE = {
    "world.objects": {"generate": "city", "size_m": 4000, "count": 250_000, "seed": 1},
    "world.terrain.bytes_per_m2": 200,
    "sources.player": {"path": [[-900, -300, 30], [900, 300, 30]], "speed_m_s": 400},
    "view.distance_m": 1000,
}
POLICIES = {
    "small cells, one load": {
        "grids.main": {"cell_size_m": 64, "range_m": 300},
        "budget.max_loads": 1,
    },
    "small cells, no limit": {"grids.main": {"cell_size_m": 48, "range_m": 500}},
    "large cells": {"grids.main": {"cell_size_m": 400, "range_m": 500}, "budget.max_loads": 2},
    "memory cap": {
        "grids.main": {"cell_size_m": 128, "range_m": 600, "preload_m": 128},
        "budget": {"max_loads": 8, "memory_mb": 250, "activate_ms": 3},
    },
    "quadtree": {"preset": "quadtree"},
    "world-partition": {"preset": "world-partition"},
}


def written(folder, spans, stack):
    files = stack.enter_context(cell_files(folder, spans))
    print(files.notice, file=sys.stderr)
    files.write(lambda share: None)
    return files


def others_cpu_s():
    """What other processes have used, and the host has withheld."""
    user, nice, system, _, _, _, _, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + stolen) / os.sysconf("SC_CLK_TCK") - time.process_time()


def watched(work, *arguments):
    """The result, and how many cores others took meanwhile."""
    before_s, started = others_cpu_s(), time.monotonic()
    return work(*arguments), (others_cpu_s() - before_s) / (time.monotonic() - started)


def undisturbed(label, work, *arguments):
    """Repeats work during which other processes were busy. Its result plays no part in the choice."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        if watched(time.sleep, 0.5)[1] < QUIET_CORES:
            result, cores = watched(work, *arguments)
            if cores < QUIET_CORES:
                return result
            print(f"{label}: repeated, as other processes took {cores:.2f} cores", file=sys.stderr)
    sys.exit(f"{label}: the machine has been busy for {PATIENCE_S} s; try again when it is idle")


def with_rates(setup, options=None):
    """The summary, and how fast each stage ran, which tells a wrong calibration from a wrong model."""
    spans = Spans()
    summary = play(setup, options, spans.recorder)
    for stage, metric in enumerate(RATES):
        rows = [row for row in spans.rows if row.stage == stage]
        summary[metric] = sum(row.bytes for row in rows) / 1e6 / sum(row.end_s - row.start_s for row in rows)
    return summary


def measure(folder, runs):
    """For each policy, the simulated summary and the live ones. Nothing is fitted to the latter."""
    with ExitStack() as stack:
        text = platform_text(undisturbed("calibration", measure_stages, written(folder, SAMPLES, stack)))
        print(text)
        scene = Draft("study", {}).changed(SCENE | {"platform": tomllib.loads(text)})
        simulator = Simulator()
        setups = {
            name: simulator.prepare(
                scene.changed({f"policy.{key}": value for key, value in policy.items()}).resolve()
            )
            for name, policy in POLICIES.items()
        }
        simulated = {name: with_rates(setup) for name, setup in setups.items()}
        setups = {name: live_setup(setup) for name, setup in setups.items()}
        files = {name: written(folder, foreseen_reads(setup), stack) for name, setup in setups.items()}
        live = {name: [] for name in setups}
        # In turns, so that a slow spell of the machine widens every spread and biases no policy.
        for _ in range(runs):
            for name, setup in setups.items():
                live[name].append(undisturbed(name, with_rates, setup, live_options(files[name])))
                files[name].check()
                print(name, {key: round(live[name][-1][key], 3) for key in COMPARED}, file=sys.stderr)
    return simulated, live


def relative_error(value, truth):
    return value / truth - 1 if truth else math.inf if value else 0


def compare(simulated, live):
    """Prints the tables, and returns whether the targets are met."""
    met = True
    for metric in COMPARED:
        values = {name: [run[metric] for run in runs] for name, runs in live.items()}
        middle = {name: statistics.median(runs) for name, runs in values.items()}
        errors = {name: relative_error(simulated[name][metric], middle[name]) for name in live}
        rows = [
            [name, simulated[name][metric], middle[name], min(runs), max(runs), f"{errors[name]:+.1%}"]
            for name, runs in values.items()
        ]
        print(text_table([[metric, "simulated", "live", "least", "most", "error"], *rows]), end="\n\n")
        if metric in TIMES:
            within = sum(abs(error) <= TARGET for error in errors.values())
            print(f"{metric}: {within} of {len(live)} within {TARGET:.0%}\n")
            met &= within == len(live)
    spread = {name: max(runs) - min(runs) for name, runs in values.items()}
    pairs = [
        (a, b) for a, b in combinations(live, 2) if abs(middle[a] - middle[b]) > max(spread[a], spread[b])
    ]
    swapped = [
        (a, b) for a, b in pairs if (middle[a] < middle[b]) != (simulated[a][MISSING] < simulated[b][MISSING])
    ]
    print(f"Of {len(pairs)} pairs that differ by more than their spread, {len(swapped)} rank differently")
    for a, b in swapped:
        print(f"  swapped: {a}; {b}")
    return met and not swapped


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()), help="on the disk to use")
    parser.add_argument("--runs", type=int, default=5, help="live runs of each policy")
    arguments = parser.parse_args()
    sys.exit(0 if compare(*measure(arguments.folder, arguments.runs)) else 1)
