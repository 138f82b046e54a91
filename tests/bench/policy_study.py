"""Does `adaptive` need 30% less memory than a tuned `world-partition`, at the untuned preset's quality?"""

import argparse
import json
import math
import os
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

from study_setting import CONTESTANTS, WORLDS, judging_routes, tuning_routes

from wayfar.errors import InputError
from wayfar.native.playing import Options, play
from wayfar.native.simulator import Simulator

LIMITED = ("missing_object_s", "unready_s", "pops", "hitches")
TARGET = 0.30
SIMULATOR = Simulator()


def summary(route, policy, floor=False):
    return play(SIMULATOR.prepare(route.changed({"policy": policy}).resolve()), Options(floor=floor))


def limits_on(routes):
    presets = [summary(route, {"preset": "world-partition"}) for route in routes]
    return [{metric: preset[metric] for metric in LIMITED} | {"stalls": 0} for preset in presets]


def cost(policy, routes, limits, to_beat):
    """How far it is over the limits, and then its peak memory. It gives up once it cannot win."""
    excess = peak_mb = 0
    for route, limit in zip(routes, limits, strict=True):
        try:
            result = summary(route, policy)
        except InputError:
            return math.inf, math.inf
        excess += sum(max(result[metric] - most, 0) for metric, most in limit.items())
        peak_mb = max(peak_mb, result["peak_memory_mb"])
        if (excess, peak_mb) > to_beat:
            break
    return excess, peak_mb


def neighbour(values, choices, draw):
    moved = dict(values)
    for key in draw.sample([*choices], draw.choice([1, 1, 2, 3])):
        step = draw.choice([-1, 1]) * draw.randint(1, max(len(choices[key]) // 7, 1))
        moved[key] = choices[key][min(max(choices[key].index(values[key]) + step, 0), len(choices[key]) - 1)]
    return moved


def tune(world, platform, contestant, trials):
    """A local search from the best point so far, which suits a cost that is nearly a sum over grids."""
    routes = tuning_routes(world, platform)
    limits = limits_on(routes)
    policy_of, choices, starts = CONTESTANTS[contestant]
    draw, tried, best, best_cost = random.Random(1), [], starts[0], (math.inf, math.inf)
    while len(tried) < trials:
        values = starts[len(tried)] if len(tried) < len(starts) else neighbour(best, choices, draw)
        if values in tried:
            continue
        tried.append(values)
        if (found := cost(policy_of(values), routes, limits, best_cost)) <= best_cost:
            best, best_cost = values, found
    return policy_of(best)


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
                f"{world} on {platform}: untuned {untuned['peak_memory_mb']:.0f} MB, "
                f"tuned {describe(rival, untuned)}, adaptive {describe(ours, untuned)}, "
                f"floor {ours['floor_mb']:.0f} MB: {saved:.0%} less (target {TARGET:.0%})",
                flush=True,
            )


if __name__ == "__main__":
    main()
