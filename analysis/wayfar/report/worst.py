"""A run's worst hitches, pops and late cells, each with its time, place, cell and cause."""

import numpy as np

from wayfar.report.page import Table, Value
from wayfar.report.plots.series import Floats, stretches
from wayfar.results.history import same_cell
from wayfar.results.record import worst_pops
from wayfar.results.recorded import Recorded, geographic, positions
from wayfar.text import readable

_ROWS = 10


def _place(run: Recorded, point: Floats) -> str:
    if radius_m := run.scenario.world.planet_radius_m:
        lon, lat, altitude_m = geographic(point[None], radius_m)[0]
        return f"{lon:.3f}° E, {lat:.3f}° N, {round(altitude_m)} m"
    return ", ".join(str(round(value)) for value in point)


def _when(run: Recorded, frame: int) -> str:
    return f"{run.time_s[frame]:.2f}"


def _largest_parts(parts: dict[str, float]) -> str:
    ranked = sorted(parts.items(), key=lambda part: -part[1])
    least = 0.05 * sum(parts.values())
    return ", ".join(f"{name} {readable(round(value, 1))} ms" for name, value in ranked if value > least)


def worst_hitches(run: Recorded) -> Table:
    length_ms = run.frames["frame_ms"].copy()
    first, last = stretches(run.frames["stalled"])
    length_ms[first] = 1000 * (run.time_s[last] - run.time_s[first]) + length_ms[last]
    events = np.flatnonzero(run.history.of("hitch"))
    rows: list[list[Value]] = []
    for event in events[np.argsort(-length_ms[run.events["frame"][events]], kind="stable")[:_ROWS]]:
        frame = run.events["frame"][event]
        if run.frames["stalled"][frame]:
            cause = "a stall: the game blocked until near cells were ready"
        else:
            spent = {name: column[frame] for name, column in run.expenses_ms.items()}
            cause = _largest_parts(spent) or "the game's own work"
        place = _place(run, run.camera[frame])
        rows.append([_when(run, frame), length_ms[frame], place, run.cell_name(run.events, event), cause])
    return Table(["Time (s)", "Length (ms)", "Camera", "Costliest cell", "Cause"], rows, "The worst hitches")


def _pop_cause(run: Recorded, pop: int) -> str:
    history, frame = run.history, run.pops["frame"][pop]
    its = same_cell(run.events, run.pops, pop) & (run.events["frame"] == frame)
    centre = positions({axis: run.pops[axis][pop : pop + 1] for axis in "xyz"})[0]
    distance_m = float(np.linalg.norm(centre - run.camera[frame]))
    if not run.pops["finer"][pop]:
        evicted = (its & history.of("evict")).any()
        return "evicted at the memory cap" if evicted else f"dropped {readable(distance_m)} m away"
    shows = np.flatnonzero(its & history.of("show"))
    if not len(shows) or history.steps["want"][shows[0]] < 0:
        return "uncovered by another cell"
    wanted = run.events["frame"][history.steps["want"][shows[0]]]
    waits = {state: 1000 * seconds for state, seconds in history.waits_s(shows[0]).items()}
    late = f"late by {sum(waits.values()):,.0f} ms: {_largest_parts(waits)}" if frame > wanted else ""
    if wanted == 0 or wanted in run.sudden_frames:
        sudden = "wanted all at once, " + ("by a jump or an action" if wanted else "at the start")
        return "; ".join(filter(None, [sudden, late]))
    # Had it shown as soon as it was wanted, would it still have popped?
    wanted_at_m = float(np.linalg.norm(centre - run.camera[wanted]))
    if late and run.pops["pop_px"][pop] * distance_m <= run.scenario.view.tolerance_px * wanted_at_m:
        return late
    return "; ".join(filter(None, [f"range: not wanted until {readable(wanted_at_m)} m away", late]))


def worst_popping(run: Recorded) -> Table:
    pops, names, places = run.pops, run.record.world.get("names", {}), positions(run.pops)
    rows: list[list[Value]] = []
    for pop in worst_pops(pops).tolist():
        row = pops["object"][pop]
        what = "terrain" if row < 0 else f"{names.get(str(row), 'object')}, {readable(pops['size_m'][pop])} m"
        found = [what, _place(run, places[pop]), run.cell_name(pops, pop), _pop_cause(run, pop)]
        rows.append([_when(run, pops["frame"][pop]), float(pops["pop_px"][pop]), *found])
    return Table(["Time (s)", "Pop (px)", "Object", "Place", "Cell", "Cause"], rows, "The worst pops")


def latest_cells(run: Recorded) -> Table:
    history = run.history
    latest = np.argsort(-history.late_s, kind="stable")[:_ROWS]
    states = ["queue", *run.record.stages, "activation"]
    rows: list[list[Value]] = []
    # No load can take less than one frame.
    for event in latest[1000 * history.late_s[latest] > 1.5 * run.scenario.platform.period_ms].tolist():
        frame, waits = run.events["frame"][event], history.waits_s(event)
        times_ms = [
            round(1000 * seconds) for seconds in (history.late_s[event], *map(waits.__getitem__, states))
        ]
        cell = [
            _place(run, run.camera[frame]),
            run.cell_name(run.events, event),
            run.events["bytes"][event] / 1e6,
        ]
        rows.append([_when(run, frame), *cell, *times_ms])
    caption = "The latest cells: from wanted on screen to ready, and the ms spent in each state"
    return Table(["Time (s)", "Camera", "Cell", "MB", "Late (ms)", *states], rows, caption)
