"""The one way in which keys reach C: a table's fields are copied to a struct's fields of the same names."""

import math
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.schema.base import Table

Fields = dict[str, Any]
EXTENSION = Path(str(sys.modules["wayfar._native"].__file__))


def to_c(c_type: Any, value: Any) -> Any:
    """A name becomes the enum constant that ends in it, and `inf` the largest count."""
    if c_type.kind == "enum" and isinstance(value, str):
        (code,) = (code for name, code in c_type.relements.items() if name.endswith(f"_{value.upper()}"))
        return code
    if c_type is ffi.typeof("int32_t"):
        return int(min(value, lib.WF_UNLIMITED))
    return value


def fields(struct: str, table: Table, /, python_only: Collection[str] = (), **derived: Any) -> Fields:
    """A struct's initializer. `derived` gives the fields that are not plain copies.

    It is a bug, and every run shows it, if either side has a field that the other lacks.
    """
    types = {name: field.type for name, field in ffi.typeof(struct).fields}
    values = {key: value for key, value in table if key not in python_only} | derived
    if unmatched := types.keys() ^ values.keys():
        raise TypeError(f"{struct} and {type(table).__name__} differ in {sorted(unmatched)}")
    return {name: to_c(types[name], value) for name, value in values.items()}


def mask(chosen: Collection[str] | None, names: Collection[str]) -> int:
    """A bit for each chosen name, in the order of `names`. None chooses all."""
    return sum(1 << index for index, name in enumerate(names) if chosen is None or name in chosen)


def pointer(c_type: str, array: NDArray[Any] | None, dtype: type) -> Any:
    """It keeps the array alive."""
    return ffi.NULL if array is None else ffi.from_buffer(f"{c_type}[]", np.ascontiguousarray(array, dtype))


def view(address: Any, count: int, dtype: Any) -> NDArray[Any]:
    """C's memory as an array, valid only while its owner lives."""
    kind = np.dtype(dtype)
    return np.frombuffer(ffi.buffer(address, count * kind.itemsize) if count else b"", kind)


def box_of(box: Any) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (box.low.x, box.low.y, box.low.z), (box.high.x, box.high.y, box.high.z)


ENDLESS = (-math.inf,) * 3, (math.inf,) * 3


class Arena:
    """Keeps alive all that a struct points to."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def keep(self, memory: Any) -> Any:
        self._kept.append(memory)
        return memory

    def array(self, c_type: str, items: Sequence[Any]) -> Any:
        return self.keep(ffi.new(f"{c_type}[]", list(items)))
