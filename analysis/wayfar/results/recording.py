"""Plays a scenario into a record. C writes the tables, and this adds what describes them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.native.audit import density_of, names_or_kinds
from wayfar.native.grids import grid_names
from wayfar.native.metrics import Summary
from wayfar.native.playing import Options, Setup, play_into
from wayfar.native.routes import Route, distinct
from wayfar.native.world import BuiltWorld
from wayfar.results.record import FORMAT_VERSION, RECORD_FILE, Columns, editing, worst_pops
from wayfar.schema.documents import scenario_text

SUMMARY_FILE = "summary.json"
RUN_FILES = (RECORD_FILE, SUMMARY_FILE)
_UNITS = {"x": "m", "y": "m", "mb": "MB", "loading": "cells", "z": "m", "source": "index"}
_ROUTE_SAMPLES = 20_000  # for all sources together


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


def _world_facts(world: BuiltWorld, pops: Columns) -> dict[str, Any]:
    facts = {"objects": world.native.count}
    if table := world.table:
        facts |= {"bytes": table.total_bytes, "assumed_bytes": int(table.assumed_bytes)}
    rows = pops["object"][worst_pops(pops)]
    return facts | {"names": names_or_kinds(world, rows[rows >= 0].tolist())}


def _add_table(file: Any, table: str, columns: Columns) -> None:
    for name, values in columns.items():
        dataset = file.create_dataset(
            f"{table}/{name}", data=values, compression=1, shuffle=True, track_times=False
        )
        suffix = name.rpartition("_")[2]
        dataset.attrs["unit"] = _UNITS.get(suffix, suffix)


def record_run(setup: Setup, path: Path, options: Options | None = None, home: Path = Path()) -> Summary:
    """`home` is the folder in which the record will lie."""
    summary = play_into(path, setup, options or Options())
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
        _add_table(file, "density", density_of(setup))
        _add_table(file, "routes", _other_routes(setup))
        _add_table(file, "measured", _measured(setup))
        # Last, so that a record which was cut short does not read as whole.
        file.attrs["format_version"] = FORMAT_VERSION
    return summary


def write_run(setup: Setup, folder: Path, options: Options | None = None, home: Path = Path()) -> Path:
    summary = record_run(setup, folder / RECORD_FILE, options, home)
    (folder / SUMMARY_FILE).write_text(json.dumps(summary | {"notes": setup.notes}, indent=2) + "\n")
    return folder / RECORD_FILE
