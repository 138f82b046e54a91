"""Compares our cells with those that an Unreal log lists."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.audit.objects import names_of
from wayfar.simulation.grids import grid_names
from wayfar.simulation.playing import Setup


def cell_name(grid: str, promotion: int, x: int, y: int, z: int | None = None) -> str:
    """As Unreal writes it, where L is the promotion."""
    return "always loaded" if promotion < 0 else f"{grid} L{promotion} X{x} Y{y}" + (f" Z{z}" if z else "")


def agreement(setup: Setup, addresses: NDArray[Any]) -> dict[str, Any] | None:
    """None if the world lists no cells. A logged grid that the policy does not name matches any grid."""
    table, policy = setup.world.table, setup.scenario.policy
    if not (table and table.log and table.log.cells):
        return None
    rows = np.array([*table.log.cells])
    theirs, ours = [*table.log.cells.values()], addresses[rows]
    logged = np.array([(cell.promotion, cell.x, cell.y, cell.z or 0) for cell in theirs])
    codes = {name: code for code, name in enumerate(policy.grids)}
    grid = np.array([codes.get(cell.grid, -1) for cell in theirs])
    placed = np.column_stack([ours[key] for key in ("promotion", "cell_x", "cell_y", "cell_z")])
    (different,) = np.nonzero(
        (logged != placed).any(axis=1) | ((grid >= 0) & (grid != ours["grid"] % len(codes)))
    )
    grids = grid_names(setup.scenario, setup.world)
    return {
        "listed": len(rows),
        "same": len(rows) - len(different),
        "different": [
            {
                "name": name,
                "unreal": cell_name(theirs[index].grid, *logged[index]),
                "wayfar": cell_name(grids[ours["grid"][index]], *placed[index]),
            }
            for index, name in zip(different, names_of(setup.world, rows[different]), strict=True)
        ],
    }
