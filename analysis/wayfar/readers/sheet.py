"""Columns of text from any format, turned into checked values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wayfar.errors import InputError
from wayfar.readers.headers import LENGTH, Column, Field, squash
from wayfar.readers.model import Labels
from wayfar.readers.numerals import parse_numbers
from wayfar.readers.text import quote, some
from wayfar.schema.base import MAX_COORDINATE_M

_TOTALS = ("total", "totals", "grandtotal", "sum")
_TRUE = ("1", "1.0", "true", "yes", "y")
_FALSE = ("0", "0.0", "false", "no", "n")


@dataclass(frozen=True)
class Sheet:
    """The fields that a file has. Each is a column of trimmed text, null where a cell is empty."""

    path: Path
    count: int
    fields: Mapping[str, Field]
    columns: dict[str, Column]
    cells: dict[str, pa.Array]
    place: Callable[[int], str]  # a row's place in the file, such as "line 7"; may be slow
    decimal_mark: str = "."
    notes: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)  # all of the file's

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def where(self, row: int) -> str:
        return f"{self.path}, {self.place(row)}"

    @property
    def unread(self) -> str:
        """The end of a note on something that the file lacks, which may be there under another name."""
        read = {column.index for column in self.columns.values()}
        rest = [
            quote(name.strip())
            for index, name in enumerate(self.headers)
            if name.strip() and index not in read
        ]
        return f". `columns` can name what is not read: {some(rest, 8)}" if rest else ""

    def note_mixed_units(self, unit: str) -> None:
        """A unit in one header might be meant for the other lengths too."""
        lengths = [column for name, column in self.columns.items() if self.fields[name].units is LENGTH]
        stated = [column for column in lengths if LENGTH.get(column.unit or unit) != LENGTH[unit]]
        if stated and (bare := [quote(column.header) for column in lengths if not column.unit]):
            self.notes.append(
                f"warning: {self.path.name}: {quote(stated[0].header)} states a unit, but {some(bare)} "
                f"none; assumed {unit} there (unit)"
            )

    def require(self, good: NDArray[np.bool_], name: str, expected: str) -> None:
        """Refuses the first row that is not good."""
        if good.all():
            return
        row = int(np.argmin(good))
        cell = self.cells[name][row].as_py()
        found = "empty" if cell is None else quote(cell)
        raise InputError(f"{self.where(row)}: {self.columns[name].header} is {found}; expected {expected}")

    def refuse_totals(self, last_row: list[str]) -> None:
        """The word alone proves nothing, since an object may be called Total; a column must add up too."""
        if self.count <= 2 or not any(squash(cell) in _TOTALS for cell in last_row):
            return
        for name, cells in self.cells.items():
            if self.fields[name].is_text:
                continue
            values = parse_numbers(cells, self.decimal_mark)
            if values[-1] != 0 and np.isclose(np.nansum(values[:-1]), values[-1]):
                raise InputError(f"{self.where(self.count - 1)}: this is a row of totals; expected only data")

    def empty(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(self.cells[name].is_null(), dtype=np.bool_)

    def scale(self, name: str, unit: str | None = None) -> Fraction:
        """The size of a column's unit: its header's, or else `unit`, which a scenario's key gives."""
        units, column = self.fields[name].units, self.columns[name]
        by_key = units[unit] if unit else Fraction(1)
        by_header = units.get(column.unit or "", by_key)
        if by_key not in (1, by_header):
            raise InputError(
                f"{self.path}: the header {quote(column.header)} has a unit, but the scenario says {unit}"
            )
        return by_header

    def raw_numbers(self, name: str, *, optional: bool = False) -> NDArray[np.float64]:
        """Finite numbers in the file's unit; NaN for the empty cells of an optional column."""
        values = parse_numbers(self.cells[name], self.decimal_mark)
        expected = "a finite number" + (" with a decimal comma" if self.decimal_mark == "," else "")
        self.require(np.isfinite(values) | (optional & self.empty(name)), name, expected)
        return values

    def numbers(self, name: str, unit: str | None = None, *, optional: bool = False) -> NDArray[np.float64]:
        return scaled(self.raw_numbers(name, optional=optional), self.scale(name, unit))

    def coordinates(self, name: str, unit: str, *, optional: bool = False) -> NDArray[np.float64]:
        values = self.numbers(name, unit, optional=optional)
        self.require(~(abs(values) > MAX_COORDINATE_M), name, f"at most {MAX_COORDINATE_M:g} m either way")
        return values

    def sizes(self, name: str, unit: str) -> NDArray[np.float64]:
        """Lengths in metres; NaN where the cell, or the whole column, is absent."""
        if name not in self:
            return np.full(self.count, np.nan)
        values = self.coordinates(name, unit, optional=True)
        self.require(~(values < 0), name, "0 or more")
        return values

    def angles(self, name: str, limit_deg: float) -> NDArray[np.float64]:
        values = self.numbers(name)
        self.require(abs(values) <= limit_deg, name, f"degrees from -{limit_deg:g} to {limit_deg:g}")
        return values

    def counts(self, name: str, limit: int) -> NDArray[np.float64]:
        """Whole numbers, kept as doubles so that NaN can stand for an empty cell."""
        values = self.numbers(name, optional=True)
        if self.scale(name) != 1:
            values = np.rint(values)
        good = (values >= 0) & (values <= limit) & (values == np.floor(values))
        self.require(good | np.isnan(values), name, f"a whole number from 0 to {limit:,}")
        return values

    def flags(self, name: str) -> NDArray[np.bool_]:
        words = pc.utf8_lower(self.cells[name])
        true, false = (np.asarray(pc.is_in(words, pa.array(known)), np.bool_) for known in (_TRUE, _FALSE))
        self.require(true | false | self.empty(name), name, "true or false, yes or no, or 1 or 0")
        return true

    def labels(self, name: str) -> Labels:
        return to_labels(self.cells[name])

    def note_lookalikes(self, name: str, labels: Labels) -> None:
        """Labels are compared exactly, so one that is typed in two ways makes two groups."""
        spellings: dict[str, str] = {}
        for label in labels.names:
            if (first := spellings.setdefault(squash(label) or label, label)) != label:
                self.notes.append(
                    f"{self.path.name}: {quote(first)} and {quote(label)} each count as a {name}"
                )
                return


def scaled(values: NDArray[np.float64], scale: Fraction) -> NDArray[np.float64]:
    if scale == 1:
        return values
    with np.errstate(over="ignore"):  # the caller's range check names the row
        return values * float(scale.numerator) / float(scale.denominator)


def to_labels(cells: pa.Array | list[str | None]) -> Labels:
    """Names are numbered in the order in which they first appear."""
    encoded = pc.dictionary_encode(pa.array(cells, pa.string()) if isinstance(cells, list) else cells)
    return Labels(np.array(encoded.indices.fill_null(-1), dtype=np.int32), encoded.dictionary.to_pylist())


def to_cells(texts: pa.Array | list[str | None]) -> pa.Array:
    """Text in the form that a sheet holds."""
    trimmed = pc.utf8_trim_whitespace(pa.array(texts, pa.string()) if isinstance(texts, list) else texts)
    blank = pc.equal(trimmed, "")
    return pc.if_else(blank, None, trimmed) if pc.any(blank).as_py() else trimmed
