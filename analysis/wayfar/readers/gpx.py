"""GPX: one traveller's tracks, or failing those its routes, or its waypoints."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import Choice, Doubt, InputError, suggest
from wayfar.readers.model import RouteDraft, RouteDrafts
from wayfar.readers.sheet import parse_numbers, to_cells
from wayfar.readers.times import date_readings
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.schema.inputs import RouteFile
from wayfar.text import quote

_TAGS = ("trkpt", "rtept", "wpt")  # in order of preference
# A receiver was switched off for a step that is over both of these.
_GAP_S, _GAP_TIMES_USUAL = 60, 10


@dataclass
class _Point:
    tag: str
    line: int
    run: int  # of unbroken points
    track: dict[str, str]  # its track's or route's own values
    values: dict[str, str] = field(default_factory=dict)


def _parse(path: Path, content: bytes) -> list[_Point]:
    """Names count without their prefixes, and the parser honours the encoding that the file declares."""
    parser, points, runs = expat.ParserCreate(), list[_Point](), 0
    elements: list[tuple[str, dict[str, str]]] = [("", {})]  # those that are open, with their children's text

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal runs
        tag = name.rpartition(":")[2]
        runs += tag in ("trkseg", "rte")
        elements.append((tag, attributes))
        if tag in _TAGS:
            track = next((values for above, values in elements if above in ("trk", "rte")), {})
            points.append(_Point(tag, parser.CurrentLineNumber, runs, track, attributes))

    def text(data: str) -> None:
        tag, values = elements[-1][0], elements[-2][1]
        values[tag] = values.get(tag, "") + data

    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.EndElementHandler = lambda _: elements.pop()
    try:
        parser.Parse(content.lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{path}: expected GPX: {error}") from None
    return points


def read_gpx(path: Path, content: bytes, spec: RouteFile, notes: list[str]) -> RouteDrafts:
    every = _parse(path, content)
    present = [tag for tag in _TAGS if any(point.tag == tag for point in every)]
    if not present:
        raise InputError(f"{path}: has no points; expected GPX with a track, a route or waypoints")
    tag, *unused = present
    if unused:
        notes.append(f"{path.name}: follows its <{tag}> points, and leaves out <{'> and <'.join(unused)}>")
    source = "" if spec.source is None else str(spec.source)
    named = [(point.track.get("name", "").strip(), point) for point in every if point.tag == tag]
    if not (points := [point for name, point in named if source in ("", name)]):
        hint = suggest(source, dict.fromkeys(name for name, _ in named if name))
        raise InputError(f"{path}: source is {quote(source)}, which names no track with points; {hint}")

    def where(sample: int) -> str:
        return f"{path}, line {points[sample].line}"

    cells = {
        key: to_cells(point.values.get(key) for point in points) for key in ("lon", "lat", "ele", "time")
    }
    position = np.column_stack([parse_numbers(cells[key], ".") for key in ("lon", "lat", "ele")])
    on_earth = (abs(position[:, :2]) <= [360, 90]).all(axis=1) & ~(abs(position[:, 2]) > MAX_COORDINATE_M)
    if not on_earth.all():
        raise InputError(
            f"{where(int(on_earth.argmin()))}: expected lat from -90 to 90, lon in degrees and a finite ele"
        )
    cuts, time_s = np.diff([point.run for point in points]) != 0, None
    if cells["time"].any():
        time_s = _checked(next(date_readings(cells["time"])), cuts, tag, where, spec)
    if time_s is not None and tag == "trkpt" and not spec.verbatim and len(steps := np.diff(time_s)):
        # The lower median, so that of two steps the long one does not set the standard.
        usual_s = np.quantile(steps[steps > 0], 0.5, method="lower") if (steps > 0).any() else np.inf
        cuts |= steps > max(_GAP_S, _GAP_TIMES_USUAL * usual_s)
    if cuts.any():
        notes.append(
            f"{path.name}: each break or gap is a teleport that takes no time ({cuts.sum():,} in all); "
            f"the first ends at line {points[cuts.argmax() + 1].line}"
        )
    return {
        source: RouteDraft(
            position, where, time_s, geographic=True, above_sea=True, is_planned=tag != "trkpt", cuts=cuts
        )
    }


def _checked(
    time_s: NDArray[np.float64],
    cuts: NDArray[np.bool_],
    tag: str,
    where: Callable[[int], str],
    spec: RouteFile,
) -> NDArray[np.float64] | None:
    """None if they are faulty and there is a speed to go by, or are only when each waypoint was made."""
    steps = np.diff(time_s)
    if tag != "trkpt":
        return time_s if tag == "rtept" and spec.speed_m_s is None and (steps[~cuts] > 0).all() else None
    if np.isnan(time_s).any():
        sample, fault = (
            np.isnan(time_s).argmax(),
            "expected a time such as 2024-02-01T13:45:00Z, as other points have",
        )
    elif ((steps < 0) & ~cuts).any():
        sample, fault = (
            ((steps < 0) & ~cuts).argmax() + 1,
            "time runs backwards; expected it never to fall in a segment",
        )
    else:
        return time_s
    if spec.speed_m_s is None:
        raise Doubt(
            f"{where(int(sample))}: {fault}", Choice("speed_m_s", 10, "that will do in place of its times")
        )
    return None
