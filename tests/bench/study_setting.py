"""The worlds, routes and search spaces of the policy study."""

import os
from pathlib import Path

from wayfar.scenario.loading import Draft

DATA = Path(os.environ.get("WAYFAR_DATA", ""))
SEEN_FROM, FULL_WITHIN_M, VIEW_M = 120, 50, 4000  # of the default view
NEAR_ERROR_M, FAR_ERROR_M = 1, 4  # world-partition's, for both policies

WORLDS = {
    "city": {"objects": {"generate": "city", "seed": 1}},
    "wilderness": {
        "objects": {"generate": "wilderness", "seed": 1},
        "terrain": {"size_m": 8000, "bytes_per_m2": 50},
    },
    "sendai": {"objects": {"file": str(DATA / "sendai/buildings.csv")}},
}
SPEEDS_M_S = {"city": 30, "wilderness": 15, "sendai": 25}
CORNERS = [[-900, -300, 2], [-100, -300, 2], [-100, 200, 2], [500, 200, 2], [500, -400, 2], [1000, -400, 2]]


def _wander(start, length_m, speed_m_s):
    return {
        "start": start,
        "speed_m_s": speed_m_s,
        "legs": {"roam": {"kind": "wander", "duration_s": length_m / speed_m_s}},
    }


def _draft(world, platform, seed, route):
    return Draft(world, {}).changed(
        {"seed": seed, "world": WORLDS[world], "sources.player": route, "platform.preset": platform}
    )


def tuning_routes(world, platform):
    """Right-angle corners and a wander, both a third faster than play, so that a winner has some margin."""
    speed_m_s = SPEEDS_M_S[world] * 4 / 3
    routes = [{"path": CORNERS, "speed_m_s": speed_m_s}, _wander([0, 0, 2], 3000, speed_m_s)]
    return [_draft(world, platform, seed, route) for seed, route in enumerate(routes, 1)]


def judging_routes(world, platform):
    speed_m_s = SPEEDS_M_S[world]
    streets = {"path": Draft.read("city").tree["sources"]["player"]["path"], "speed_m_s": speed_m_s}
    first = {"file": str(DATA / "sendai/drive.csv")} if world == "sendai" else streets
    routes = [first, _wander([400, 500, 2], 6000, speed_m_s), _wander([-1000, -600, 2], 6000, speed_m_s)]
    return [_draft(world, platform, seed, route) for seed, route in enumerate(routes, 11)]


def _doubling(trial, name, low, high, step=1.0):
    return 2 ** trial.suggest_float(f"log2_{name}", low, high, step=step)


def _cells(trial, grid):
    return {
        "cell_size_m": round(_doubling(trial, f"{grid}_cell", 4, 8, 0.5)),
        "proxies": {
            "near": {
                "cell_factor": int(_doubling(trial, f"{grid}_near_factor", 0, 3)),
                "error_m": NEAR_ERROR_M,
            },
            "far": {"cell_factor": int(_doubling(trial, f"{grid}_far_factor", 0, 3)), "error_m": FAR_ERROR_M},
        },
    }


def rival(trial):
    """Each range is searched as a margin on the distance that the view needs, which helps the rival."""
    split_m = _doubling(trial, "split", -1, 5, 0.5)
    margins_m = [
        trial.suggest_float(f"{level}_margin_m", 1, 400, log=True) for level in ("detail", "near", "far")
    ]
    far_share = trial.suggest_float("far_share", 0.5, 1, step=0.05)
    grids = {}
    for name, largest_m in (("main", VIEW_M), ("small", split_m)):
        grid = grids[name] = _cells(trial, name) | {"warmup_frames": 5}
        grid["range_m"] = max(min(largest_m, NEAR_ERROR_M) * SEEN_FROM, FULL_WITHIN_M) + margins_m[0]
        grid["proxies"]["near"]["range_m"] = min(largest_m, FAR_ERROR_M) * SEEN_FROM + margins_m[1]
        grid["proxies"]["far"]["range_m"] = min(largest_m * SEEN_FROM, VIEW_M * far_share) + margins_m[2]
    grids["small"]["max_size_m"] = split_m
    budget = {
        "max_loads": int(_doubling(trial, "max_loads", 0, 5)),
        "activate_ms": trial.suggest_float("activate_ms", 1, 11),
        "deactivate_ms": trial.suggest_float("deactivate_ms", 0.5, 5),
    }
    return {"preset": "world-partition", "grids": grids, "budget": budget}


def adaptive(trial):
    small_m, large_m = _doubling(trial, "small", -1, 2.5, 0.5), _doubling(trial, "large", 3, 5, 0.5)
    grids = {name: _cells(trial, name) for name in ("main", "large", "small")}
    grids["small"]["max_size_m"] = small_m
    grids["large"] |= {"min_size_m": small_m, "max_size_m": large_m}
    settings = {
        "margin_m": trial.suggest_float("margin_m", 1, 100, log=True),
        "lookahead_s": trial.suggest_float("lookahead_s", 0, 2, step=0.1),
    }
    budget = {
        "max_loads": int(_doubling(trial, "max_loads", 0, 5)),
        "frame_share": trial.suggest_float("frame_share", 1, 1.45),
    }
    return {"preset": "adaptive", "grids": grids, "adaptive": settings, "budget": budget}


def _start(grids, cell):
    return {
        f"log2_{grid}_{key}": value
        for grid in grids
        for key, value in (("cell", cell), ("near_factor", 2), ("far_factor", 2))
    }


# Each search starts from four points of the same shapes and margins, chosen by reasoning from the view.
_RIVAL = {"log2_split": 3, "far_share": 1, "log2_max_loads": 2, "activate_ms": 7, "deactivate_ms": 1}
_ADAPTIVE = {"log2_small": 2, "log2_large": 4, "lookahead_s": 0.5, "log2_max_loads": 2, "frame_share": 1.2}
_SHAPES = [(5, 12), (5, 30), (6, 30), (6, 80)]
CONTESTANTS = {
    "world-partition": (
        rival,
        [
            _RIVAL
            | _start(["main", "small"], cell)
            | {"detail_margin_m": m + 10, "near_margin_m": 2 * m + 10, "far_margin_m": 4 * m + 10}
            for cell, m in _SHAPES
        ],
    ),
    "adaptive": (
        adaptive,
        [_ADAPTIVE | _start(["main", "large", "small"], cell) | {"margin_m": m} for cell, m in _SHAPES],
    ),
}
