"""What C writes of a record, and what it knows of the world for one."""

import errno
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.native.metrics import Summary
from wayfar.native.playing import Options, Setup, play
from wayfar.native.routes import distinct
from wayfar.native.structs import box_of, view
from wayfar.native.world import BuiltWorld

_FEWEST_BINS, _MOST_BINS = 48, 192


def play_into(path: Path, setup: Setup, options: Options) -> Summary:
    unwritable = OSError(errno.EIO, "the record cannot be written; is the disk full?", str(path))
    record = lib.sim_record_create(os.fsencode(path))
    if not record:
        raise unwritable

    def progress(share: float) -> None:
        if lib.sim_record_failed(record):
            raise unwritable
        if options.progress:
            options.progress(share)

    try:
        summary = play(
            setup,
            replace(options, progress=progress),
            ffi.new("sim_recorder *", lib.sim_record_recorder(record)),
        )
    finally:
        whole = lib.sim_record_close(record)
    if not whole:
        raise unwritable
    return summary


def density_of(setup: Setup) -> dict[str, NDArray[np.float64]]:
    """Of the objects that are within sight of any route."""
    world = setup.world.native
    visited = np.concatenate([route.samples["position"] for route in distinct(setup.routes.values())])
    sight_m, bounds = setup.scenario.view.distance_m, box_of(world.bounds)
    low = np.maximum(bounds[0], visited.min(axis=0) - sight_m)[:2]
    high = np.minimum(bounds[1], visited.max(axis=0) + sight_m)[:2]
    if setup.scenario.world.planet_radius_m or (low > high).any():
        return {}
    bin_m = max(*(high - low), 1) / np.clip(2 * np.sqrt(world.count), _FEWEST_BINS, _MOST_BINS)
    columns, rows = (int(count) for count in np.maximum((high - low) // bin_m + 1, 2))
    area = [[*low, 0], [low[0] + columns * bin_m, low[1] + rows * bin_m, 0]]
    binned = np.zeros(columns * rows)
    lib.sim_world_density(world, area, columns, rows, ffi.from_buffer("double[]", binned))
    y, x = np.divmod(np.arange(columns * rows), columns)
    return {"x": low[0] + (x + 0.5) * bin_m, "y": low[1] + (y + 0.5) * bin_m, "bytes": binned}


def names_or_kinds(world: BuiltWorld, rows: list[int]) -> dict[int, str]:
    """An object's name, or else its kind. Many have neither."""
    native, names = world.native, {}
    if kinds := native.labels[lib.SIM_KIND]:
        asked = np.zeros(native.count, np.bool_)
        asked[rows] = True
        for index in np.flatnonzero(asked.take(view(native.rows, native.count, np.int32))).tolist():
            if kinds[index] >= 0:
                names[native.rows[index]] = world.names["kind"][kinds[index]]
    if column := world.table and world.table.name:
        names |= {row: column.names[column.codes[row]] for row in rows if column.codes[row] >= 0}
    return names
