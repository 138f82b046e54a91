"""Does `adaptive` need 30% less memory than a tuned `world-partition`, at the untuned preset's quality?"""

import argparse
import json
import math
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import optuna
from study_setting import CONTESTANTS, WORLDS, judging_routes, tuning_routes

from wayfar.errors import InputError
from wayfar.simulation.playing import Options, play
from wayfar.simulation.simulator import Simulator

LIMITED = ("missing_object_s", "unready_s", "pops", "hitches")
TARGET = 0.30
SIMULATOR = Simulator()


def summary(route, policy, floor=False):
    return play(SIMULATOR.prepare(route.changed({"policy": policy}).resolve()), Options(floor=floor))


def limits_on(routes):
    presets = [summary(route, {"preset": "world-partition"}) for route in routes]
    return [{metric: preset[metric] for metric in LIMITED} | {"stalls": 0} for preset in presets]


def tune(world, platform, contestant, trials):
    routes = tuning_routes(world, platform)
    limits = limits_on(routes)
    policy_of, starts = CONTESTANTS[contestant]
    kept = []

    def cost(trial):
        policy, peak_mb, excess = policy_of(trial), 0, 0
        for route, limit in zip(routes, limits, strict=True):
            try:
                result = summary(route, policy)
            except InputError:
                return math.inf
            peak_mb = max(peak_mb, result["peak_memory_mb"])
            excess += sum(max(result[metric] - most, 0) for metric, most in limit.items())
        if not excess:
            kept.append((peak_mb, policy))
        # A miss costs more the wider it is, which leads the search back to the limits.
        return peak_mb * (1 + (0.05 + 0.1 * math.log1p(excess) if excess else 0))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        sampler=optuna.samplers.CmaEsSampler(x0=starts[1], sigma0=0.12, seed=1, popsize=10)
    )
    for start in starts:
        study.enqueue_trial(start)
    study.optimize(cost, trials)
    return min(kept, key=lambda pair: pair[0])[1]


def judge(world, platform, policy):
    """The worst peak over the judging routes, and each limited metric summed over them."""
    results = [summary(route, policy, floor=True) for route in judging_routes(world, platform)]
    peaks = {metric: max(result[metric] for result in results) for metric in ("peak_memory_mb", "floor_mb")}
    return peaks | {
        metric: sum(result[metric] for result in results)
        for metric in (*LIMITED, "stalls", "ready_s", "loads")
    }


def contest(world, platform, trials):
    policies = {"untuned": {"preset": "world-partition"}} | {
        name: tune(world, platform, name, trials) for name in CONTESTANTS
    }
    return {name: {"policy": policy, **judge(world, platform, policy)} for name, policy in policies.items()}


def describe(result, untuned):
    over = [
        f"{metric} {result[metric]:.3g} > {untuned[metric]:.3g}"
        for metric in (*LIMITED, "stalls")
        if result[metric] > untuned[metric]
    ]
    return f"{result['peak_memory_mb']:.0f} MB" + (f" ({', '.join(over)})" if over else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--worlds", nargs="+", default=[*WORLDS], choices=WORLDS)
    parser.add_argument("--platforms", nargs="+", default=["hdd", "nvme"])
    parser.add_argument("--out", type=Path, default=Path("out/policy-study"))
    asked = parser.parse_args()
    if "WAYFAR_DATA" not in os.environ and "sendai" in asked.worlds:
        print("sendai: skipped, as WAYFAR_DATA is not set")
        asked.worlds.remove("sendai")
    asked.out.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(asked.jobs) as pool:
        contests = {
            pair: pool.submit(contest, *pair, asked.trials) for pair in product(asked.worlds, asked.platforms)
        }
        for (world, platform), future in contests.items():
            found = future.result()
            (asked.out / f"{world}-{platform}.json").write_text(json.dumps(found, indent=1))
            untuned, rival, ours = found.values()
            saved = 1 - ours["peak_memory_mb"] / rival["peak_memory_mb"]
            print(
                f"{world} on {platform}: untuned {untuned['peak_memory_mb']:.0f} MB, tuned {describe(rival, untuned)}, "
                f"adaptive {describe(ours, untuned)}, floor {ours['floor_mb']:.0f} MB: {saved:.0%} less (target {TARGET:.0%})",
                flush=True,
            )


if __name__ == "__main__":
    main()
