"""A column of times: numbers in some unit, times of day, or dates."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from wayfar.errors import Choice, Doubt, InputError
from wayfar.readers.headers import TIME
from wayfar.readers.sheet import Cells, Sheet, scaled

_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d:\d|\dT\d")
_DAY_S = 86_400
_CLOCK = re.compile(r"(?:(\d+):)?([0-5]?\d):([0-5]\d(?:\.\d+)?)")
_SINCE_1970_S = (1e9, 4e9)  # the years 2001 to 2096
_SPREADSHEET_DAYS = (36_526, 54_789)  # the years 2000 to 2050
# Spellings that pandas does not know: a decimal comma in the seconds, that of Unreal's logs, and narrow
# spaces.
_RESPELLINGS = {
    r"(:\d\d),(\d)": r"\1.\2",
    r"^(\d{4})\.(\d\d)\.(\d\d)-(\d\d)\.(\d\d)\.(\d\d):(\d+)$": r"\1-\2-\3 \4:\5:\6.\7",
    r"[\u00a0\u202f]": " ",
}


def read_times(sheet: Sheet, unit: str | None) -> tuple[NDArray[np.float64], dict[str, str | None]]:
    """Seconds since the first row, and `time_unit` as RouteTable's `settled` has it."""
    if not _DATE.search(str(sheet.cells["t"][0])):
        return _read_counts(sheet, unit)
    if unit not in (None, "s"):
        raise InputError(
            f"{sheet.where(0)}: the times are dates or times of day, so time_unit does not apply"
        )
    readings = [*date_readings(sheet.cells["t"])]
    best = min(readings, key=lambda reading: int(np.isnan(reading).sum()))
    sheet.require(
        ~np.isnan(best), "t", "a time written as in every row, best as 2024-02-01 13:45:00 or 0:12:30.5"
    )
    for other in readings:
        if not np.isnan(other).any():
            sheet.require(
                other == best, "t", "the year first, as in 2024-02-01: day and month could be either"
            )
    return best, {"time_unit": None}


def _read_counts(sheet: Sheet, unit: str | None) -> tuple[NDArray[np.float64], dict[str, str | None]]:
    values, is_stated = sheet.raw_numbers("t"), bool(unit or sheet.columns["t"].unit)
    for small in ("ms", "us", "ns") if not is_stated else ():
        if _SINCE_1970_S[0] < values[0] * float(TIME[small]) < _SINCE_1970_S[1]:
            unit, is_stated = small, True
            sheet.notes.append(f"{sheet.path.name}: its times are taken for {small} since 1970 (time_unit)")
    if not is_stated and _SPREADSHEET_DAYS[0] < values[0] < _SPREADSHEET_DAYS[1] and 0 < np.ptp(values) < 1:
        raise Doubt(
            f"{sheet.where(0)}: as seconds, these times last under one",
            Choice("time_unit", "d", "they are a spreadsheet's dates"),
            Choice("time_unit", "s", "that is so"),
        )
    with np.errstate(over="ignore"):  # the limit on a route's duration names the row
        return scaled(values - values[0], sheet.scale("t", unit)), {"time_unit": unit} if is_stated else {}


def _layouts(first: str) -> Iterator[str]:
    yield "ISO8601"
    # pandas guesses no layout from an hour past noon, so it is shown the same time before noon.
    morning = re.sub(r"(?i)\b12(?=:\d\d(:[\d.]+)? ?[AP]M)", "11", first)
    morning = re.sub(r"(?i)(?<=[\d ])[AP]M\b", "AM", morning)
    for day_first in (False,) if first[:4].isdigit() else (False, True):
        with warnings.catch_warnings(action="ignore"):  # it warns when a date overrules `dayfirst`
            if layout := guess_datetime_format(morning, dayfirst=day_first):
                yield layout


def date_readings(cells: Cells) -> Iterator[NDArray[np.float64]]:
    """Seconds from the first that is read, in each layout that it could have; NaN for a cell that has
    another."""
    texts, first = pd.Series(cells, dtype=object), next(filter(None, cells), "")
    for pattern, replacement in _RESPELLINGS.items():
        if re.search(pattern, first) or ("," in pattern and re.search(pattern, cells[-1] or "")):
            texts = texts.str.replace(pattern, replacement, regex=True)
    first = next(iter(texts.dropna()), "")
    if _CLOCK.fullmatch(first):
        yield _past_midnight(_elapsed(texts))
        return
    has_day = not re.match(r"\d\d?:\d\d", first)
    if not has_day:
        texts, first = "2000-01-01 " + texts, f"2000-01-01 {first}"
    for layout in _layouts(first):
        dates = pd.to_datetime(texts, format=layout, utc=True, errors="coerce")
        start = dates.dropna().iloc[0] if dates.notna().any() else dates
        seconds = np.array((dates - start).dt.total_seconds(), np.float64)
        yield seconds if has_day else _past_midnight(seconds)


def _elapsed(texts: "pd.Series[str]") -> NDArray[np.float64]:
    """Without hours or a fraction, 12:30 could be hours and minutes or minutes and seconds, so it is not
    read."""
    spans = texts.str.replace(",", ".").str.replace(r"^(\d+:\d+\.\d+)$", r"0:\1", regex=True)
    spans = spans.where(spans.str.count(":") == 2)
    seconds = np.array(pd.to_timedelta(spans, errors="coerce").dt.total_seconds(), np.float64)
    return np.asarray(seconds - seconds[0])


def _past_midnight(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    """A clock that falls by nearly a day has passed midnight."""
    return seconds + _DAY_S * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -0.9 * _DAY_S)
