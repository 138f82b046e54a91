"""The text of Unreal's streaming generation log, from 5.0 on. Actors stay in centimetres."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wayfar.errors import InputError
from wayfar.readers.model import LoggedCell, LoggedGrid
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.text import quote

# The second form is a line that was cut short, which must be noted and not passed over.
_ACTOR = re.compile(r"\bGuid:\w+ .*\b(?:Name|\w*Class):|^Guid:\w+")
_MEMBER = re.compile(r"PersistentLevel\.(\S+)")
_PAIR = re.compile(r"(?:^|(?<=[\s(]))([A-Za-z]+):(\S*)")
_CORNER = r"\(X=(\S+) Y=(\S+) Z=([^\s)]+)\)"
_BOX = rf"IsValid=(\w+), Min={_CORNER}, Max={_CORNER}"
# Runtime bounds first, since they are what streams.
_BOUNDS = [
    re.compile(prefix + _BOX) for prefix in (r"\bRuntime(?:Bounds)?:", r"\bBounds:", r"\bEditor(?:Bounds)?:")
]
_LABEL = re.compile(r"\bLabel:.*?(?= SpatiallyLoaded:)")
_CLUSTER = re.compile(r"\[\s*\d+\]$")
_SECTION = re.compile(
    r"(.*) - (Persistent Level|Runtime Hash Set|Runtime Spatial Hash)(?: - Streaming Grid - (.+))?"
)
_TREE = " \t|-"
_FARTHEST_CM = MAX_COORDINATE_M * 100
_CELL_NAMES = [
    re.compile(r"(?P<grid>.+)_L(?P<level>\d+)_X(?P<x>-?\d+)_Y(?P<y>-?\d+)(?:_Z(?P<z>-?\d+))?(?:_\w+)?"),
    re.compile(r"(?P<grid>.+)_(?P<x>-?\d+)_(?P<y>-?\d+)_(?P<z>-?\d+)_(?P<level>\d+)(?:_\w+)?"),
]
_GRID_LENGTHS = {"Cell Size": "cell_size_m", "Loading Range": "range_m"}
_FLAGS = {"1": True, "true": True, "0": False, "false": False}


@dataclass(frozen=True)
class Actor:
    name: str
    native_class: str
    kind: str  # its Blueprint's class if it has one
    box: list[float] | None  # three minima, then three maxima
    spatially_loaded: bool
    editor_only: bool
    has_proxy: bool
    grid: str | None


@dataclass
class Container:
    """A map or a level instance's level."""

    actors: dict[str, Actor] = field(default_factory=dict)  # by GUID
    clusters: dict[str, int] = field(default_factory=dict)  # by GUID, the line that heads its cluster


@dataclass(frozen=True)
class Instance:
    line: int
    container: str
    transform: list[float]  # location; pitch, yaw and roll; scale


@dataclass
class Log:
    containers: dict[str, Container] = field(default_factory=dict)
    instances: list[Instance] = field(default_factory=list)
    grids: dict[str, LoggedGrid] = field(default_factory=dict)
    cells: dict[str, LoggedCell] = field(default_factory=dict)  # by actor name; grids may have a map's prefix
    unread_cells: list[str] = field(default_factory=list)
    cell_widths_m: dict[LoggedCell, float] = field(default_factory=dict)  # where square bounds are stated
    map_name: str = ""  # as its sections have it, which starts its cells' names
    sections: set[str] = field(default_factory=set)
    persistent: set[str] = field(default_factory=set)  # the actors that the persistent level lists
    odd: dict[str, str] = field(default_factory=dict)  # what is wrong with an actor, by its GUID


def is_log(text: str) -> bool:
    return "ActorDescs:" in text or ("Guid:" in text and "SpatiallyLoaded:" in text)


def parse_log(path: Path, text: str) -> Log:
    """A last line with no end was cut short, unless it is an actor's that reaches its flags."""
    log, lines = Log(), text.split("\n")
    if not re.search(r"Guid:.* HLODRelevant:\w+ |^\S*\s*Guid:\w+ .*\)$", lines[-1]) and len(lines) > 1:
        lines.pop()
    container, section, previous = "", "", ""
    cluster: int | None = None
    transform: list[float] | None = None
    grid: str | None = None
    cell: LoggedCell | None = None
    for number, whole_line in enumerate(lines, 1):
        line, where = whole_line.lstrip(_TREE).removeprefix("[+]").strip(), f"{path}, line {number}"
        key, _, value = (part.strip() for part in line.partition(":"))
        if actor := _ACTOR.search(line):  # a dump to the editor's log has a prefix
            _add_actor(number, line[actor.start() :], log, container, cluster)
        elif _CLUSTER.match(line):
            cluster = number
        elif key == "ActorDescs":
            cluster = None
        elif heading := _SECTION.fullmatch(line):
            log.map_name, section, grid, cell = heading[1], heading[2], heading[3], None
            log.sections.add(section)
        elif key == "Transform" and not section:
            transform = _numbers(where, re.split(r"[,|]", value), 9)
        elif key == "Container" and not section:
            if transform is not None:  # an instance states its transform, then what it places
                log.instances.append(Instance(number, value, transform))
            container, cluster, transform = value, None, None
        elif key == "Cell Bounds" and cell and (bounds := re.match(_BOX, value)):
            low_x, low_y, _, high_x, high_y, _ = _numbers(where, [*bounds.groups()[1:]], 6)
            if 0 < high_x - low_x == high_y - low_y:
                log.cell_widths_m[cell] = (high_x - low_x) / 100
        elif section == "Runtime Spatial Hash" and (stated := _grid_setting(where, key, value)):
            # From 5.5 a grid has no heading, but its name stands above its first setting.
            if ":" not in previous and not _SECTION.fullmatch(previous) and previous:
                grid, cell = previous, None
            if grid and not cell:
                log.grids[grid] = replace(log.grids.get(grid, LoggedGrid()), **stated)
        elif line.startswith("Content of Cell "):
            cell = _read_cell(line.removeprefix("Content of Cell "), log)
        elif (member := _MEMBER.search(line)) and cell:
            log.cells[member[1]] = cell
        elif member and section == "Persistent Level":
            log.persistent.add(member[1])
        previous = line or previous
    return log


def _grid_setting(where: str, key: str, value: str) -> dict[str, Any]:
    if key in _GRID_LENGTHS:
        return {_GRID_LENGTHS[key]: _numbers(where, [value], 1)[0] / 100}
    if key == "Origin":
        return {"position": tuple(cm / 100 for cm in _numbers(where, re.findall(r"=(\S+)", value), 3))}
    return {"blocks": value == "Yes"} if key == "Block Slow Loading" else {}


def _add_actor(number: int, line: str, log: Log, container_name: str, cluster: int | None) -> None:
    container, guid = (
        log.containers.setdefault(container_name, Container()),
        line.removeprefix("Guid:").split()[0],
    )
    if cluster is not None:
        container.clusters[guid] = cluster
    if guid in container.actors:
        return
    faults: list[str] = []
    if actor := _read_actor(line, faults):
        container.actors[guid] = actor
        log.odd.pop(guid, None)
    if faults:
        log.odd.setdefault(guid, f"line {number} {faults[0]}")


def _read_box(line: str, faults: list[str]) -> list[float] | None:
    """A light may span more than any coordinate, which means everywhere."""
    valid = [found for pattern in _BOUNDS if (found := pattern.search(line)) and _FLAGS.get(found[1].lower())]
    if not valid:
        faults += ["has bounds that cannot be read"] * (not re.search(r"Invalid|IsValid=(false|0)", line))
        return None
    with suppress(ValueError):
        box = [float(word) for word in valid[0].groups()[1:]]
        if all(low <= high for low, high in zip(box[:3], box[3:], strict=True)):
            return [max(-_FARTHEST_CM, min(value, _FARTHEST_CM)) for value in box]
    faults.append("has bounds that are no box")
    return None


def _read_actor(line: str, faults: list[str]) -> Actor | None:
    # A label or a folder may hold anything. The label is cut out, and folders come after the keys that count.
    line = _LABEL.sub("", line)
    pairs = dict(reversed(_PAIR.findall(line)))
    if not pairs.get("Name"):
        faults.append("has no Name, and is left out")
        return None

    def flag(key: str, usual: bool) -> bool:
        word = pairs.get(key, str(usual))
        faults.extend([f"has {key}:{quote(word)}"] * (word.lower() not in _FLAGS))
        return _FLAGS.get(word.lower(), usual)

    native_class = _short(pairs.get("NativeClass") or pairs.get("Class", ""))
    grid = pairs.get("RuntimeGrid", "None")
    return Actor(
        name=pairs["Name"],
        native_class=native_class,
        kind=_short(pairs.get("BaseClass", "")) or native_class,
        box=_read_box(line, faults),
        spatially_loaded=flag("SpatiallyLoaded", True),
        editor_only=flag("EditorOnly", False),
        has_proxy=flag("HLODRelevant", True),
        grid=None if grid in ("None", "") else grid,
    )


def _short(class_path: str) -> str:
    return "" if class_path == "None" else re.split(r"[./]", class_path)[-1]


def _numbers(where: str, words: list[str], count: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) <= _FARTHEST_CM for value in values):
        raise InputError(
            f"{where}: found {quote(' '.join(words))}; expected {count} numbers within {MAX_COORDINATE_M:g} m"
        )
    return values


def _read_cell(heading: str, log: Log) -> LoggedCell | None:
    name = heading.split()[0]
    for pattern in _CELL_NAMES:
        if parts := pattern.fullmatch(name):
            z = None if parts["z"] is None else int(parts["z"])
            return LoggedCell(parts["grid"], int(parts["level"]), int(parts["x"]), int(parts["y"]), z)
    log.unread_cells.append(name)
    return None
