"""A world's objects in C, from a file or a generator."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.native.structs import ENDLESS, Arena, box_of, pointer, to_c
from wayfar.readers.model import Labels, ObjectTable
from wayfar.schema.scenario import Scenario
from wayfar.schema.world import Objects

# In the order of sim_label.
LABELS = ("kind", "grid", "data_layer", "cluster", "asset")
Bounds = tuple[tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True)
class BuiltWorld:
    native: Any  # sim_world *
    names: dict[str, list[str]]  # for each of LABELS, the text of its codes
    table: ObjectTable | None = None  # if it was read from a file

    @cached_property
    def relief(self) -> Any:
        return ffi.gc(lib.sim_relief_create(self.native), lib.sim_relief_destroy)


def _by_name(labels: Labels) -> tuple[Labels, NDArray[np.intp]]:
    """With codes in order of name, as they break ties and the order of rows must not; and the old codes."""
    order = np.array(sorted(range(len(labels.names)), key=labels.names.__getitem__), np.intp)
    codes = np.append(np.argsort(order), -1).astype(np.int32)[labels.codes]
    return Labels(codes, [labels.names[code] for code in order]), order


def _from_table(table: ObjectTable, always_loaded_above_m: float) -> tuple[Any, dict[str, list[str]]]:
    present = {label: _by_name(column) for label in LABELS if (column := getattr(table, label))}
    labels = [present[label][0] if label in present else None for label in LABELS]
    asset_bytes = None if table.asset_bytes is None else table.asset_bytes[present["asset"][1]]
    arena = Arena()
    columns = {
        "count": len(table.bytes),
        "low": pointer("wf_vec3", table.low, np.float64),
        "high": pointer("wf_vec3", table.high, np.float64),
        "bytes": pointer("int64_t", table.bytes, np.int64),
        "components": pointer("int32_t", table.components, np.int32),
        "visual_size": pointer("double", table.visual_size, np.float64),
        "always_loaded": pointer("bool", table.always_loaded, np.bool_),
        "by_center": pointer("bool", table.by_center, np.bool_),
        "hlod": pointer("bool", table.hlod, np.bool_),
        "labels": [pointer("int32_t", label.codes if label else None, np.int32) for label in labels],
        "label_counts": [len(label.names) if label else 0 for label in labels],
        "asset_bytes": pointer("int64_t", asset_bytes, np.int64),
    }
    native = lib.sim_world_from_table(arena.array("sim_table", [columns]), always_loaded_above_m)
    return native, {label: column.names for label, (column, _) in present.items()}


def build_world(spec: Objects | None, seed: int, always_loaded_above_m: float) -> BuiltWorld:
    names: dict[str, list[str]] = {label: [] for label in LABELS}
    table = None
    if spec is None:
        native = lib.sim_world_from_table(ffi.new("sim_table *"), always_loaded_above_m)
    elif spec.generate:
        generator = to_c(ffi.typeof("sim_generator"), spec.generate)
        native = lib.sim_world_generate(generator, spec.size_m, spec.count, seed, always_loaded_above_m)
        kinds = takewhile(bool, (lib.sim_generated_kind(generator, kind) for kind in count()))
        names["kind"] = [ffi.string(kind).decode() for kind in kinds]
    else:
        from wayfar.readers.inputs import read_objects  # pandas is slow to import

        table = read_objects(spec)
        native, labels = _from_table(table, always_loaded_above_m)
        names |= labels
    return BuiltWorld(ffi.gc(native, lib.sim_world_destroy), names, table)


def world_seed(scenario: Scenario) -> int:
    """0 if the objects do not depend on any seed."""
    spec = scenario.world.objects
    if spec is None or not spec.generate:
        return 0
    return scenario.seed if spec.seed is None else spec.seed


def world_bounds(scenario: Scenario, world: BuiltWorld | None) -> Bounds:
    """Around all that streams. A generated world's are known without building it."""
    terrain, spec = scenario.world.terrain, scenario.world.objects
    boxes = [box_of(world.native.bounds)] if world else []
    if spec and not world:
        boxes.append(((-spec.size_m / 2, -spec.size_m / 2, 0), (spec.size_m / 2, spec.size_m / 2, 0)))
    if terrain and terrain.planet_radius_m:
        boxes.append(((-terrain.planet_radius_m,) * 3, (terrain.planet_radius_m,) * 3))
    elif terrain:
        half = terrain.size_m / 2
        boxes.append(((-half, -half, -terrain.depth_m), (half, half, 0)))
    low = tuple(map(min, zip(ENDLESS[1], *(box[0] for box in boxes), strict=True)))
    high = tuple(map(max, zip(ENDLESS[0], *(box[1] for box in boxes), strict=True)))
    return (low, high) if low <= high else ((0, 0, 0), (0, 0, 0))
