"""Numbers as people write them: with a decimal point or comma, and perhaps in groups of three digits."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUP_MARKS = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
_EVIDENCE_ROWS = 10_000

# 1,234 and 1.234 are each a whole number to some people and a fraction to others.
EITHER_WAY = r"^[+-]?[1-9]\d{0,2}[%s]\d{3}$"


def _grammar(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({_GROUP_MARKS[mark]}\d{{3}})+)"
    return rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The decimal mark, from the first cells that can be read in only one way."""
    columns = list(columns)
    for start in range(0, max(map(len, columns), default=0), _EVIDENCE_ROWS):
        cells = pa.concat_arrays([column.slice(start, _EVIDENCE_ROWS) for column in columns])
        points, commas = (pc.sum(pc.match_substring_regex(cells, _grammar(mark))).as_py() for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
    return None


def parse_numbers(cells: pa.Array, mark: str) -> NDArray[np.float64]:
    """The nearest double to each cell, or NaN where it is empty or no number."""
    if mark == ".":
        try:
            return _doubles(cells)
        except pa.ArrowInvalid:
            pass
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    cells = pc.if_else(pc.match_substring_regex(cells, _grammar(mark)), cells, None)
    return _doubles(
        pc.replace_substring(pc.replace_substring_regex(cells, _GROUP_MARKS[mark], ""), mark, ".")
    )


def _doubles(cells: pa.Array) -> NDArray[np.float64]:
    return np.array(pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False), dtype=np.float64)
