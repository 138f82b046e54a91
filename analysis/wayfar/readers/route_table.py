"""Routes from a table of samples, for one source or many."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.axes import ground_fields, is_geographic, read_degrees, read_points, upright
from wayfar.readers.delimited import read_sheet
from wayfar.readers.drafts import RouteDraft, RouteDrafts
from wayfar.readers.headers import ANGLE, POSITION_FIELDS, TIME, Field
from wayfar.readers.sheet import Sheet
from wayfar.readers.times import read_times
from wayfar.schema.inputs import RouteFile

_MAX_TURN_DEG = 1e9  # a recorder may count whole turns
_FEW_TELEPORTS = 3
_FIELDS = {
    "t": Field(TIME, ("time", "timestamp", "datetime")),
    **POSITION_FIELDS,
    "yaw_deg": Field(ANGLE, ("yaw",)),
    "pitch_deg": Field(ANGLE, ("pitch",)),
    "compass_deg": Field(ANGLE),
    "source": Field(is_text=True),
}


def read_route_table(path: Path, text: str, spec: RouteFile, notes: list[str]) -> RouteDrafts:
    # With no speed to go by, a time column under another name must not pass for a file without times.
    timed = [] if spec.speed_m_s else ["t"]
    layouts = [[*timed, *ground_fields(spec)], [*timed, "lon", "lat"]]
    sheet = read_sheet(path, text, _FIELDS, layouts, spec.columns)

    geographic = is_geographic(sheet, spec)
    position = upright(read_degrees(sheet, spec) if geographic else read_points(sheet, spec), spec)
    time_s = read_times(sheet, spec.time_unit) if "t" in sheet else None
    yaw_deg = _read_yaw(sheet)
    pitch_deg = _read_pitch(sheet) if "pitch_deg" in sheet else None

    def draft(rows: NDArray[np.intp]) -> RouteDraft:
        return RouteDraft(
            position[rows],
            where=lambda sample: sheet.where(int(rows[sample])),
            time_s=None if time_s is None else time_s[rows],
            geographic=geographic,
            yaw_deg=None if yaw_deg is None else yaw_deg[rows],
            pitch_deg=None if pitch_deg is None else pitch_deg[rows],
        )

    drafts = {name: draft(rows) for name, rows in _rows_by_source(sheet).items()}
    sheet.note_mixed_units(spec.unit)
    if time_s is not None and len(drafts) == 1:
        _note_shared_times(sheet, time_s, position)
    notes += sheet.notes
    return drafts


def _note_shared_times(sheet: Sheet, time_s: NDArray[np.float64], position: NDArray[np.float64]) -> None:
    jumps = int(((np.diff(time_s) == 0) & np.diff(position, axis=0).any(axis=1)).sum())
    if jumps >= max(_FEW_TELEPORTS, sheet.count / 3):
        sheet.notes.append(
            f"warning: {sheet.path.name}: {jumps:,} of {sheet.count:,} rows repeat a time, and so are "
            "teleports. Either the clock is too coarse, or these are several sources with no `source` column"
            f"{sheet.unread}"
        )


def _read_yaw(sheet: Sheet) -> NDArray[np.float64] | None:
    if "compass_deg" in sheet:
        return 90 - sheet.angles("compass_deg", _MAX_TURN_DEG)
    return sheet.angles("yaw_deg", _MAX_TURN_DEG) if "yaw_deg" in sheet else None


def _read_pitch(sheet: Sheet) -> NDArray[np.float64]:
    pitch = sheet.angles("pitch_deg", 360)
    return np.where(abs(pitch) > 180, pitch - np.copysign(360, pitch), pitch)  # engines write -10 as 350


def _rows_by_source(sheet: Sheet) -> dict[str, NDArray[np.intp]]:
    if "source" not in sheet or sheet.empty("source").all():
        return {"": np.arange(sheet.count)}
    sources = sheet.labels("source")
    sheet.require(sources.codes >= 0, "source", "a source's name, as in the other rows")
    sheet.note_lookalikes("source", sources)
    order = np.argsort(sources.codes, kind="stable")
    return dict(zip(sources.names, np.split(order, np.cumsum(np.bincount(sources.codes))[:-1]), strict=True))
