"""Routes from a table of samples, for one source or many."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.angles import read_angles
from wayfar.readers.axes import file_axes, ground_fields, is_geographic, read_degrees, read_points, upright
from wayfar.readers.headers import ANGLE, LENGTH, POSITION_FIELDS, TIME, Field, Layouts
from wayfar.readers.model import RouteDraft, RouteDrafts
from wayfar.readers.sheet import Sheet
from wayfar.readers.tables import read_placed_sheet
from wayfar.readers.times import read_times
from wayfar.schema.inputs import RouteFile

_FIELDS = {
    "t": Field(TIME, ("time", "timestamp", "datetime", "elapsed", "game_time")),
    **POSITION_FIELDS,
    "altitude": Field(LENGTH, ("alt", "elevation", "ele", "height")),
    "yaw_deg": Field(ANGLE, ("yaw",)),
    "pitch_deg": Field(ANGLE, ("pitch",)),
    "compass_deg": Field(ANGLE),
    "source": Field(is_text=True),
}
_MEANINGFUL = (
    r"alt|altitude|elevation|height|yaw|pitch|heading|bearing|course|rot|rotation|euler|quat|quaternion"
    r"|q ?[wxyz]|forward|facing|look|fov|player|trip|session|agent|entity"
)
_TRAVEL_S = 0.5  # over which a heading is taken, so that noise does not set it


def _layouts(spec: RouteFile) -> Layouts:
    # With no speed to go by, a time column under another name must not pass for a file without times.
    timed = [] if spec.speed_m_s else ["t"]
    return [[*timed, *ground_fields(spec)], [*timed, "lon", "lat"]]


def read_route_table(path: Path, content: Any, stated: RouteFile, notes: list[str]) -> RouteDrafts:
    sheet, spec = read_placed_sheet(path, content, _FIELDS, _layouts, stated)
    geographic, has_height = is_geographic(sheet, spec), file_axes(spec)[2] in sheet
    settled: dict[str, Any] = {"up": spec.up} if spec.up or not has_height else {}
    if sheet.states_unit(spec.unit) or geographic:
        settled["unit"] = spec.unit
    position = upright((read_degrees if geographic else read_points)(sheet, spec, optional=True), spec)
    if not has_height:
        position[:, 2] = (
            sheet.coordinates("altitude", spec.unit, optional=True) if "altitude" in sheet else np.nan
        )
    elif "altitude" in sheet:
        del sheet.columns["altitude"]  # so that it is noted as unread
    time_s, timing = read_times(sheet, spec.time_unit) if "t" in sheet else (None, {"time_unit": None})
    rows_by_source = _rows_by_source(sheet)
    travel = np.zeros(sheet.count, np.complex128)
    for rows in rows_by_source.values() if "yaw_deg" in sheet else ():
        travel[rows] = _travel(position[rows], None if time_s is None else time_s[rows], geographic)
    angles = read_angles(sheet, spec, travel)
    sheet.note_unread(_MEANINGFUL)
    notes += sheet.notes
    every = RouteDraft(
        position,
        sheet.where,
        time_s,
        geographic,
        above_sea=geographic and not has_height,
        yaw_deg=angles.yaw_deg,
        pitch_deg=angles.pitch_deg,
        settled=settled | timing | angles.settled,
    )
    return {name: every.taking(rows) for name, rows in rows_by_source.items()}


def _travel(
    position: NDArray[np.float64], time_s: NDArray[np.float64] | None, geographic: bool
) -> NDArray[np.complex128]:
    """Each sample's step along the ground, with a jump cut down to the length of a brisk one."""
    east = position[:, 0] * (np.cos(np.radians(position[0, 1])) if geographic else 1)
    places, rows = east + 1j * position[:, 1], np.arange(len(position))
    ahead = rows + 1 if time_s is None else np.maximum(np.searchsorted(time_s, time_s + _TRAVEL_S), rows + 1)
    steps = np.nan_to_num(places[np.minimum(ahead, rows[-1])] - places)
    lengths = np.abs(steps)
    brisk = np.percentile(lengths[lengths > 0], 75) if lengths.any() else 1
    return np.asarray(steps / np.maximum(lengths, brisk))


def _rows_by_source(sheet: Sheet) -> dict[str, NDArray[np.intp]]:
    if "source" not in sheet or sheet.empty("source").all():
        return {"": np.arange(sheet.count)}
    sources = sheet.labels("source")
    sheet.require(sources.codes >= 0, "source", "a source's name, as in the other rows")
    sheet.note_lookalikes("source", sources)
    order = np.argsort(sources.codes, kind="stable")
    return dict(zip(sources.names, np.split(order, np.cumsum(np.bincount(sources.codes))[:-1]), strict=True))
