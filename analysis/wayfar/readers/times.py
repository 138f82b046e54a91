"""A table's time column: numbers in some unit, times of day, or dates."""

import re
import warnings

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from wayfar.errors import InputError
from wayfar.readers.numerals import parse_numbers
from wayfar.readers.sheet import Sheet, scaled

_CLOCK = r"^(?:(?P<h>\d+):)?(?P<m>[0-5]?\d):(?P<s>[0-5]\d(?:[.,]\d+)?)$"
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d:\d|\dT\d")
# As seconds this is beyond the year 5000, and as milliseconds since 1970 it is 1973.
_SURELY_NOT_SECONDS = 1e11
_DAY_S = 86_400
# Spellings that pandas does not know: a decimal comma in the seconds, and that of Unreal's logs.
_RESPELLINGS = {
    r"(:\d\d),(\d)": r"\1.\2",
    r"^(\d{4})\.(\d\d)\.(\d\d)-(\d\d)\.(\d\d)\.(\d\d):(\d+)$": r"\1-\2-\3 \4:\5:\6.\7",
}
_SPREADSHEET_DAYS = (36_526, 54_789)  # the years 2000 to 2050


def read_times(sheet: Sheet, unit: str) -> NDArray[np.float64]:
    """Seconds since the first row."""
    first = sheet.cells["t"][0].as_py() or ""
    if not _DATE.search(first):
        values, scale = sheet.raw_numbers("t"), sheet.scale("t", unit)
        sheet.require(
            (abs(values) < _SURELY_NOT_SECONDS) | (scale < 1),
            "t",
            'seconds; if it counts smaller units since 1970, set time_unit = "ms", "us" or "ns"',
        )
        if scale == 1 and _SPREADSHEET_DAYS[0] < values[0] < _SPREADSHEET_DAYS[1] and 0 < np.ptp(values) < 1:
            raise InputError(
                f"{sheet.where(0)}: as seconds, these times last under one; expected a longer route. "
                'If they are a spreadsheet\'s dates, set time_unit = "d"'
            )
        with np.errstate(over="ignore"):  # the limit on a route's duration names the row
            return scaled(values - values[0], scale)
    if unit != "s":
        raise InputError(
            f"{sheet.where(0)}: the times are dates or times of day, so time_unit does not apply"
        )
    return _read_clock(sheet) if re.match(_CLOCK, first) else _read_dates(sheet)


def _read_clock(sheet: Sheet) -> NDArray[np.float64]:
    parts = pc.extract_regex(pc.replace_substring(sheet.cells["t"], ",", "."), _CLOCK)
    hours, minutes, seconds = (parse_numbers(pc.struct_field(parts, part), ".") for part in "hms")
    # Without hours or a fraction, 12:30 could be hours and minutes or minutes and seconds.
    has_fraction = np.asarray(pc.match_substring_regex(sheet.cells["t"], "[.,]").fill_null(False))
    sheet.require(~np.isnan(seconds) & (~np.isnan(hours) | has_fraction), "t", "a time such as 0:12:30.5")
    whole = np.nan_to_num(hours) * 3600 + minutes * 60
    # A clock that falls by nearly a day has passed midnight.
    whole += _DAY_S * np.cumsum(np.diff(whole, prepend=whole[0]) < -0.9 * _DAY_S)
    return np.asarray(whole - whole[0] + (seconds - seconds[0]))


def _read_dates(sheet: Sheet) -> NDArray[np.float64]:
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    cells = sheet.cells["t"]
    for pattern, replacement in _RESPELLINGS.items():
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    first = cells[0].as_py()
    formats: list[str | None] = ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):  # it warns when a date overrules `dayfirst`
        for day_first in (False,) if first[:4].isdigit() else (False, True):
            formats.append(guess_datetime_format(first, dayfirst=day_first))
    cells = cells.to_pandas()
    readings = []
    for layout in filter(None, formats):
        dates = pd.to_datetime(cells, format=layout, utc=True, errors="coerce")
        readings.append(np.array((dates - dates.iloc[0]).dt.total_seconds(), np.float64))
    best = min(readings, key=lambda reading: int(np.isnan(reading).sum()))
    sheet.require(
        ~np.isnan(best), "t", "a date and time written as in every row, best as 2024-02-01 13:45:00"
    )
    for other in readings:
        if not np.isnan(other).any():
            sheet.require(
                other == best, "t", "the year first, as in 2024-02-01: day and month could be either"
            )
    return best
