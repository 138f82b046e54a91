"""The values of a first scenario, each with where it came from."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wayfar.readers.model import LoggedGrid, ObjectTable
from wayfar.scenario.shipped import shipped
from wayfar.scenario.trees import Tree, read_tree

Key = tuple[str, ...]
ASSUMED = "assumed"
LEAD_S = 2  # of travel, for which collision and AI must be there
_LEAST_FULL_M = 10
_ENGINE_BLOCK_RATIO = 0.25


@dataclass
class Choices:
    tree: Tree = field(default_factory=dict)
    comments: dict[Key, str] = field(default_factory=dict)

    def set(self, key: Key, value: Any, comment: str = "") -> None:
        table = self.tree
        for part in key[:-1]:
            table = table.setdefault(part, {})
        table[key[-1]] = int(value) if isinstance(value, float) and value.is_integer() else value
        if comment:
            self.comments[key] = comment


def full_within_m(speed_m_s: float) -> int:
    return max(5 * math.ceil(round(speed_m_s * LEAD_S / 5, 1)), _LEAST_FULL_M)


def _power_of_two(least: float) -> int:
    return 1 << max(math.ceil(math.log2(max(least, 1))), 0)


def _add_proxies(choices: Choices, grid: Key, range_m: float, view_m: float) -> None:
    """Like the engines' own templates: each level reaches about three times as far as the last."""
    for name, error_m, reach_m in (("near", 1, 3 * range_m), ("far", 4, max(view_m, 6 * range_m))):
        choices.set((*grid, "proxies", name), {"range_m": round(reach_m), "error_m": error_m})
    choices.comments[(*grid, "proxies", "near")] = (
        f"{ASSUMED}: two levels of proxies (HLOD); delete what you lack"
    )


def plain_policy(
    choices: Choices, table: ObjectTable | None, span_m: float, full_m: float, view_m: float
) -> None:
    typical_m = float(np.median((table.high - table.low)[:, :2].max(axis=1))) if table else 0
    # Some eight cells across a small world, no narrower than its tiles, and not too many in range.
    cell_m = _power_of_two(max(min(span_m / 16, 128), 32, min(typical_m, span_m), full_m / 4))
    range_m, grid = max(2 * cell_m, 2 * full_m), ("policy", "grids", "main")
    choices.set((*grid, "cell_size_m"), cell_m, f"{ASSUMED}, from the size of the world and its objects")
    choices.set((*grid, "range_m"), range_m, ASSUMED)
    choices.set((*grid, "hysteresis_m"), cell_m // 4, ASSUMED)
    _add_proxies(choices, grid, range_m, view_m)
    choices.set(
        ("policy", "budget"),
        {"max_loads": 4, "activate_ms": 2},
        f"{ASSUMED}: loads in flight, and time in a frame",
    )


def _logged_layers(table: ObjectTable) -> dict[str, LoggedGrid]:
    """The grids that hold only HLOD, nearest first."""
    with_actors = table.grid.names if table.grid else []
    ranges = {
        name: grid.range_m
        for name, grid in table.logged_grids.items()
        if name.startswith("HLOD") and name not in with_actors and grid.cell_size_m and grid.range_m
    }
    return {name: table.logged_grids[name] for name in sorted(ranges, key=ranges.__getitem__)}


def _add_layers(choices: Choices, grid: Key, width_m: float, layers: dict[str, LoggedGrid]) -> None:
    for index, (name, layer) in enumerate(layers.items()):
        factor = _power_of_two((layer.cell_size_m or 0) / width_m)
        width_m *= factor
        level = {"cell_factor": factor, "range_m": layer.range_m, "error_m": 4**index}
        choices.set(
            (*grid, "proxies", name), level, f"{ASSUMED}: its error; its cells and range are from the log"
        )


def unreal_policy(choices: Choices, table: ObjectTable, view_m: float) -> None:
    """The log's own grids, under the engine's default budgets."""
    preset = read_tree(shipped("policy")["world-partition"])
    template = preset.pop("grids")["main"]
    has_z = any(cell.z is not None for cell in table.logged_cells.values())
    in_cubes = has_z or not (
        table.logged_cells or any(grid.cell_size_m for grid in table.logged_grids.values())
    )
    layers = _logged_layers(table)
    # The first takes the actors that name none. A later one counts only if an actor names it.
    named = [name for name in table.logged_grids if name not in layers][:1] or ["MainGrid"]
    for name in dict.fromkeys([*named, *(table.grid.names if table.grid else [])]):
        logged, grid = table.logged_grids.get(name, LoggedGrid()), ("policy", "grids", name)
        for key in ("cell_size_m", "range_m"):
            stated = getattr(logged, key)
            why = "from the log" if stated else f"{ASSUMED}: the log does not state it; see World Settings"
            choices.set((*grid, key), stated or template[key], why)
        if any(logged.position):
            choices.set((*grid, "position"), [*logged.position], "from the log")
        if in_cubes:
            choices.set((*grid, "space"), "volume", f"{ASSUMED}: as from Unreal 5.4, whose cells are cubes")
        else:
            choices.set((*grid, "placement"), "contain", f"{ASSUMED}: as up to Unreal 5.3")
        choices.set((*grid, "warmup_frames"), template["warmup_frames"])
        if layers:
            _add_layers(choices, grid, logged.cell_size_m or template["cell_size_m"], layers)
        else:
            _add_proxies(choices, grid, logged.range_m or template["range_m"], view_m)
    for key, value in preset.items():
        choices.set(("policy", key), value)
    if any(grid.blocks for grid in table.logged_grids.values()):
        choices.set(
            ("policy", "budget", "block_ratio"), _ENGINE_BLOCK_RATIO, "the log says that slow loading blocks"
        )
    choices.comments["policy", "budget"] = f"{ASSUMED}: the engine's default console variables"
