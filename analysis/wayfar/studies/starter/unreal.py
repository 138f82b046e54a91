"""A first policy from what an Unreal log states, under the engine's default budgets."""

import math

import numpy as np

from wayfar.native.playing import Setup
from wayfar.readers.model import LogFacts, LoggedGrid, ObjectTable
from wayfar.schema.trees import read_tree, shipped
from wayfar.studies.starter.choices import ASSUMED, Choices, Key, add_proxies, power_of_two

_ENGINE_BLOCK_RATIO = 0.25
_USUAL_CELLS_M = (256, 252, 128, 512, 64, 32)


def _layers(log: LogFacts, with_actors: list[str]) -> dict[str, LoggedGrid]:
    """The grids that hold only HLOD, nearest first."""
    ranges = {
        name: grid.range_m
        for name, grid in log.grids.items()
        if name.startswith("HLOD") and name not in with_actors and grid.cell_size_m and grid.range_m
    }
    return {name: log.grids[name] for name in sorted(ranges, key=ranges.__getitem__)}


def _add_layers(choices: Choices, grid: Key, width_m: float, layers: dict[str, LoggedGrid]) -> None:
    for index, (name, layer) in enumerate(layers.items()):
        factor = power_of_two((layer.cell_size_m or 0) / width_m)
        width_m *= factor
        level = {"cell_factor": factor, "range_m": layer.range_m, "error_m": 4**index}
        known = "its cells and range are" if width_m == layer.cell_size_m else "its range is"
        choices.set((*grid, "proxies", name), level, f"{ASSUMED}: its error; {known} from the log")
        if width_m != layer.cell_size_m:
            choices.notes.append(
                f"the log's {name} has cells of {layer.cell_size_m:g} m, which are rounded up "
                f"to {width_m:g} m over "
                f"{grid[-1]}, since a proxy's cell is a power of two times as wide as the one below"
            )


def _size_shown_by_cells(table: ObjectTable, log: LogFacts, grid: str) -> float | None:
    """A hash set puts an actor in the cell of its centre, so each one off the axes bounds the cell size."""
    rows = [
        row
        for row, cell in log.cells.items()
        if cell.grid == grid and not (table.cluster and table.cluster.codes[row] >= 0)
    ]
    index = np.array([(log.cells[row].x, log.cells[row].y) for row in rows]).reshape(-1, 2)
    scale = np.array([2.0 ** log.cells[row].promotion for row in rows])
    centers = (table.low[rows, :2] + table.high[rows, :2]) / 2 / scale[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        least, most = np.sort(np.abs(centers / np.array([index, index + 1])), axis=0)
    low, high = np.nanmax(least, initial=0), np.nanmin(most, initial=np.inf)
    if not low <= high < np.inf:
        return None
    usual = [size for size in _USUAL_CELLS_M if low <= size <= high]
    rounder = (round((low + high) / 2, digits) for digits in range(-2, 9))
    return usual[0] if usual else next((float(size) for size in rounder if low <= size <= high), None)


def _is_centred(table: ObjectTable, log: LogFacts, grid: str, logged: LoggedGrid) -> bool:
    """Whether its first cell is around its origin, as in a spatial hash whose levels are not aligned."""
    rows = [row for row, cell in log.cells.items() if cell.grid == grid and not cell.promotion]
    index = np.array([(log.cells[row].x, log.cells[row].y) for row in rows]).reshape(-1, 2)
    cells = ((table.low[rows, :2] + table.high[rows, :2]) / 2 - logged.position[:2]) / (
        logged.cell_size_m or np.inf
    )
    return bool((np.floor(cells + 0.5) == index).sum() > (np.floor(cells) == index).sum())


def unreal_policy(choices: Choices, setup: Setup, log: LogFacts) -> None:
    table, preset = setup.world.table, read_tree(shipped("policy")["world-partition"])
    assert table
    template, with_actors = preset.pop("grids")["main"], table.grid.names if table.grid else []
    layers = _layers(log, with_actors)
    listed = dict.fromkeys([*log.grids, *(cell.grid for cell in log.cells.values())])
    # The first takes the actors that name none. A later one counts only if an actor names it.
    plain = [cell.grid for row, cell in log.cells.items() if not table.grid or table.grid.codes[row] < 0]
    first = [*plain, *(name for name in listed if name not in layers), "MainGrid"][0]
    unstated = f"{ASSUMED}: the log does not state it; see World Settings"
    for name in dict.fromkeys([first, *with_actors]):
        logged, grid = log.grids.get(name, LoggedGrid()), ("policy", "grids", name)
        shown_m = None if logged.cell_size_m else _size_shown_by_cells(table, log, name)
        cell_size_m = logged.cell_size_m or shown_m or template["cell_size_m"]
        why = f"{ASSUMED}: it fits the cells that the log lists; see World Settings" if shown_m else unstated
        choices.set((*grid, "cell_size_m"), cell_size_m, "from the log" if logged.cell_size_m else why)
        choices.set(
            (*grid, "range_m"),
            logged.range_m or template["range_m"],
            "from the log" if logged.range_m else unstated,
        )
        if not log.is_hash_set and _is_centred(table, log, name, logged):
            corner = np.subtract(logged.position, [cell_size_m / 2, cell_size_m / 2, 0]).tolist()
            choices.set((*grid, "position"), corner, "the log's cells are centred on its origin")
        elif any(logged.position):
            choices.set((*grid, "position"), [*logged.position], "from the log")
        whence = "from the log" if log.states_hash else f"{ASSUMED}, by the log's age"
        if log.is_hash_set:
            choices.set((*grid, "space"), "volume", f"{whence}: a Runtime Hash Set, whose cells are cubes")
        else:
            choices.set((*grid, "placement"), "contain", f"{whence}: a Runtime Spatial Hash")
        choices.set((*grid, "warmup_frames"), template["warmup_frames"])
        if layers:
            _add_layers(choices, grid, cell_size_m, layers)
        else:
            add_proxies(choices, grid, logged.range_m or template["range_m"], setup.scenario.view.distance_m)
    longest_m = (table.high - table.low)[[*log.cells]].max(initial=0)
    if longest_m > setup.scenario.world.always_loaded_above_m:
        choices.set(
            ("world", "always_loaded_above_m"), math.ceil(longest_m), "the log streams an actor this long"
        )
    for key, value in preset.items():
        choices.set(("policy", key), value)
    if any(grid.blocks for grid in log.grids.values()):
        choices.set(
            ("policy", "budget", "block_ratio"), _ENGINE_BLOCK_RATIO, "the log says that slow loading blocks"
        )
    choices.comments["policy", "budget"] = f"{ASSUMED}: the engine's default console variables"
