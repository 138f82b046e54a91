"""JSON tile manifests: a list of tiles, each with a position and a size."""

from pathlib import Path
from typing import Any

import numpy as np

from wayfar.errors import InputError
from wayfar.readers.axes import file_axes
from wayfar.readers.delimited import require_layout
from wayfar.readers.drafts import ObjectDraft
from wayfar.readers.headers import Field, find_columns
from wayfar.readers.json_records import Record, keys_of, sheet_of_records
from wayfar.readers.object_table import OBJECT_FIELDS, object_layouts, objects_from_sheet
from wayfar.readers.sheet import Sheet
from wayfar.readers.text import quote, some
from wayfar.schema.inputs import ObjectFile

_FIELDS = {**OBJECT_FIELDS, "file": Field(is_text=True)}
_MAX_DEPTH = 8


def read_manifest(path: Path, document: Any, spec: ObjectFile) -> ObjectDraft:
    sheet = _tile_sheet(path, document, spec)
    draft = objects_from_sheet(sheet, spec)
    for row, file in _weighed_files(sheet).items():
        if "bytes" not in draft.numbers:
            draft.numbers["bytes"] = np.full(sheet.count, np.nan)
        draft.numbers["bytes"][row] = file.stat().st_size
    return draft


def manifest_files(path: Path, document: Any, spec: ObjectFile) -> list[Path]:
    return list(dict.fromkeys(_weighed_files(_tile_sheet(path, document, spec)).values()))


def _weighed_files(sheet: Sheet) -> dict[int, Path]:
    """By row, the file of each tile that states no bytes."""
    if "file" not in sheet:
        return {}
    wanted = ~sheet.empty("file") & (sheet.empty("bytes") if "bytes" in sheet else True)
    names = sheet.cells["file"].to_pylist()
    files = {int(row): sheet.path.parent / names[row].replace("\\", "/") for row in np.flatnonzero(wanted)}
    found = np.array([row not in files or _is_file(files[row]) for row in range(sheet.count)])
    sheet.require(found, "file", "the path of a file from the manifest's folder, or the tile's bytes")
    return files


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _tile_sheet(path: Path, document: Any, spec: ObjectFile) -> Sheet:
    axes = file_axes(spec)
    top = _flatten(document, axes) if isinstance(document, dict) else {"": document}
    # A value beside the list, such as one size for all tiles, counts only where `columns` asks for it.
    shared = {key: value for key, value in top.items() if key in spec.columns.values()}
    lists = {
        key: [shared | _flatten(tile, axes) if isinstance(tile, dict) else None for tile in tiles]
        for key, tiles in top.items()
        if isinstance(tiles, list) and any(isinstance(tile, dict) for tile in tiles)
    }
    if not lists:
        raise InputError(f"{path}: expected GeoJSON, or a list of tiles that each have a position")

    def is_placed(key: str) -> bool:
        found = find_columns(keys_of([tile for tile in lists[key] if tile]), _FIELDS, spec.columns)
        return any(found.keys() >= set(layout) for layout in object_layouts(spec))

    placed = list(filter(is_placed, lists)) or [max(lists, key=lambda key: len(lists[key]))]
    if len(placed) > 1:
        raise InputError(f"{path}: expected one list of tiles, but found {some([*map(quote, placed)])}")
    tiles = lists[placed[0]]
    if None in tiles:
        raise InputError(f"{path}, tile {tiles.index(None) + 1}: expected an object with a position")
    records = [tile for tile in tiles if tile is not None]
    sheet = sheet_of_records(path, records, _FIELDS, spec.columns, lambda row: f"tile {row + 1}")
    require_layout(str(path), keys_of(records), sheet.columns, object_layouts(spec))
    return sheet


def _flatten(record: Record, axes: str, depth: int = 0) -> Record:
    """Nested values by dotted names. Three numbers are x, y and z; two are the ground's axes."""
    flat: Record = {}
    for key, value in record.items():
        is_vector = isinstance(value, list) and len(value) in (2, 3)
        if is_vector and not any(isinstance(part, dict | list) for part in value):
            value = dict(zip("xyz" if len(value) == 3 else sorted(axes[:2]), value, strict=True))
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            flat |= {f"{key}.{inner}": part for inner, part in _flatten(value, axes, depth + 1).items()}
        else:
            flat[key] = value
    return flat
