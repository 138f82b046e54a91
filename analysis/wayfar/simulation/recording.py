"""Plays a scenario into a record. C writes the tables, and this adds what describes them."""

import errno
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.metrics import Summary
from wayfar.record import FORMAT_VERSION, RECORD_FILE, Columns, editing, worst_pops
from wayfar.scenario.writing import scenario_text
from wayfar.simulation.grids import grid_names
from wayfar.simulation.playing import Options, Setup, play
from wayfar.simulation.routes import Route, distinct
from wayfar.simulation.structs import box_of, view
from wayfar.simulation.world import BuiltWorld

SUMMARY_FILE = "summary.json"
RUN_FILES = (RECORD_FILE, SUMMARY_FILE)
_FEWEST_BINS, _MOST_BINS = 48, 192
_UNITS = {"x": "m", "y": "m", "mb": "MB", "loading": "cells", "z": "m", "source": "index"}
_ROUTE_SAMPLES = 20_000  # for all sources together


def _play_into(path: Path, setup: Setup, options: Options) -> Summary:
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


def _density(setup: Setup) -> Columns:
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


def _thinned(route: Route, most: int, duration_s: float) -> NDArray[np.float64]:
    """Rows of time and position. Both ends of a teleport are kept."""
    time_s, position = route.samples["time_s"], route.samples["position"]
    kept = np.arange(len(time_s)) % (len(time_s) // most + 1) == 0
    jumps = np.flatnonzero(np.diff(time_s) == 0)
    kept[jumps] = kept[jumps + 1] = True
    kept &= time_s < duration_s
    end = [duration_s, *(np.interp(duration_s, time_s, axis) for axis in position.T)]
    return np.vstack([np.column_stack([time_s[kept], position[kept]]), end])


def _other_routes(setup: Setup) -> Columns:
    """Those of all sources but the camera."""
    others = [(index, route) for index, route in enumerate(setup.routes.values()) if index and route]
    most = _ROUTE_SAMPLES // max(len(others), 1)
    thinned = {
        id(route): _thinned(route, most, setup.duration_s) for route in distinct(dict(others).values())
    }
    rows = [np.insert(thinned[id(route)], 0, index, axis=1) for index, route in others]
    if not rows:
        return {}
    source, route_s, x, y, z = np.vstack(rows).T
    return {"source": source.astype(np.int16), "route_s": route_s, "x": x, "y": y, "z": z}


def _measured(setup: Setup) -> Columns:
    tables = [route.table for route in setup.routes.values() if route and route.table]
    return next(({"route_s": table.time_s, **table.measured} for table in tables if table.measured), {})


def _names(world: BuiltWorld, rows: list[int]) -> dict[int, str]:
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


def _world_facts(world: BuiltWorld, pops: Columns) -> dict[str, Any]:
    facts = {"objects": world.native.count}
    if table := world.table:
        facts |= {"bytes": table.total_bytes, "assumed_bytes": int(table.assumed_bytes)}
    rows = pops["object"][worst_pops(pops)]
    return facts | {"names": _names(world, rows[rows >= 0].tolist())}


def _add_table(file: Any, table: str, columns: Columns) -> None:
    for name, values in columns.items():
        dataset = file.create_dataset(
            f"{table}/{name}", data=values, compression=1, shuffle=True, track_times=False
        )
        suffix = name.rpartition("_")[2]
        dataset.attrs["unit"] = _UNITS.get(suffix, suffix)


def record_run(setup: Setup, path: Path, options: Options | None = None, home: Path = Path()) -> Summary:
    """`home` is the folder in which the record will lie."""
    summary = _play_into(path, setup, options or Options())
    with editing(path) as file:
        file.attrs["scenario"] = scenario_text(setup.scenario, home)
        file.attrs["summary"] = json.dumps(summary)
        # An interior's grid follows the open world's, at its action's index.
        file.attrs["grids"] = json.dumps([*grid_names(setup.scenario, setup.world), *setup.actions])
        file.attrs["stages"] = json.dumps([*setup.scenario.platform.stages])
        file.attrs["actions"] = json.dumps([*setup.actions])
        file.attrs["notes"] = json.dumps(setup.notes)
        pops = {name: file["pops"][name][:] for name in ("frame", "object", "pop_px")}
        file.attrs["world"] = json.dumps(_world_facts(setup.world, pops))
        _add_table(file, "density", _density(setup))
        _add_table(file, "routes", _other_routes(setup))
        _add_table(file, "measured", _measured(setup))
        # Last, so that a record which was cut short does not read as whole.
        file.attrs["format_version"] = FORMAT_VERSION
    return summary


def summary_text(summary: Summary, notes: list[str]) -> str:
    return json.dumps(summary | {"notes": notes}, indent=2)


def write_run(setup: Setup, folder: Path, options: Options | None = None, home: Path = Path()) -> Path:
    summary = record_run(setup, folder / RECORD_FILE, options, home)
    (folder / SUMMARY_FILE).write_text(summary_text(summary, setup.notes) + "\n")
    return folder / RECORD_FILE
