"""Which of a file's columns holds each field, and in what unit."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from wayfar.errors import InputError, suggest
from wayfar.readers.text import quote

# Fractions, so that 35 cm is 35 / 100 and not the slightly different 35 * 0.01.
Units = Mapping[str, Fraction]
LENGTH: Units = {
    **dict.fromkeys(("m", "metres", "meters"), Fraction(1)),
    "cm": Fraction(1, 100),
    "mm": Fraction(1, 1000),
    "km": Fraction(1000),
    **dict.fromkeys(("ft", "feet"), Fraction(3048, 10000)),
}
TIME: Units = {
    **dict.fromkeys(("s", "sec", "seconds", "utc"), Fraction(1)),
    "ms": Fraction(1, 10**3),
    "us": Fraction(1, 10**6),
    "ns": Fraction(1, 10**9),
    "min": Fraction(60),
    "h": Fraction(3600),
    "d": Fraction(86400),
}
ANGLE: Units = {**dict.fromkeys(("deg", "degrees", "°"), Fraction(1)), "rad": Fraction(180 / math.pi)}
DATA: Units = {
    **dict.fromkeys(("b", "bytes"), Fraction(1)),
    **{f"{prefix}b": Fraction(1000**power) for power, prefix in enumerate("kmg", 1)},
    **{f"{prefix}ib": Fraction(1024**power) for power, prefix in enumerate("kmg", 1)},
}

_BRACKETED = re.compile(r"(.+)[(\[]([^()\[\]]*)[)\]]")
_SUFFIXED = re.compile(r"(.+)[\s_/-](\w+)")


@dataclass(frozen=True)
class Field:
    """Something that a column can hold."""

    units: Units = field(default_factory=dict)
    aliases: tuple[str, ...] = ()  # other headers that mean it, best first
    is_text: bool = False


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str | None  # as the header states it


POSITION_FIELDS = {
    **{
        axis: Field(
            LENGTH, tuple(word + axis for word in ("center", "centre", "position", "pos", "location"))
        )
        for axis in "xyz"
    },
    "lon": Field(ANGLE, ("longitude", "lng", "long")),
    "lat": Field(ANGLE, ("latitude",)),
}


def squash(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def check_column_keys(path: object, columns: Mapping[str, str], fields: Mapping[str, Field]) -> None:
    for name in columns:
        if name not in fields:
            raise InputError(f"{path}: columns.{name} is not a column that is read; {suggest(name, fields)}")


def find_columns(
    headers: Sequence[str], fields: Mapping[str, Field], columns: Mapping[str, str]
) -> dict[str, list[Column]]:
    """For each field that is present, the columns that name it equally well."""
    whole = [squash(header) for header in headers]
    taken = {squash(header) for header in columns.values() if header}
    found = {}
    for name, wanted in fields.items():
        if columns.get(name) == "":
            continue
        split = [_split_unit(header, wanted.units) for header in headers]
        for key in map(squash, [columns[name]] if name in columns else [name, *wanted.aliases]):
            matches = [
                Column(index, headers[index].strip(), unit)
                for index, (stem, unit) in enumerate(split)
                if key in (whole[index], stem) and (name in columns or not {whole[index], stem} & taken)
            ]
            if matches:
                exact = [match for match in matches if match.header == columns.get(name)]
                found[name] = exact or matches
                break
    return found


def choose_columns(
    where: str, headers: Sequence[str], fields: Mapping[str, Field], columns: Mapping[str, str]
) -> dict[str, Column]:
    """The one column of each field that is present."""
    found = find_columns(headers, fields, columns)
    for name, header in columns.items():
        if header and name not in found:
            hint = suggest(header, [known.strip() for known in headers])
            raise InputError(f"{where}: columns.{name} names {quote(header)}, which is not there; {hint}")
    for name, (first, *others) in found.items():
        if others:
            raise InputError(
                f"{where}: both {quote(first.header)} and {quote(others[0].header)} could be {name}; "
                f"rename one, or choose with columns.{name}"
            )
        units = fields[name].units
        if units and first.unit and first.unit not in units and name not in columns:
            raise InputError(
                f"{where}: {quote(first.header)} is taken for {name}, whose unit is one of "
                f"{', '.join(units)}; say in `columns` what it holds"
            )
    return {name: matches[0] for name, matches in found.items()}


def _split_unit(header: str, units: Units) -> tuple[str, str | None]:
    header = header.strip().casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    if match := _BRACKETED.fullmatch(header):
        return squash(match[1]), match[2].strip()
    if (match := _SUFFIXED.fullmatch(header)) and match[2] in units:
        return squash(match[1]), match[2]
    return squash(header), None
