"""From the sources in route files to the scenario's: chosen, put in the world's frame, and timed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import InputError, suggest
from wayfar.readers.drafts import RouteDraft, RouteDrafts
from wayfar.readers.formats import read_route_drafts
from wayfar.readers.geography import frame_around, to_metres
from wayfar.readers.model import ObjectTable, RouteTable
from wayfar.readers.text import quote, some, within_memory
from wayfar.schema.base import MAX_DURATION_S, MAX_SOURCES
from wayfar.schema.inputs import RouteFile

DEFAULT_SPEED_M_S = 10.0


@dataclass(eq=False)
class _Chosen:
    path: Path
    spec: RouteFile
    draft: RouteDraft


def read_routes(
    routes: Mapping[str, RouteFile], objects: ObjectTable | None
) -> tuple[dict[str, RouteTable], list[str]]:
    """Each source's route in the frame of `objects`, and notes on what was assumed."""
    notes: list[str] = []
    chosen: dict[str, _Chosen] = {}
    # Many sources may share a file, which is then read once. Those that play it alike share their table too.
    files: dict[str, RouteDrafts] = {}
    played: dict[tuple[int, float | None], _Chosen] = {}
    for name, spec in routes.items():
        path = Path(str(spec.file))
        reading = repr(spec.model_dump(include=RouteFile.model_fields.keys() - _choosing_keys(path)))
        if reading not in files:
            with within_memory(f"sources.{name}.file", path):
                files[reading] = read_route_drafts(path, spec, notes)
        for source, draft in _choose(path, name, spec, files[reading], routes, notes).items():
            if source != name and source in routes:
                raise InputError(f"{path}: its source {source} has the name of another; rename that one")
            chosen[source] = played.setdefault((id(draft), spec.speed_m_s), _Chosen(path, spec, draft))
        if len(chosen) > MAX_SOURCES:
            raise InputError(
                f"{path}: its sources make {len(chosen):,} in all; expected at most {MAX_SOURCES:,}. "
                f"Pick one with sources.{name}.source"
            )
    _project([*played.values()], objects, notes)

    # Sources from one file share its clock, so that they stay in step.
    times = {one: _times(one, notes) for one in played.values()}
    starts: dict[Path, float] = {}
    for one, time_s in times.items():
        starts[one.path] = min(starts.get(one.path, np.inf), time_s[0])
    tables = {one: _table(one.draft, time_s - starts[one.path]) for one, time_s in times.items()}
    return {name: tables[one] for name, one in chosen.items()}, list(dict.fromkeys(notes))


def _choosing_keys(path: Path) -> set[str]:
    return set() if path.suffix.lower() in (".gpx", ".xml") else {"source"}


def _choose(
    path: Path,
    name: str,
    spec: RouteFile,
    drafts: RouteDrafts,
    routes: Mapping[str, RouteFile],
    notes: list[str],
) -> RouteDrafts:
    if spec.source is not None:
        source = str(spec.source)
        if not source or source not in drafts:
            hint = suggest(source, filter(None, drafts))
            raise InputError(
                f"{path}: source is {quote(source)}, which is not among the file's sources; {hint}"
            )
        return {name: drafts[source]}
    if name in drafts:
        taken = {
            str(key if other.source is None else other.source)
            for key, other in routes.items()
            if other.file == spec.file
        }
        if rest := [source for source in drafts if source not in taken]:
            notes.append(
                f"{path.name}: left out the source {some(rest)}, for want of a table under [sources]"
            )
        return {name: drafts[name]}
    first, *others = drafts
    if others:
        notes.append(
            f"{path.name}: holds {len(drafts):,} sources; {name} is {first}, joined by {some(others)} "
            "(`source` picks one)"
        )
    return {name: drafts[first]} | {f"{name}.{other}": drafts[other] for other in others}


def _project(chosen: list[_Chosen], objects: ObjectTable | None, notes: list[str]) -> None:
    geographic = [one for one in chosen if one.draft.geographic]
    if not geographic:
        return
    frame = objects.frame if objects else None
    world_has_elevations = (
        objects is not None and frame is not None and bool(np.median(objects.low[:, 2]) > 0)
    )
    if frame is None:
        frame = frame_around(np.concatenate([one.draft.position for one in geographic]))
        if objects:
            notes.append(
                f"{geographic[0].path.name}: the world has no longitude and latitude, "
                "so the route's middle is put at x = 0, y = 0"
            )
    for one in geographic:
        position = to_metres(one.draft.position, frame)
        if one.draft.above_sea and not world_has_elevations and (lowest := position[:, 2].min()):
            position[:, 2] -= lowest
            notes.append(f"{one.path.name}: its lowest elevation, {lowest:g} m, is taken for the ground")
        one.draft = replace(one.draft, position=position)


def _times(one: _Chosen, notes: list[str]) -> NDArray[np.float64]:
    draft, speed = one.draft, one.spec.speed_m_s
    if draft.time_s is None:
        if speed is None:
            notes.append(f"{one.path.name}: has no times; assumed {DEFAULT_SPEED_M_S:g} m/s (speed_m_s)")
        with np.errstate(over="ignore"):
            steps = np.linalg.norm(np.diff(draft.position, axis=0), axis=1) / (speed or DEFAULT_SPEED_M_S)
    else:
        if speed is not None:
            notes.append(f"{one.path.name}: has times of its own, so speed_m_s is not used")
        steps = np.diff(draft.time_s)
    if draft.cuts is not None:
        steps[draft.cuts] = 0
    if (steps < 0).any():
        step = int(np.argmax(steps < 0))
        raise InputError(
            f"{draft.where(step + 1)}: time runs backwards by {-steps[step]:g} s; expected it never to fall. "
            "If a table holds several sources, name their column with columns.source"
        )
    if draft.time_s is not None and draft.cuts is None:
        return draft.time_s  # adding the steps up again would change the last bits
    return np.concatenate([[0.0], np.cumsum(steps)])


def _table(draft: RouteDraft, time_s: NDArray[np.float64]) -> RouteTable:
    if time_s[-1] > MAX_DURATION_S:
        sample = int(np.argmax(time_s > MAX_DURATION_S))
        raise InputError(
            f"{draft.where(sample)}: this is {time_s[sample]:g} s into the route; expected at most "
            f"{MAX_DURATION_S:g} s. Check time_unit, or speed_m_s"
        )
    rows = np.arange(len(time_s))
    if time_s[0] > 0:  # it waits at its first sample
        rows, time_s = np.insert(rows, 0, 0), np.insert(time_s, 0, 0.0)
    return RouteTable(
        time_s,
        draft.position[rows],
        None if draft.yaw_deg is None else draft.yaw_deg[rows],
        None if draft.pitch_deg is None else draft.pitch_deg[rows],
        {name: values[rows] for name, values in draft.measured.items()},
    )
