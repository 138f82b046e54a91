"""How tall a feature is, by the tags that OpenStreetMap documents."""

import re
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.headers import LENGTH, Field
from wayfar.readers.sheet import Sheet
from wayfar.text import quote

STOREY_M = 3.0
_MOST_STOREYS = 1000
HEIGHT_FIELDS = {
    "height": Field(LENGTH, ("building:height", "est_height"), is_text=True),
    "min_height": Field(LENGTH, ("building:min_height",), is_text=True),
    "levels": Field(aliases=("building:levels",), is_text=True),
    "min_level": Field(aliases=("building:min_level",), is_text=True),
    "roof_levels": Field(is_text=True),
    "roof_height": Field(LENGTH, is_text=True),
}
_NUMBER = r"(\d+(?:[.,]\d*)?|\.\d+)"
_FEET = re.compile(rf"{_NUMBER}\s*['\u2032](?:\s*{_NUMBER}\s*(?:\"|''|\u2033))?")
_LENGTH = re.compile(rf"{_NUMBER}\s*(\w*)")


def _amount(text: str, unit_m: float) -> float:
    """Raises ValueError or KeyError for what is no amount."""
    if feet := _FEET.fullmatch(text):
        return (_amount(feet[1], 12) + _amount(feet[2] or "0", 1)) * 0.0254
    if not (length := _LENGTH.fullmatch(text)):
        raise ValueError(text)
    return float(length[1].replace(",", ".")) * (float(LENGTH[length[2].lower()]) if length[2] else unit_m)


def _column(sheet: Sheet, name: str, unit: str | None) -> NDArray[np.float64]:
    """In metres, with NaN for no value. Of several values the greatest counts, and an odd one costs a
    note."""
    if name not in sheet:
        return np.full(sheet.count, np.nan)
    labels, is_length = sheet.labels(name), bool(sheet.fields[name].units)
    unit_m = float(sheet.scale(name, unit)) if is_length else STOREY_M
    values, odd = np.full(len(labels.names) + 1, np.nan), []
    for code, text in enumerate(labels.names):
        parts = re.split(r";|(?<=\d)-", text)
        with suppress(KeyError, ValueError):
            metres = max(_amount(part.strip(), unit_m) for part in parts)
            values[code] = metres if metres <= _MOST_STOREYS * STOREY_M * 10**is_length else np.nan
        odd += [code] * (len(parts) > 1 or bool(np.isnan(values[code])))
    if odd:
        row = int(np.argmax(labels.codes == odd[0]))
        sheet.notes.append(
            f"{sheet.path.name}: {sheet.columns[name].header} is not one amount in "
            f"{np.isin(labels.codes, odd).sum():,} of the "
            f"features, as {quote(labels.names[odd[0]])} in {sheet.place(row)}; the greatest of "
            f"several is taken, or else none"
        )
    return np.asarray(values[labels.codes])


def read_heights(sheet: Sheet, unit: str | None) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each feature's bottom and top above its ground. A top that is not given is NaN."""
    given = {name: _column(sheet, name, unit) for name in HEIGHT_FIELDS}
    roof = np.nan_to_num(np.where(np.isnan(given["roof_height"]), given["roof_levels"], given["roof_height"]))
    top = np.where(np.isnan(given["height"]), given["levels"] + roof, given["height"])
    if (np.isnan(given["height"]) & ~np.isnan(top)).any():
        sheet.notes.append(f"{sheet.path.name}: assumed {STOREY_M:g} m a storey where no height is given")
    bottom = np.nan_to_num(np.where(np.isnan(given["min_height"]), given["min_level"], given["min_height"]))
    return np.where(bottom <= top, bottom, 0), top
