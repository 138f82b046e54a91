"""What each cell of full detail weighs, and how that would change with another cell size."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.audit.objects import ADDRESS
from wayfar.errors import naming
from wayfar.simulation.definition import content_fields, platform_fields
from wayfar.simulation.grids import build_partition, native_grids
from wayfar.simulation.playing import Setup
from wayfar.simulation.structs import Arena

_WEIGHT = np.dtype(
    [*ADDRESS.descr, ("center", "f8", 3), ("width_m", "f8"), ("bytes", "i8"), ("objects", "i8")]
)


def cell_weights(setup: Setup) -> NDArray[Any]:
    """The level 0 cells that hold objects, neighbours together, with the fields of sim_cell_weight."""
    arena, scenario, partition = Arena(), setup.scenario, setup.partition
    with naming(scenario.origin):
        content = content_fields(scenario, setup.world, arena)
    definition = {"partition": partition, "grids": setup.grids, **content, **platform_fields(scenario)}
    cells = np.zeros(partition.leaf_count - partition.capped_count, _WEIGHT)
    lib.sim_audit_cells(arena.array("sim_run_def", [definition]), ffi.from_buffer("sim_cell_weight[]", cells))
    return cells


def with_cell_size(setup: Setup, cell_size_m: float) -> Setup:
    """Of the policy's first grid. The result is for counting, and is not checked for a run."""
    policy, arena = setup.scenario.policy, Arena()
    name, grid = next(iter(policy.grids.items()))
    # Proxies move no object, and might not fit the new size.
    resized = grid.model_copy(update={"cell_size_m": cell_size_m, "proxies": {}, "min_depth": None})
    policy = policy.model_copy(update={"grids": policy.grids | {name: resized}})
    scenario = setup.scenario.model_copy(update={"policy": policy})
    grids = native_grids(scenario, setup.world, arena)
    partition = build_partition(setup.world, grids)
    return replace(setup, scenario=scenario, grids=grids, partition=partition, arena=arena)
