"""Tables of delimited text, as programs and spreadsheets save them."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wayfar.errors import Choice, Doubt, InputError
from wayfar.readers.headers import (
    Field,
    Layouts,
    Names,
    choose_columns,
    find_columns,
    has_layout,
    require_layout,
)
from wayfar.readers.sheet import Cells, Sheet, decimal_mark, is_number, to_cells, with_decimal_mark
from wayfar.text import some

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 100
_HEADER_WITHIN_CHARACTERS = 1_000_000
_EVIDENCE_ROWS = 1000  # in which the decimal mark is sought
_COMMENT = re.compile(r"^#(?!(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)).*", re.MULTILINE)  # no error cell
_UNDERLINE = re.compile(r"[-=|+ \t]*--[-=|+ \t]*$", re.MULTILINE)  # as a shell prints under a header


class _Pieces(io.TextIOBase):
    """A line and then the end of a text, as one file. StringIO would copy them, at four bytes a character."""

    def __init__(self, first: str, text: str, start: int) -> None:
        self._pieces = chain([first], (text[at : at + 2**18] for at in range(start, len(text), 2**18)))

    def read(self, _size: int | None = -1) -> str:
        return next(self._pieces, "")


@dataclass(frozen=True)
class _Body:
    """The text under a header, with its comments blanked."""

    path: Path
    whole: str
    start: int  # of the body within `whole`, which is too large to copy without need
    header_line: int
    headers: list[str]
    delimiter: str

    @property
    def text(self) -> str:
        return self.whole[self.start :]

    @property
    def has_quotes(self) -> bool:
        return self.whole.find('"', self.start) >= 0

    def parse(self, as_text: Collection[int], mark: str = ".", rows: int | None = None) -> pd.DataFrame:
        """A row for each line, blank ones too. A column is text if it is asked for so, or is not all
        numbers."""
        options: dict[str, Any] = {
            "sep": r"\s+" if self.delimiter == " " else self.delimiter,
            "header": None,
            "dtype": dict.fromkeys(as_text, object),
            "decimal": "." if mark == self.delimiter else mark,
            "nrows": rows,
            "skip_blank_lines": False,
            "skipinitialspace": True,
            "keep_default_na": False,
            "na_values": [""],
        }
        # A first row as wide as the header tells the parser how wide a row may be.
        rows_text: Any = _Pieces(self.delimiter.join("0" * len(self.headers)) + "\n", self.whole, self.start)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table: pd.DataFrame = pd.read_csv(rows_text, **options)
        return table.iloc[1:]

    def line_of(self, row: int) -> int:
        """From a row of `parse`, counted from 1. A quoted cell may hold line breaks."""
        earlier: Any = (
            self.parse(range(len(self.headers)), rows=row).to_numpy().ravel() if self.has_quotes else []
        )
        return self.header_line + row + sum(cell.count("\n") for cell in earlier if isinstance(cell, str))

    def explain(self, error: pd.errors.ParserError) -> InputError:
        if wide := re.search(r"line (\d+), saw (\d+)", str(error)):
            return InputError(
                f"{self.path}, line {self.line_of(int(wide[1]) - 1)}: found {wide[2]} cells; expected "
                f"{len(self.headers)}, as in the header. A cell that holds {self.delimiter!r} needs quotes"
            )
        row = re.search(r"row (\d+)", str(error))
        line = f", line {self.line_of(int(row[1]))}" if row else ""
        return InputError(f"{self.path}{line}: a quote takes in the rows below; expected it to close")


def _split(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])


def _rows_of_numbers(lines: list[str]) -> Iterator[tuple[int, list[str], str]]:
    """Each line that is half numbers or more, with its cells and their delimiter."""
    for number, line in enumerate(lines, 1):
        # Commas come late, as they may be decimal.
        for delimiter in ";\t|, " if not line.startswith("#") else "":
            cells = _split(line, delimiter)
            if sum(map(is_number, cells)) >= max(2, len([*filter(None, cells)]) / 2):
                yield number, cells, delimiter
                break


def suggest_places(where: str, cells: list[str], layouts: Layouts) -> Doubt:
    """For a table with no header, whose first row is `cells`."""
    order = ["t"] * ("t" in layouts[0]) + ["x", "y", "z"]
    places = [place for place, cell in enumerate(cells, 1) if is_number(cell) or re.search(r"\d:\d\d", cell)]
    return Doubt(
        f"{where}: this table has no header",
        Choice("columns", dict(zip(order, places, strict=False)), "that is their order"),
    )


def _find_header(
    path: Path, lines: list[str], fields: Mapping[str, Field], layouts: Layouts, names: Names
) -> tuple[int, list[str], str]:
    """Its line, cells and delimiter. Failing one that names enough columns, the likeliest, for the
    message."""
    first_row = next(_rows_of_numbers(lines), None)
    if first_row and any(isinstance(place, int) for place in names.values()):
        number, cells, delimiter = first_row
        above = _split(lines[number - 2].lstrip("# "), delimiter) if number > 1 else []
        return number - 1, above if len(above) == len(cells) else [""] * len(cells), delimiter
    candidates = []
    # Spaces come last, or a title such as "x y of the player" would pass for the header.
    for delimiters, (number, line) in product((_DELIMITERS, " "), enumerate(lines, 1)):
        for delimiter in delimiters if line.strip() else ():
            headers = _split(line, delimiter)
            found = find_columns(headers, fields, names)
            rank = (has_layout(found, layouts), delimiter != " " and len(headers) > 1, len(found))
            candidates.append((rank, number, headers, delimiter))
        if any(is_header for (is_header, _, _), *_ in candidates):
            break
    if not candidates:
        raise InputError(f"{path}: the file is empty; expected a header and rows")
    rank, number, headers, delimiter = max(candidates, key=lambda candidate: candidate[0])
    if first_row and not rank[0]:
        above = [line for line in lines[: first_row[0] - 1] if line.strip()][-1:]
        if not above or len(_split(above[0].lstrip("# "), first_row[2])) != len(first_row[1]):
            raise suggest_places(f"{path}, line {first_row[0]}", first_row[1], layouts)
    # A header may be written as a comment, and then its # heads no column.
    if headers[:1] == ["#"] and first_row and len(first_row[1]) < len(headers):
        headers = headers[1:]
    return number, headers, delimiter


def _body_of(
    path: Path, text: str, header: tuple[int, list[str], str], lines: list[str], notes: list[str]
) -> _Body:
    number, headers, delimiter = header
    start = sum(len(line) + 1 for line in lines[:number])
    start = underline.end() if (underline := _UNDERLINE.match(text, start)) else start
    if (zero := text.find("\0", start)) >= 0:
        line = number + 1 + text.count("\n", start, zero)
        raise InputError(f"{path}, line {line}: found a zero byte; expected text")
    if text.find("#", start) >= 0 and (comments := _COMMENT.findall(text, start)):
        if rows := sum(len(_split(line, delimiter)) == len(headers) for line in comments):
            notes.append(f"{path.name}: rows that start with # are comments, and are left out: {rows:,}")
        text, start = _COMMENT.sub("", text[start:]), 0
    if delimiter != " " and (text.find(f"{delimiter}\n", start) >= 0 or text.endswith(delimiter)):
        # A spreadsheet pads its rows, and the parser would count that as cells.
        mark = re.escape(delimiter)
        padded = rf"(?m)^((?:[^{mark}\n]*+{mark}){{{len(headers) - 1},}}?[^{mark}\n]*+){mark}++$"
        text, start = re.sub(padded, r"\1", text[start:]), 0
    return _Body(path, text, start, number, headers, delimiter)


def _check_widths(body: _Body, table: pd.DataFrame, notes: list[str]) -> None:
    named = max(
        (place for place, header in enumerate(body.headers) if header.strip()), default=len(body.headers) - 1
    )
    lacks_last = table[named].isna()
    if body.has_quotes and table.index[-1] < body.text.rstrip().count("\n") + 1:
        for row, *cells in table.select_dtypes(exclude="number").itertuples():
            if any("\n" in cell and cell.count(body.delimiter) >= named for cell in map(str, cells)):
                raise InputError(
                    f"{body.path}, line {body.line_of(row)}: a quote takes in the rows below; "
                    f"expected it to close"
                )
    elif body.delimiter == " " and lacks_last.all():
        raise InputError(
            f"{body.path}, line {body.header_line}: this header has more words than any row has cells; "
            "expected quotes around a name with a space in it"
        )
    elif lacks_last.any():
        lines = body.text.split("\n")
        rows = [
            row
            for row in table.index[lacks_last]
            if body.delimiter == " " or lines[row - 1].count(body.delimiter) < named
        ]
        if short := [str(body.header_line + row) for row in rows]:
            notes.append(
                f"{body.path.name}: the cells missing at the end of line {some(short)} count as empty"
            )


def read_delimited(
    path: Path,
    text: str,
    fields: Mapping[str, Field],
    layouts: Layouts,
    names: Names | None,
    decimal: str | None = None,
) -> Sheet:
    """A table's known columns. `names` gives the file's own header for some fields, if a key can say so."""
    lines, notes = text[:_HEADER_WITHIN_CHARACTERS].split("\n")[:_HEADER_WITHIN_LINES], list[str]()
    header = _find_header(path, lines, fields, layouts, names or {})
    where = f"{path}, line {max(header[0], 1)}"
    headers = [name or f"column {place}" * (not any(header[1])) for place, name in enumerate(header[1], 1)]
    columns = choose_columns(where, headers, fields, names or {})
    require_layout(where, headers, columns, layouts, can_map=names is not None)
    body, every = _body_of(path, text, header, lines, notes), range(len(headers))
    texts = {column.index for name, column in columns.items() if fields[name].is_text}
    numeric = {column.index for column in columns.values()} - texts
    try:
        # Numbers are parsed as such, which is quick, once their decimal mark is known. Otherwise it is sought
        # in all.
        head = body.parse(every, rows=_EVIDENCE_ROWS)[[*numeric]].to_numpy().ravel()
        mark = decimal or decimal_mark(to_cells(head))
        table = body.parse(texts, mark or ".")
        is_parsed = {index: table[index].dtype.kind in ("iuf" if mark else "iu") for index in numeric}
        if not all(is_parsed.values()) or mark == body.delimiter:
            table = body.parse(
                texts | {index for index in numeric if not is_parsed[index] or mark == body.delimiter},
                mark or ".",
            )
    except pd.errors.ParserError as error:
        raise body.explain(error) from None
    if (table := table.dropna(how="all")).empty:
        raise InputError(f"{where}: expected rows under this header")
    _check_widths(body, table, notes)

    def cells_of(column: "pd.Series[Any]") -> Cells:
        return to_cells(column.to_numpy()) if column.dtype == object else column.to_numpy(np.float64)

    rows = table.index
    sheet = Sheet(
        path,
        len(rows),
        fields,
        columns,
        {name: cells_of(table[column.index]) for name, column in columns.items()},
        place=lambda row: f"line {body.line_of(rows[row])}",
        notes=notes,
        headers=headers,
        as_written=lambda name: cells_of(body.parse(every).loc[rows, columns[name].index]),
    )
    sheet = with_decimal_mark(sheet, mark, {",": "", ";": ".,"}.get(body.delimiter, ","))
    sheet.refuse_totals(map(str, table.iloc[-1]))
    return sheet
