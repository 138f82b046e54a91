"""The audit's findings, as the data that --json prints."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.audit.cells import cell_weights, with_cell_size
from wayfar.audit.logged import agreement
from wayfar.audit.objects import addresses_of, names_of, objects_at
from wayfar.audit.probes import top_speed_m_s, worst_place
from wayfar.schema.world import Terrain
from wayfar.simulation.grids import grid_names
from wayfar.simulation.playing import Setup
from wayfar.simulation.structs import box_of, view

Survey = dict[str, Any]
LISTED = 10


def _terrain_mb(terrain: Terrain | None) -> float | None:
    """None if it is endless."""
    if terrain is None:
        return 0
    area_m2 = 4 * math.pi * terrain.planet_radius_m**2 or terrain.size_m**2
    density = terrain.bytes_per_m2 + terrain.bytes_per_m3 * terrain.depth_m
    return area_m2 * density / 1e6 if math.isfinite(area_m2) else None


def _extent_m(setup: Setup) -> list[float] | None:
    """Of what streams, so that a sky sphere does not count. On endless terrain, that of the objects."""
    for low, high in (setup.bounds, box_of(setup.world.native.bounds)):
        if np.isfinite(extent := np.subtract(high, low)).all():
            return [float(side) for side in extent]
    return None


def _largest(
    setup: Setup, objects: NDArray[Any], addresses: NDArray[Any], chosen: NDArray[Any]
) -> list[Survey]:
    (rows,) = np.nonzero(chosen)
    length_m = (objects["high"][rows] - objects["low"][rows]).max(axis=1)
    order = np.lexsort((-objects["bytes"][rows], -length_m))[:LISTED]
    return [
        {
            "name": name,
            "length_m": float(length_m[index]),
            "mb": float(objects["bytes"][rows[index]] / 1e6),
            "promotion": int(addresses["promotion"][rows[index]]),
        }
        for index, name in zip(order, names_of(setup.world, rows[order]), strict=True)
    ]


def _heaviest(setup: Setup, cells: NDArray[Any]) -> list[Survey]:
    grids = grid_names(setup.scenario, setup.world)
    return [
        {
            "grid": grids[cell["grid"]],
            **{key: int(cell[key]) for key in ("promotion", "cell_x", "cell_y", "cell_z", "objects")},
            "mb": float(cell["bytes"] / 1e6),
            "center": cell["center"].tolist(),
        }
        for cell in cells[np.argsort(-cells["bytes"], kind="stable")[:LISTED]]
    ]


def _spread(values: NDArray[Any]) -> dict[str, float] | None:
    shares = {"median": 50, "p95": 95, "max": 100}
    return (
        {name: float(np.percentile(values, share)) for name, share in shares.items()} if len(values) else None
    )


def _at_cell_size(setup: Setup, addresses: NDArray[Any], cell_size_m: float) -> Survey:
    other = with_cell_size(setup, cell_size_m)
    cells, moved = cell_weights(other), addresses_of(other.world, other.grids)
    return {
        "cell_size_m": cell_size_m,
        "cells": len(cells),
        "heaviest_mb": float(cells["bytes"].max(initial=0) / 1e6),
        "promoted": int((moved["promotion"] > 0).sum()),
        "always_loaded": other.partition.always_loaded,
        "moved": int((moved != addresses).sum()),
    }


def survey(
    setup: Setup, cells: NDArray[Any], addresses: NDArray[Any], cell_sizes_m: Sequence[float]
) -> Survey:
    world, partition = setup.world, setup.partition
    objects = objects_at(world, slice(None))
    assets = view(world.native.asset_bytes, len(world.names["asset"]), np.int64)
    objects_mb = float(objects["bytes"].sum(dtype=float) + assets.sum(dtype=float)) / 1e6
    terrain_mb = _terrain_mb(setup.scenario.world.terrain)
    cell_size_m = next(iter(setup.scenario.policy.grids.values())).cell_size_m
    sizes = sorted({cell_size_m, *(cell_sizes_m or [cell_size_m / 2, cell_size_m * 2])})
    worst = worst_place(setup, cells)
    return {
        "objects": len(objects),
        "always_loaded": partition.always_loaded,
        "cells": len(cells),
        "total_mb": objects_mb + (terrain_mb or 0),
        "extent_m": _extent_m(setup),
        "terrain_mb": terrain_mb,
        "assumed_mb": world.table.assumed_bytes / 1e6 if world.table else 0,
        "always_loaded_mb": partition.always_loaded_bytes / 1e6,
        "promoted": int((addresses["promotion"] > 0).sum()),
        "capped": partition.capped,
        "mb_per_cell": _spread(cells["bytes"] / 1e6),
        "objects_per_cell": _spread(cells["objects"]),
        "heaviest_cells": _heaviest(setup, cells),
        "largest_always_loaded": _largest(setup, objects, addresses, addresses["promotion"] < 0),
        "largest_promoted": _largest(setup, objects, addresses, addresses["promotion"] > 0),
        "worst_place": asdict(worst),
        "top_speed_m_s": top_speed_m_s(setup, worst.position),
        "cell_sizes": [_at_cell_size(setup, addresses, size) for size in sizes if len(objects)],
        "unreal_cells": agreement(setup, addresses),
        "notes": setup.notes,
    }
