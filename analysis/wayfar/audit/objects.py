"""A world's objects as columns, in the order of its table: their boxes, names and cells."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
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


def _text(values: NDArray[Any]) -> Any:
    return pa.array(np.round(values, 2) + 0.0).cast(pa.string())  # adding 0 clears -0


def names_of(world: BuiltWorld, rows: NDArray[Any], *, distinct: bool = False) -> Any:
    """An Arrow array. An object with no name goes by its centre and size, which outlast a change of rows.

    With `distinct`, those also follow a name that several objects share.
    """
    objects = objects_at(world, rows)
    x, y, z = map(_text, (objects["low"] + objects["high"]).T / 2)
    center = pc.binary_join_element_wise(x, y, z, ", ")
    places = pc.binary_join_element_wise(_text(objects["size_m"]), " m object at (", center, ")", "")
    if not (labels := world.table.name if world.table else None):
        return places
    codes = labels.codes[rows]
    names = pa.array(labels.names, pa.string()).take(pa.array(codes, mask=codes < 0))
    if distinct:
        shared = np.bincount(labels.codes + 1)[codes + 1] > 1
        names = pc.if_else(shared, pc.binary_join_element_wise(names, places, ", "), names)
    return pc.coalesce(names, places)
