"""Tables of delimited text, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wayfar.errors import InputError
from wayfar.readers.headers import Field, check_column_keys, choose_columns, find_columns
from wayfar.readers.numerals import EITHER_WAY, decimal_mark
from wayfar.readers.sheet import Sheet, to_cells
from wayfar.readers.text import quote, some
from wayfar.schema.base import MAX_OBJECTS

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 100
_HEADER_WITHIN_CHARACTERS = 1_000_000

# The sets of fields of which a table must have one.
Layouts = Sequence[Sequence[str]]


@dataclass(frozen=True)
class _Body:
    """The text under a header."""

    path: Path
    text: str
    header_line: int
    headers: list[str]
    delimiter: str

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank or a comment, with the line on which it starts."""
        reader = csv.reader(io.StringIO(self.text), delimiter=self.delimiter, skipinitialspace=True)
        line = self.header_line + 1
        try:
            for row in reader:
                if any(map(str.strip, row)) and not self._is_comment(row):
                    yield line, row
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{self.path}, line {line}: {error}; is a quote left open?") from None

    def place(self, row: int) -> str:
        return f"line {next(islice(self.rows(), row, None))[0]}"

    def _is_comment(self, row: list[str]) -> bool:
        # A full row is data, since a name may start with # too.
        return row[0].startswith("#") and len(row) < len(self.headers)


def read_sheet(
    path: Path, text: str, fields: Mapping[str, Field], layouts: Layouts, names: Mapping[str, str] | None
) -> Sheet:
    """A table's known columns. `names` gives the file's own header for some fields, if a key can say so."""
    can_map, names = names is not None, names or {}
    check_column_keys(path, names, fields)
    body = _find_header(path, text, fields, layouts, names)
    where = f"{path}, line {body.header_line}"
    columns = choose_columns(where, body.headers, fields, names)
    require_layout(where, body.headers, columns, layouts, can_map)
    if body.text.count("\n") > MAX_OBJECTS:
        raise InputError(f"{path}: expected at most {MAX_OBJECTS:,} rows")

    notes: list[str] = []
    every_column = _split_regular(body) or _split_ragged(body, notes)
    count = len(every_column[0])
    if count == 0:
        raise InputError(f"{where}: expected rows under this header")
    cells = {name: every_column[column.index] for name, column in columns.items()}
    numeric = {name: cells[name] for name in cells if not fields[name].is_text}
    mark = decimal_mark(numeric.values())
    sheet = Sheet(path, count, fields, columns, cells, body.place, mark or ".", notes, body.headers)
    if mark is None and body.delimiter != ",":
        _refuse_either_way(sheet, numeric, ".," if body.delimiter == ";" else ",")
    sheet.refuse_totals([column[-1].as_py() or "" for column in every_column])
    return sheet


def require_layout(
    where: str, headers: Sequence[str], found: Mapping[str, object], layouts: Layouts, can_map: bool = True
) -> None:
    if not _has_layout(found, layouts):
        lacking = min(([name for name in layout if name not in found] for layout in layouts), key=len)
        remedy = (
            f'give the file\'s own names as columns = {{ {lacking[0]} = "..." }}'
            if can_map
            else "rename them"
        )
        raise InputError(
            f"{where}: expected the columns {' or '.join(','.join(layout) for layout in layouts)}, but found "
            f"{some([quote(header.strip()) for header in headers], 15) or 'none'}; {remedy}"
        )


def _has_layout(found: Mapping[str, object], layouts: Layouts) -> bool:
    return any(all(name in found for name in layout) for layout in layouts)


def _find_header(
    path: Path, text: str, fields: Mapping[str, Field], layouts: Layouts, names: Mapping[str, str]
) -> _Body:
    """The first line that names enough columns; failing that, the likeliest, for the message."""
    lines = text[:_HEADER_WITHIN_CHARACTERS].split("\n")[:_HEADER_WITHIN_LINES]
    candidates = []
    # Spaces come last, or a title such as "x y of the player" would pass for the header.
    for delimiters, (number, line) in product((_DELIMITERS, " "), enumerate(lines, 1)):
        for delimiter in delimiters if line.strip() else ():
            row = [line[: csv.field_size_limit()]]
            headers = next(csv.reader(row, delimiter=delimiter, skipinitialspace=True))
            found = find_columns(headers, fields, names)
            rank = (_has_layout(found, layouts), delimiter != " " and len(headers) > 1, len(found))
            candidates.append((rank, number, headers, delimiter))
        if any(is_header for (is_header, _, _), *_ in candidates):
            break
    if not candidates:
        raise InputError(f"{path}: the file is empty; expected a header and rows")
    _, number, headers, delimiter = max(candidates, key=lambda candidate: candidate[0])
    start = sum(len(line) + 1 for line in lines[:number])
    body = _Body(path, text[start:], number, headers, delimiter)
    # A header may be written as a comment, and then its # heads no column.
    if headers[:1] == ["#"] and any(len(row) < len(headers) for _, row in islice(body.rows(), 1)):
        return replace(body, headers=headers[1:])
    return body


def _split_regular(body: _Body) -> list[pa.Array] | None:
    """The columns of a table whose rows are all as wide as its header: the quick, usual case."""
    if body.delimiter == " " or ' "' in body.text or body.text.count('"') % 2:
        return None
    names = [str(index) for index in range(len(body.headers))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=body.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [to_cells(column.combine_chunks()) for column in table.columns]
    if '"' in body.text and any(pc.any(pc.match_substring(column, "\n")).as_py() for column in columns):
        return None  # perhaps rows that an open quote took in
    if all(column.null_count for column in columns):
        filled = reduce(pc.or_, (column.is_valid() for column in columns))
        columns = [column.filter(filled) for column in columns]
    return columns


def _split_ragged(body: _Body, notes: list[str]) -> list[pa.Array]:
    width = len(body.headers)
    named = max(index for index, header in enumerate(body.headers, 1) if header.strip())
    columns: list[list[str | None]] = [[] for _ in range(width)]
    short = []
    for line, row in body.rows():
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"{body.path}, line {line}: found {len(row)} cells; expected {width}, as in the header. "
                f"A cell that holds {body.delimiter!r} needs quotes"
            )
        if any(cell.count("\n") and cell.count(body.delimiter) >= width - 1 for cell in row):
            raise InputError(
                f"{body.path}, line {line}: a quote takes in the rows below; expected it to close"
            )
        if len(row) < named:
            short.append(str(line))
        for column, cell in zip(columns, row + [""] * (width - len(row)), strict=False):
            column.append(cell)
    if body.delimiter == " " and short and len(short) == len(columns[0]):
        raise InputError(
            f"{body.path}, line {body.header_line}: this header has more words than any row has cells; "
            "expected quotes around a name with a space in it"
        )
    if short:
        notes.append(f"{body.path.name}: the cells missing at the end of line {some(short)} count as empty")
    return [to_cells(column) for column in columns]


def _refuse_either_way(sheet: Sheet, numeric: Mapping[str, pa.Array], marks: str) -> None:
    for name, cells in numeric.items():
        doubtful = pc.match_substring_regex(cells, EITHER_WAY % marks).fill_null(False)
        sheet.require(
            ~np.asarray(doubtful, np.bool_),
            name,
            "a number that reads one way: nothing in the file shows whether this mark is decimal or groups "
            "thousands. Save it without grouping, or with another number of decimals",
        )
