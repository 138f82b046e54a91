"""A streaming generation log's actors as a world. Unreal's axes are kept, so cells match the editor's."""

import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import InputError
from wayfar.readers.model import LogFacts, LoggedCell, LoggedGrid, ObjectDraft
from wayfar.readers.sheet import to_labels
from wayfar.readers.unreal_log import Actor, Instance, Log, parse_log
from wayfar.schema.base import MAX_COORDINATE_M, MAX_OBJECTS
from wayfar.text import some

NOT_STREAMING = (
    "this map does not stream, since Enable Streaming is off in its World Settings; "
    "a run shows what it would do"
)
_HASHES = {"Runtime Hash Set", "Runtime Spatial Hash"}
_IDENTITY = [0.0] * 6 + [1.0] * 3
_BY_CENTER = ("LandscapeStreamingProxy", "InstancedFoliageActor")
# Classes whose bounds say nothing of what is drawn. A foliage patch is seen one plant at a time.
_VISUAL_SIZES_M = {
    r".*Volume|Trigger.*|.*Light|.*ReflectionCapture|Sky.*|.*Fog|VolumetricCloud|PlayerStart|TargetPoint|Note"
    r"|AmbientSound|.*CameraActor|.*NavMesh|NavLinkProxy|NavigationDataChunkActor|WorldDataLayers"
    r"|LevelInstance": 0.0,
    r"InstancedFoliageActor": 2.0,
}


def read_unreal_world(path: Path, text: str) -> ObjectDraft:
    log = parse_log(path, text)
    notes: list[str] = []
    instances = _instances(path, log, notes)
    kept = {name: _streamed(path, container.actors, notes) for name, container in log.containers.items()}
    count = sum(len(kept[instance.container]) for instance in instances)
    if not 0 < count <= MAX_OBJECTS:
        raise InputError(
            f"{path}: found {count:,} actors that are in the game; expected 1 to {MAX_OBJECTS:,}"
        )

    actors: list[Actor] = []
    names: list[str | None] = []
    clusters: list[str | None] = []
    boxes = []
    for index, instance in enumerate(instances):
        own, cluster_of = kept[instance.container], log.containers[instance.container].clusters
        sizes = Counter(cluster_of.get(guid) for guid in own)
        suffix = f"#{index}" if index else ""  # a level's actors have the same names in all its instances
        for guid, actor in own.items():
            actors.append(actor)
            names.append(actor.name + suffix)
            cluster = cluster_of.get(guid)
            clusters.append(f"line {cluster}{suffix}" if cluster and sizes[cluster] > 1 else None)
        boxes.append(_place(instance, list(own.values())))
    low, high = np.hsplit(np.concatenate(boxes), 2)

    if unbounded := [actor.name for actor in actors if actor.box is None and actor.spatially_loaded]:
        notes.append(f"{path.name}: with no valid bounds, and so always loaded: {some(unbounded)}")
    if log.odd:
        notes.append(
            f"{path.name}: {len(log.odd):,} of its actors cannot be read in full: "
            f"{some([*log.odd.values()], 3)}"
        )
    if _is_cut_short(text, log):
        notes.append(f"{path.name}: it is cut short, so it may lack actors, grids or cells")
    if _has_streaming_off(text, log, actors):
        notes.append(f"{path.name}: {NOT_STREAMING}")
    if log.unread_cells:
        notes.append(f"{path.name}: could not read a place from the cell names {some(log.unread_cells)}")
    # Some versions list streamed actors in the persistent level too, and then it tells nothing.
    persistent = log.persistent if log.cells and log.persistent.isdisjoint(log.cells) else set()
    visual_sizes = {name: _visual_size(name) for name in {actor.native_class for actor in actors}}
    labels = {
        "name": to_labels(names),
        "kind": to_labels([actor.kind or None for actor in actors]),
        "grid": to_labels([actor.grid for actor in actors]),
        "cluster": to_labels(clusters),
    }
    return ObjectDraft(
        np.ascontiguousarray(low),
        np.ascontiguousarray(high),
        labels={name: column for name, column in labels.items() if column.names},
        flags={
            "always_loaded": np.array(
                [not actor.spatially_loaded or not actor.box or actor.name in persistent for actor in actors]
            ),
            "by_center": np.array([actor.native_class in _BY_CENTER for actor in actors]),
        },
        defaults={
            "visual_size": np.array(
                [visual_sizes[actor.native_class] if actor.box else 0.0 for actor in actors]
            ),
            "hlod": np.array([actor.has_proxy for actor in actors], np.float64),
        },
        log=LogFacts(
            _logged_grids(log),
            _logged_cells(log, names),
            _is_hash_set(text, log),
            bool(_HASHES & log.sections),
        ),
        notes=notes,
    )


def _is_cut_short(text: str, log: Log) -> bool:
    """An HLOD build's log ends after its containers' instances, and in 5.0 those come first."""
    if "ActorDescs:" not in text:
        return False
    ends_early = not log.instances and not log.sections
    lacks_hash = "Persistent Level" in log.sections and not _HASHES & log.sections
    return ends_early or lacks_hash or not text.endswith("\n")


def _has_streaming_off(text: str, log: Log, actors: list[Actor]) -> bool:
    """Then the persistent level holds what should stream, and there is no cell."""
    spatial = {actor.name for actor in actors if actor.spatially_loaded and actor.box}
    if (
        log.cells
        or log.unread_cells
        or not (spatial and _HASHES & log.sections)
        or re.search(r"Cell Count +[1-9]", text)
    ):
        return False
    if log.persistent:
        return len(spatial & log.persistent) > len(spatial) / 2 and text.endswith("\n")
    count = re.search(r"Always loaded Actor Count: (\d+)", text)  # which is all that 5.1 gives
    return count is not None and int(count[1]) >= len(actors)


def _is_hash_set(text: str, log: Log) -> bool:
    """Failing a section that says, by whether its actors have the runtime bounds that came with 5.4."""
    if _HASHES & log.sections:
        return "Runtime Hash Set" in log.sections
    return re.search(r"\bRuntime(Bounds)?:", text) is not None


def _instances(path: Path, log: Log, notes: list[str]) -> list[Instance]:
    """Each placing of a container. One that the log does not place stands where its actors say."""
    placed = {instance.container for instance in log.instances}
    unplaced = [Instance(1, name, _IDENTITY) for name in log.containers if name not in placed]
    if unplaced and len(log.containers) > 1:
        notes.append(
            f"{path.name}: no transform for {some([one.container for one in unplaced])}; assumed none"
        )
    return unplaced + [instance for instance in log.instances if instance.container in log.containers]


def _streamed(path: Path, actors: dict[str, Actor], notes: list[str]) -> dict[str, Actor]:
    proxies = {guid for guid, actor in actors.items() if actor.native_class == "WorldPartitionHLOD"}
    editor_only = {guid for guid, actor in actors.items() if actor.editor_only} - proxies
    for left_out, what in ((proxies, "HLOD proxies"), (editor_only, "editor-only actors")):
        if left_out:
            notes.append(f"{path.name}: left out {len(left_out):,} {what}")
    return {guid: actor for guid, actor in actors.items() if guid not in proxies and guid not in editor_only}


def _place(instance: Instance, actors: list[Actor]) -> NDArray[np.float64]:
    """The box in metres around each actor's box, once that is scaled, turned and moved."""
    boxes = np.array([actor.box or [0.0] * 6 for actor in actors]).reshape(-1, 6)
    location, rotation, scale = np.reshape(instance.transform, (3, 3))
    matrix = _rotation(*np.radians(rotation)) * scale
    ends = boxes.reshape(-1, 2, 1, 3) * matrix  # what each end of each local axis adds to each world axis
    placed = (
        np.hstack([ends.min(axis=1).sum(axis=2) + location, ends.max(axis=1).sum(axis=2) + location]) / 100
    )
    return np.asarray(placed.clip(-MAX_COORDINATE_M, MAX_COORDINATE_M))


def _rotation(pitch: float, yaw: float, roll: float) -> NDArray[np.float64]:
    """Roll lowers +y, then pitch raises +x, then yaw turns +x towards +y."""

    def turn(angle: float, start: int, towards: int) -> NDArray[np.float64]:
        # Rounded, so that a right angle leaves a box's face exactly on a cell's edge.
        cos, sin = np.round([np.cos(angle), np.sin(angle)], 15)
        matrix = np.eye(3)
        matrix[np.ix_([start, towards], [start, towards])] = [[cos, -sin], [sin, cos]]
        return matrix

    return turn(yaw, 0, 1) @ turn(pitch, 0, 2) @ turn(roll, 2, 1)


def _visual_size(native_class: str) -> float:
    sizes = (size for pattern, size in _VISUAL_SIZES_M.items() if re.fullmatch(pattern, native_class))
    return next(sizes, np.nan)


def _grid_of(log: Log, cell: LoggedCell) -> str:
    """A cell's name may start with its map's."""
    if cell.grid in log.grids:
        return cell.grid
    maps = [name.rpartition("/")[2] + "_" for name in [log.map_name, *log.containers]]
    stated = [grid for grid in log.grids if cell.grid.endswith("_" + grid)]
    bare = [cell.grid.removeprefix(prefix) for prefix in maps if cell.grid.startswith(prefix)]
    return (bare or stated or [cell.grid])[0]


def _logged_grids(log: Log) -> dict[str, LoggedGrid]:
    """A Runtime Hash Set states no cell size, but its cells' bounds show it."""
    sizes = Counter(
        (_grid_of(log, cell), math.ldexp(width_m, -cell.promotion))
        for cell, width_m in log.cell_widths_m.items()
    )
    grids = dict(log.grids)
    for (name, size_m), _ in sizes.most_common():
        grids.setdefault(name, LoggedGrid(size_m))
    return grids


def _logged_cells(log: Log, names: list[str | None]) -> dict[int, LoggedCell]:
    cells = {cell: replace(cell, grid=_grid_of(log, cell)) for cell in set(log.cells.values())}
    return {row: cells[log.cells[name]] for row, name in enumerate(names) if name in log.cells}
