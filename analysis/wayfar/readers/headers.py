"""Which of a file's columns holds each field, and in what unit."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from wayfar.errors import Choice, Doubt, InputError, suggest
from wayfar.text import quote, some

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
    **dict.fromkeys(("s", "sec", "secs", "seconds", "utc"), Fraction(1)),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), Fraction(1, 10**3)),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), Fraction(1, 10**6)),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanoseconds"), Fraction(1, 10**9)),
    "min": Fraction(60),
    "h": Fraction(3600),
    "d": Fraction(86400),
}
ANGLE: Units = {
    **dict.fromkeys(("deg", "degrees", "°"), Fraction(1)),
    **dict.fromkeys(("rad", "radians"), Fraction(180 / math.pi)),
}
DATA: Units = {
    **dict.fromkeys(("b", "bytes"), Fraction(1)),
    **{f"{prefix}b": Fraction(1000**power) for power, prefix in enumerate("kmg", 1)},
    **{f"{prefix}ib": Fraction(1024**power) for power, prefix in enumerate("kmg", 1)},
}

_BRACKETED = re.compile(r"(.+)[(\[]([^()\[\]]*)[)\]]")
_SUFFIXED = re.compile(r"(.+)[\s_/-](\w+)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][A-Za-z]*$)")  # before the last word of timeMs
Names = Mapping[str, str | int]  # the scenario's `columns`
Layouts = Sequence[Sequence[str]]  # the sets of fields of which a table must have one


@dataclass(frozen=True)
class Field:
    """Something that a column can hold."""

    units: Units = field(default_factory=dict)
    aliases: tuple[str, ...] = ()  # other headers that mean it, best first
    is_text: bool = False
    is_whole: bool = False


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    unit: str | None  # as the header states it


POSITION_FIELDS = {
    **{
        axis: Field(
            LENGTH,
            tuple(
                word + axis for word in ("center", "centre", "position", "pos", "location", "loc", "world")
            ),
        )
        for axis in "xyz"
    },
    "lon": Field(ANGLE, ("longitude", "lng", "long")),
    "lat": Field(ANGLE, ("latitude",)),
}


def squash(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def find_columns(
    headers: Sequence[str], fields: Mapping[str, Field], columns: Names
) -> dict[str, list[Column]]:
    """For each field that is present, the columns that name it equally well."""
    spellings = [_spellings(header) for header in headers]
    found: dict[str, list[Column]] = {}
    # What the scenario names is found first, and is then no other field.
    for name in sorted(fields, key=lambda name: name not in columns):
        wanted, named = fields[name], columns.get(name)
        taken = {column.index for key in columns if not named for column in found.get(key, [])}
        split = [_split_unit(header, wanted.units) for header in headers]
        if isinstance(named, int):
            found |= (
                {name: [Column(named - 1, headers[named - 1].strip(), split[named - 1][1])]}
                if named <= len(headers)
                else {}
            )
            continue
        for key in map(squash, [name, *wanted.aliases] if named is None else filter(None, [named])):
            matches = [
                Column(index, headers[index].strip(), unit)
                for index, (stem, unit) in enumerate(split)
                if (key == stem or key in spellings[index]) and index not in taken
            ]
            if matches:
                found[name] = [match for match in matches if match.header == named] or matches
                break
    return found


def _spellings(header: str) -> set[str]:
    """A nested name also goes by its end: transform.position.x as position.x, and box.minX as minX."""
    parts = header.split(".")
    ends = [parts, parts[-2:], parts[-1:] if re.fullmatch("(min|max)[xyz]", squash(parts[-1])) else parts]
    return {squash("".join(end)) for end in ends}


def has_layout(found: Mapping[str, object], layouts: Layouts) -> bool:
    return any(all(name in found for name in layout) for layout in layouts)


def require_layout(
    where: str, headers: Sequence[str], found: Mapping[str, object], layouts: Layouts, can_map: bool = True
) -> None:
    if not has_layout(found, layouts):
        lacking = min(([name for name in layout if name not in found] for layout in layouts), key=len)
        remedy = (
            f'give the file\'s own names as columns = {{ {lacking[0]} = "..." }}'
            if can_map
            else "rename them"
        )
        raise InputError(
            f"{where}: expected the columns "
            f"{' or '.join(','.join(layout) for layout in layouts[:3])}, but found "
            f"{some([quote(header.strip()) for header in headers], 15) or 'none'}; {remedy}",
            f"columns.{lacking[0]}" * can_map,
        )


def choose_columns(
    where: str, headers: Sequence[str], fields: Mapping[str, Field], columns: Names
) -> dict[str, Column]:
    """The one column of each field that is present."""
    for name in columns:
        if name not in fields:
            raise InputError(f"{where}: columns.{name} is not a column that is read; {suggest(name, fields)}")
    found = find_columns(headers, fields, columns)
    for name, header in columns.items():
        if header and name not in found:
            known = [known.strip() for known in headers]
            hint = suggest(header, known) if isinstance(header, str) else f"there are {len(known)} columns"
            raise InputError(
                f"{where}: columns.{name} names {quote(str(header))}, which is not there; {hint}"
            )
    for name, (first, *others) in found.items():
        if others:
            raise Doubt(
                f"{where}: both {quote(first.header)} and {quote(others[0].header)} could be {name}",
                Choice(f"columns.{name}", first.index + 1, "it is the first"),
                Choice(f"columns.{name}", others[0].index + 1, "it is the second"),
            )
        units = fields[name].units
        if units and first.unit and first.unit not in units and name not in columns:
            raise Doubt(
                f"{where}: {quote(first.header)} is taken for {name}, whose unit is one of "
                f"{', '.join(units)}",
                Choice(f"columns.{name}", "", "it is something else"),
            )
    return {name: matches[0] for name, matches in found.items()}


def _split_unit(header: str, units: Units) -> tuple[str, str | None]:
    header = _HUMP.sub("_", header.strip()).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")
    if match := _BRACKETED.fullmatch(header):
        return squash(match[1]), match[2].strip()
    if (match := _SUFFIXED.fullmatch(header)) and match[2] in units:
        return squash(match[1]), match[2]
    if match := re.fullmatch("(time|timestamp)(ms|us|ns)", header):
        return match[1], match[2]
    return squash(header), None
