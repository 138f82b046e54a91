"""The text of Unreal's streaming generation log, from 5.0 to 5.5. Actors stay in centimetres."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wayfar.errors import InputError
from wayfar.readers.model import LoggedCell, LoggedGrid
from wayfar.readers.text import quote
from wayfar.schema.base import MAX_COORDINATE_M

# The second form is a line that was cut short, which must be refused and not passed over.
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
_GRID = re.compile(r".*\bStreaming\sGrid\W+(.+)")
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


def is_log(text: str) -> bool:
    return "ActorDescs:" in text or ("Guid:" in text and "SpatiallyLoaded:" in text)


def parse_log(path: Path, text: str) -> Log:
    log = Log()
    container = ""
    cluster: int | None = None
    transform: list[float] | None = None
    grid: str | None = None
    cell: LoggedCell | None = None
    for number, whole_line in enumerate(text.split("\n"), 1):
        line = whole_line.lstrip(" \t|-").removeprefix("[+]").strip()
        key, _, value = (part.strip() for part in line.partition(":"))
        if actor := _ACTOR.search(line):  # a dump to the editor's log has a prefix
            _add_actor(
                path,
                number,
                line[actor.start() :],
                log.containers.setdefault(container, Container()),
                cluster,
            )
        elif _CLUSTER.match(line):
            cluster = number
        elif key == "ActorDescs":
            cluster = None
        elif key == "Transform":
            transform = _numbers(f"{path}, line {number}", re.split(r"[,|]", value), 9)
        elif key == "Container":
            if transform is not None:  # an instance states its transform, then what it places
                log.instances.append(Instance(number, value, transform))
            container, cluster, transform = value, None, None
        elif heading := _GRID.match(line):
            grid, cell = heading[1].strip(), None
            log.grids.setdefault(grid, LoggedGrid())
        elif key == "Cell Bounds" and cell and (bounds := re.match(_BOX, value)):
            low_x, low_y, _, high_x, high_y, _ = _numbers(f"{path}, line {number}", [*bounds.groups()[1:]], 6)
            if 0 < high_x - low_x == high_y - low_y:
                log.cell_widths_m[cell] = (high_x - low_x) / 100
        elif grid and not cell and (stated := _grid_setting(f"{path}, line {number}", key, value)):
            log.grids[grid] = replace(log.grids[grid], **stated)
        elif line.startswith("Content of Cell "):
            cell = _read_cell(line.removeprefix("Content of Cell "), log)
        elif line.endswith(("Persistent Level", "Runtime Hash Set")):
            grid = cell = None
        elif cell and (member := _MEMBER.search(line)):
            log.cells[member[1]] = cell
    return log


def _grid_setting(where: str, key: str, value: str) -> dict[str, Any]:
    if key in _GRID_LENGTHS:
        return {_GRID_LENGTHS[key]: _numbers(where, [value], 1)[0] / 100}
    if key == "Origin":
        return {"position": tuple(cm / 100 for cm in _numbers(where, re.findall(r"=(\S+)", value), 3))}
    return {"blocks": value == "Yes"} if key == "Block Slow Loading" else {}


def _add_actor(path: Path, number: int, line: str, container: Container, cluster: int | None) -> None:
    guid = line.removeprefix("Guid:").split()[0]
    if cluster is not None:
        container.clusters[guid] = cluster
    if guid not in container.actors:
        container.actors[guid] = _read_actor(f"{path}, line {number}", line)


def _read_actor(where: str, line: str) -> Actor:
    # A label or a folder may hold anything. The label is cut out, and folders come after the keys that count.
    line = _LABEL.sub("", line)
    pairs = dict(reversed(_PAIR.findall(line)))
    boxes = [found for pattern in _BOUNDS if (found := pattern.search(line))]
    if not boxes or not pairs.get("Name"):
        raise InputError(
            f"{where}: expected a Name, and bounds as IsValid=true, Min=(X= Y= Z=), Max=(X= Y= Z=)"
        )
    box = None
    if valid := [found for found in boxes if found[1].lower() in ("true", "1")]:
        box = _numbers(where, list(valid[0].groups()[1:]), 6)
        if any(low > high for low, high in zip(box[:3], box[3:], strict=True)):
            raise InputError(f"{where}: the bounds' Min is above their Max; expected it to be no more")

    def flag(key: str, default: str = "") -> bool:
        word = pairs.get(key, default)
        if word.lower() not in _FLAGS:
            raise InputError(f"{where}: {key} is {quote(word)}; expected 1, 0, true or false")
        return _FLAGS[word.lower()]

    native_class = _short(pairs.get("NativeClass") or pairs.get("Class", ""))
    grid = pairs.get("RuntimeGrid", "None")
    return Actor(
        name=pairs["Name"],
        native_class=native_class,
        kind=_short(pairs.get("BaseClass", "")) or native_class,
        box=box,
        spatially_loaded=flag("SpatiallyLoaded"),
        editor_only=flag("EditorOnly", "0"),
        has_proxy=flag("HLODRelevant", "1"),
        grid=None if grid in ("None", "") else grid,
    )


def _short(class_path: str) -> str:
    return "" if class_path == "None" else re.split(r"[./]", class_path)[-1]


def _numbers(where: str, words: list[str], count: int) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if len(values) != count or not all(abs(value) <= MAX_COORDINATE_M * 100 for value in values):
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
