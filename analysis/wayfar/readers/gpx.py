"""GPX: one traveller's tracks, or failing those its routes, or its waypoints."""

import re
from collections.abc import Callable
from datetime import UTC
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import InputError, suggest
from wayfar.readers.drafts import RouteDraft, RouteDrafts
from wayfar.readers.geography import frame_around, to_metres
from wayfar.readers.text import quote
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.schema.inputs import RouteFile

# A step is a gap or a jump if it is over both the floor and this many times the file's usual step.
_UNUSUAL = 10
_GAP_FLOOR_S = 60.0
_JUMP_FLOOR_M_S = 100.0
_JUMP_FLOOR_M = 2000.0  # with no times


def read_gpx(path: Path, text: str, spec: RouteFile, notes: list[str]) -> RouteDrafts:
    tag, runs = _runs(path, text, notes)
    source = "" if spec.source is None else str(spec.source)
    every = [(run, name, point) for run, (name, points) in enumerate(runs) for point in points]
    numbers = [number for number, (_, name, _) in enumerate(every) if source in ("", name)]
    if not numbers:
        hint = suggest(source, dict.fromkeys(name for name, _ in runs if name))
        raise InputError(f"{path}: source is {quote(source)}, which names no track with points; {hint}")
    points = [every[number][2] for number in numbers]

    def where(sample: int) -> str:
        tags = (
            found for found in re.finditer(rf"(?s)<!--.*?-->|<(\w+:)?{tag}\b", text) if found[0][1] != "!"
        )
        offset = next(islice(tags, numbers[sample], None)).start()
        line = text.count("\n", 0, offset) + 1
        return f"{path}, line {line}"

    position = np.array([(point.longitude, point.latitude, point.elevation or 0) for point in points], float)
    on_earth = (abs(position) <= [360, 90, MAX_COORDINATE_M]).all(axis=1)
    if not on_earth.all():
        raise InputError(
            f"{where(int(on_earth.argmin()))}: expected lat from -90 to 90, lon in degrees and a finite ele"
        )
    _fill_elevations(path, position, np.array([point.elevation is not None for point in points]), notes)

    cuts = np.diff([every[number][0] for number in numbers]) != 0
    time_s = _read_times(points, cuts, where, spec) if tag == "trkpt" else None
    if tag == "trkpt":  # the points of a route may well be far apart
        cuts |= _gaps_and_jumps(position, time_s)
    if cuts.any():
        notes.append(
            f"{path.name}: each break, gap or jump is a teleport that takes no time ({cuts.sum():,} in all); "
            f"the first ends at {where(int(cuts.argmax()) + 1).rpartition(', ')[2]}"
        )
    return {source: RouteDraft(position, where, time_s, geographic=True, above_sea=True, cuts=cuts)}


def _runs(path: Path, text: str, notes: list[str]) -> tuple[str, list[tuple[str | None, list[Any]]]]:
    """The tag of the points that are followed, and each unbroken run of them with its track's name."""
    import gpxpy
    import gpxpy.gpx

    try:
        gpx = gpxpy.parse(text)
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise InputError(f"{path}: expected GPX: {error}") from None
    by_tag: dict[str, list[tuple[str | None, list[Any]]]] = {
        "trkpt": [(track.name, segment.points) for track in gpx.tracks for segment in track.segments],
        "rtept": [(route.name, route.points) for route in gpx.routes],
        "wpt": [(None, gpx.waypoints)],
    }
    present = [tag for tag, runs in by_tag.items() if any(points for _, points in runs)]
    if not present:
        raise InputError(f"{path}: has no points; expected a track, a route or waypoints")
    tag, *unused = present
    if unused:
        notes.append(f"{path.name}: follows its <{tag}> points, and leaves out <{'> and <'.join(unused)}>")
    return tag, by_tag[tag]


def _read_times(
    points: list[Any], cuts: NDArray[np.bool_], where: Callable[[int], str], spec: RouteFile
) -> NDArray[np.float64] | None:
    """Seconds from the first point; None with no times, or with faulty ones and a speed to go by."""
    moments = [point.time and point.time.replace(tzinfo=point.time.tzinfo or UTC) for point in points]
    if not any(moments):
        return None
    if None in moments:
        sample, fault = (
            moments.index(None),
            "expected a time such as 2024-02-01T13:45:00Z, as other points have",
        )
    else:
        time_s = np.array([(moment - moments[0]).total_seconds() for moment in moments])
        falls = (np.diff(time_s) < 0) & ~cuts
        if not falls.any():
            return time_s
        sample, fault = int(falls.argmax()) + 1, "time runs backwards; expected it never to fall in a segment"
    if spec.speed_m_s is None:
        raise InputError(f"{where(sample)}: {fault}. Set speed_m_s to go without the file's times")
    return None


def _fill_elevations(
    path: Path, position: NDArray[np.float64], given: NDArray[np.bool_], notes: list[str]
) -> None:
    if given.any() and not given.all():
        position[:, 2] = np.interp(np.arange(len(given)), np.flatnonzero(given), position[given, 2])
        notes.append(f"{path.name}: {(~given).sum():,} points have no elevation; interpolated")


def _unusual(values: NDArray[np.float64], usual: NDArray[np.bool_], floor: float) -> NDArray[np.bool_]:
    # The lower median, so that of two steps the long one does not set the standard.
    typical = np.quantile(values[usual], 0.5, method="lower") if usual.any() else np.inf
    return np.asarray(values > max(floor, _UNUSUAL * typical))


def _gaps_and_jumps(degrees: NDArray[np.float64], time_s: NDArray[np.float64] | None) -> NDArray[np.bool_]:
    metres = np.linalg.norm(np.diff(to_metres(degrees, frame_around(degrees))[:, :2], axis=0), axis=1)
    if time_s is None:
        return _unusual(metres, metres > 0, _JUMP_FLOOR_M)
    seconds = np.diff(time_s)
    moving = (seconds > 0) & (metres > 0)
    speeds = np.divide(metres, seconds, out=np.zeros_like(metres), where=moving)
    return _unusual(seconds, moving, _GAP_FLOOR_S) | _unusual(speeds, moving, _JUMP_FLOOR_M_S)
