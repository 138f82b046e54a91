"""A world's objects as columns, in the order of its table: their boxes, names and cells."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.simulation.structs import view
from wayfar.simulation.world import BuiltWorld

_OBJECT = np.dtype([("low", "f8", 3), ("high", "f8", 3), ("size_m", "f8"), ("bytes", "i8")])
ADDRESS = np.dtype(
    [("cell_x", "i8"), ("cell_y", "i8"), ("cell_z", "i8"), ("grid", "i4"), ("promotion", "i4")]
)


def objects_at(world: BuiltWorld, rows: NDArray[Any] | slice) -> NDArray[Any]:
    """With the fields of sim_object."""
    native = world.native
    index_of_row = np.empty(native.count, np.int32)
    index_of_row[view(native.rows, native.count, np.int32)] = np.arange(native.count)
    return np.asarray(view(native.objects, native.count, _OBJECT)[index_of_row[rows]])


def addresses_of(world: BuiltWorld, grids: Any) -> NDArray[Any]:
    """With the fields of sim_address."""
    addresses = np.zeros(world.native.count, ADDRESS)
    lib.sim_audit_addresses(world.native, grids, len(grids), ffi.from_buffer("sim_address[]", addresses))
    return addresses


def _text(value: float) -> str:
    return repr(value).removesuffix(".0")


def names_of(world: BuiltWorld, rows: NDArray[Any], *, distinct: bool = False) -> list[str]:
    """An object with no name goes by its centre and size, which outlast a change of rows.

    With `distinct`, those also follow a name that several objects share.
    """
    objects, labels = objects_at(world, rows), world.table.name if world.table else None
    numbers = (
        np.round(np.column_stack([objects["size_m"], (objects["low"] + objects["high"]) / 2]), 2) + 0.0
    )  # clears -0
    codes = labels.codes[rows] if labels else np.full(len(rows), -1)
    shared = (
        np.bincount(labels.codes + 1)[codes + 1] > 1 if labels and distinct else np.zeros(len(rows), np.bool_)
    )
    names = []
    for code, is_shared, values in zip(codes.tolist(), shared.tolist(), numbers.tolist(), strict=True):
        name = labels.names[code] if labels and code >= 0 else ""
        place = "" if name and not is_shared else "{} m object at ({}, {}, {})".format(*map(_text, values))
        names.append(", ".join(filter(None, [name, place])))
    return names
