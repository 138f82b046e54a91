"""Tables whose rows are tiles: positions that count in tiles, and bytes that a tile's file gives."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import Choice, Doubt
from wayfar.readers.axes import file_axes, ground_fields
from wayfar.readers.headers import LENGTH, Field, squash
from wayfar.readers.sheet import Sheet
from wayfar.schema.inputs import ObjectFile
from wayfar.text import quote

_WORDS = ("tile", "chunk", "cell", "grid", "sector", "region", "block", "patch", "zone")
_SIDE = re.compile(rf"({'|'.join(_WORDS)})(world)?(size|width|length|side)(world)?(m|meters|metres|x)?")
_LEAST_TILES, _LEAST_SIDE = 4, 16  # of a full lattice of whole numbers, for it to look like indices
TILE_FIELDS = {
    **{
        f"tile_{axis}": Field(
            aliases=(*(word + axis for word in (*_WORDS, "index", "coord", "coords", *"ctig")), *more)
        )
        for axis, more in (("x", ("col", "column")), ("y", ("row",)), ("z", ()))
    },
    "file": Field(is_text=True),
}


def _side_beside(sheet: Sheet) -> float | None:
    """A manifest's own tile size."""
    sides = (
        value
        for key, value in sheet.beside.items()
        if any(_SIDE.fullmatch(squash("".join(key.split(".")[-parts:]))) for parts in (1, 2))
    )
    return next((side for side in sides if type(side) in (int, float) and 0 < side < 1e10), None)


def _side_of_rows(sheet: Sheet) -> float | None:
    for name in {"size", "size_x"} & sheet.cells.keys():
        if np.ptp(sizes := sheet.raw_numbers(name, optional=True)) == 0:
            return float(sizes[0])
    return None


def _position_fields(sheet: Sheet, spec: ObjectFile) -> list[str]:
    for prefix in ("", "min_", "tile_"):
        if all(name in sheet for name in ground_fields(spec, prefix)):
            return ground_fields(spec, prefix)
    return []


def _tile_size(sheet: Sheet, spec: ObjectFile, names: list[str], places: NDArray[np.float64]) -> float | None:
    """In the file's unit, or None if positions are lengths."""
    if spec.tile_size is not None:
        return spec.tile_size or None
    if (places != np.round(places)).any() or np.abs(places).max() > 1e7:
        return None
    side, is_named = _side_beside(sheet), names[0].startswith("tile_")
    steps = np.concatenate([np.diff(np.unique(column)) for column in places.T])
    nearest = steps.min(initial=np.inf)
    if side and (nearest < side / 2 or (is_named and nearest == np.inf)):
        return side
    is_full = nearest == 1 and max(
        _LEAST_TILES, np.prod(np.ptp(places, axis=0) + 1) / 2
    ) <= sheet.count == len(np.unique(places, axis=0))
    side = _side_of_rows(sheet)
    if is_named and side and nearest < side / 2:
        return side
    has_sizes = any(name.startswith("size") for name in sheet.cells)
    if (is_named and nearest == 1) or (
        is_full and ((side or 0) >= _LEAST_SIDE or (sheet.is_json and not has_sizes))
    ):
        headers = " and ".join(quote(sheet.columns[name].header) for name in names)
        raise Doubt(
            f"{sheet.where(0)}: {headers} look as if they count tiles",
            Choice("tile_size", side or 100, "they do, and that is a tile's side"),
            Choice("tile_size", 0, "they are lengths"),
        )
    return None


def tile_boxes(sheet: Sheet, spec: ObjectFile) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """In metres and our order of axes, if positions count tiles. Tile 0 starts at 0, or at a manifest's
    origin."""
    if not (names := _position_fields(sheet, spec)):
        return None
    places = np.column_stack([sheet.raw_numbers(name) for name in names])
    if not (side := _tile_size(sheet, spec, names, places)):
        return None
    axes, metres = file_axes(spec), float(LENGTH[spec.unit or "m"])
    origins: list[Any] = [sheet.beside.get(f"origin.{axis}") for axis in axes[:2]]
    origin = [at if type(at) in (int, float) and abs(at) < 1e12 else 0 for at in origins]
    low = np.column_stack([(places * side + origin) * metres, np.zeros(sheet.count)])
    high = low + np.array([side * metres, side * metres, spec.default_size_m])
    up = axes[2]
    if f"min_{up}" in sheet and f"max_{up}" in sheet:
        low[:, 2], high[:, 2] = np.sort(
            [sheet.coordinates(f"{end}_{up}", spec.unit) for end in ("min", "max")], axis=0
        )
    elif f"tile_{up}" in sheet and names[0].startswith("tile_"):
        low[:, 2] = sheet.raw_numbers(f"tile_{up}") * side * metres
        high[:, 2] = low[:, 2] + side * metres
    if spec.tile_size is None:
        sheet.notes.append(f"{sheet.path.name}: its positions count tiles of {side * metres:g} m (tile_size)")
    return low, high


def shared_side_m(sheet: Sheet, spec: ObjectFile) -> float | None:
    """For tiles that have a position in lengths, and no size of their own."""
    side = _side_beside(sheet)
    return side and side * float(LENGTH[spec.unit or "m"])


def weighed_files(sheet: Sheet, spec: ObjectFile) -> dict[int, Path]:
    """By row, the file of each tile that states no bytes. Outside JSON, `columns` must name the column."""
    if "file" not in sheet or not (sheet.is_json or "file" in spec.columns):
        return {}
    wanted = ~sheet.empty("file") & (sheet.empty("bytes") if "bytes" in sheet else True)
    names = sheet.cells["file"]
    files = {int(row): sheet.path.parent / names[row].replace("\\", "/") for row in np.flatnonzero(wanted)}
    for row, file in files.items():
        if not os.path.isfile(file):  # noqa: PTH113, which raises on a long name
            raise Doubt(
                f"{sheet.where(row)}: {sheet.columns['file'].header} is {quote(names[row])}, "
                f"which is not in the "
                "manifest's folder, and the tile states no bytes",
                Choice("columns.file", "", "default_bytes will do"),
            )
    return files
