"""Numbers as people write them: with a decimal point or comma, and perhaps in groups of three digits."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_GROUP_MARKS = {".": f",{_SPACES}", ",": f".{_SPACES}"}
_PLAIN = {
    mark: str.maketrans({mark: ".", "\N{MINUS SIGN}": "-", **dict.fromkeys(groups)})
    for mark, groups in _GROUP_MARKS.items()
}
_GRAMMARS = {
    mark: re.compile(
        rf"[-+\N{{MINUS SIGN}}]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|"
        rf"[{mark}]\d+)([eE][+-]?\d+)?"
    )
    for mark, groups in _GROUP_MARKS.items()
}


def is_number(cell: str) -> bool:
    return any(grammar.fullmatch(cell.strip()) for grammar in _GRAMMARS.values())


def reads_either_way(cell: str | None, marks: str) -> bool:
    """1,234 and 1.234 are each a whole number to some people and a fraction to others."""
    return re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}", cell or "") is not None


def decimal_mark(cells: Iterable[str | None]) -> str | None:
    """From the first cells that can be read in only one way."""
    lead = 0
    for cell in filter(None, cells):
        lead += bool(_GRAMMARS["."].fullmatch(cell)) - bool(_GRAMMARS[","].fullmatch(cell))
        if abs(lead) > 100:
            break
    return None if not lead else "." if lead > 0 else ","


def parse_numbers(cells: NDArray[Any], mark: str) -> NDArray[np.float64]:
    """The nearest double to each cell, or NaN where it is empty or no number."""
    if mark == "." or cells.dtype != object:
        with suppress(ValueError):
            return cells.astype(np.float64)
    matches, plain = _GRAMMARS[mark].fullmatch, _PLAIN[mark]
    return np.array([float(cell.translate(plain)) if cell and matches(cell) else np.nan for cell in cells])
