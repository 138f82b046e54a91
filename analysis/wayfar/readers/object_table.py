"""Objects from a table: boxes, or points with a size."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayfar.errors import InputError
from wayfar.readers.axes import file_axes, ground_fields, is_geographic, read_degrees, read_points, upright
from wayfar.readers.delimited import Layouts, read_sheet
from wayfar.readers.drafts import ObjectDraft
from wayfar.readers.geography import frame_of, to_metres
from wayfar.readers.headers import DATA, LENGTH, POSITION_FIELDS, Field
from wayfar.readers.sheet import Sheet
from wayfar.schema.base import MAX_BYTES, MAX_COORDINATE_M
from wayfar.schema.inputs import MAX_COMPONENTS, ObjectFile

_LABELS = ("name", "kind", "grid", "data_layer", "cluster", "asset")
_COUNT_LIMITS = {"bytes": MAX_BYTES, "asset_bytes": MAX_BYTES, "components": MAX_COMPONENTS}

ATTRIBUTE_FIELDS = {
    **dict.fromkeys((*_LABELS, "always_loaded"), Field(is_text=True)),
    "hlod": Field(aliases=("hlod_relevant",), is_text=True),
    "bytes": Field(DATA, ("size_bytes",)),
    "asset_bytes": Field(DATA),
    "components": Field(),
    "visual_size": Field(LENGTH),
}
OBJECT_FIELDS = {
    **{
        f"{part}_{axis}": Field(LENGTH, (axis + part, f"bounds_{part}_{axis}"))
        for part in ("min", "max", "size")
        for axis in "xyz"
    },
    **POSITION_FIELDS,
    "size": Field(LENGTH),
    **ATTRIBUTE_FIELDS,
}


def object_layouts(spec: ObjectFile) -> Layouts:
    return [
        ground_fields(spec, "min_", "max_"),
        ground_fields(spec),
        ["lon", "lat"],
        ground_fields(spec, "min_", "size_"),
        [*ground_fields(spec, "min_"), "size"],
    ]


def read_object_table(path: Path, text: str, spec: ObjectFile) -> ObjectDraft:
    return objects_from_sheet(read_sheet(path, text, OBJECT_FIELDS, object_layouts(spec), spec.columns), spec)


def objects_from_sheet(sheet: Sheet, spec: ObjectFile) -> ObjectDraft:
    frame, sizeless = None, 0
    if all(name in sheet for name in ground_fields(spec, "min_", "max_")):
        low, high = _read_boxes(sheet, spec)
    else:
        size, sizeless = _read_sizes(sheet, spec)
        if is_geographic(sheet, spec):
            degrees = read_degrees(sheet, spec)
            frame = frame_of(spec, degrees)
            center = to_metres(degrees, frame)
            low, high = center - size / 2, center + size / 2
        elif all(name in sheet for name in ground_fields(spec)):
            center = read_points(sheet, spec)
            low, high = center - size / 2, center + size / 2
        else:
            low = read_points(sheet, spec, "min_")
            high = low + size
        too_far = (np.maximum(-low, high) > MAX_COORDINATE_M).any(axis=1)
        if too_far.any():
            where = sheet.where(int(too_far.argmax()))
            raise InputError(f"{where}: expected a box within {MAX_COORDINATE_M:g} m of the origin")
    if spec.up.startswith("-"):
        low, high = upright(low, spec), upright(high, spec)
        low, high = np.minimum(low, high), np.maximum(low, high)
    return with_attributes(ObjectDraft(low, high, frame=frame, sizeless=sizeless), sheet, spec.unit)


def with_attributes(draft: ObjectDraft, sheet: Sheet, unit: str) -> ObjectDraft:
    """Adds all that a sheet says of its objects but where they are."""
    draft.numbers = read_cost_numbers(sheet, unit)
    draft.labels = {name: sheet.labels(name) for name in _LABELS if name in sheet}
    if "always_loaded" in sheet:
        draft.flags["always_loaded"] = sheet.flags("always_loaded")
    for name in ("kind", "grid", "data_layer"):
        if name in sheet:
            sheet.note_lookalikes(name, draft.labels[name])
    sheet.note_mixed_units(unit)
    draft.notes += sheet.notes
    draft.unread = sheet.unread
    return draft


def read_cost_numbers(sheet: Sheet, unit: str) -> dict[str, NDArray[np.float64]]:
    numbers = {name: sheet.counts(name, limit) for name, limit in _COUNT_LIMITS.items() if name in sheet}
    if "visual_size" in sheet:
        numbers["visual_size"] = sheet.sizes("visual_size", unit)
    if "hlod" in sheet:
        numbers["hlod"] = np.where(sheet.empty("hlod"), np.nan, sheet.flags("hlod"))
    if "asset_bytes" in sheet:
        _check_assets(sheet, numbers["asset_bytes"])
    return numbers


def _check_assets(sheet: Sheet, sizes: NDArray[np.float64]) -> None:
    codes = sheet.labels("asset").codes if "asset" in sheet else np.full(sheet.count, -1, np.int32)
    sheet.require((codes >= 0) | ~(sizes > 0), "asset_bytes", "the asset's name beside it, under `asset`")
    rows = np.flatnonzero((codes >= 0) & ~np.isnan(sizes))
    _, first, asset = np.unique(codes[rows], return_index=True, return_inverse=True)
    agrees = np.ones(sheet.count, np.bool_)
    agrees[rows] = sizes[rows] == sizes[rows[first]][asset]
    sheet.require(agrees, "asset_bytes", "the size that an earlier row gives this asset")


def _read_boxes(sheet: Sheet, spec: ObjectFile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    up = file_axes(spec)[2]
    if (f"min_{up}" in sheet) != (f"max_{up}" in sheet):
        raise InputError(f"{sheet.path}: expected both min_{up} and max_{up}, or neither")
    low, high = read_points(sheet, spec, "min_"), read_points(sheet, spec, "max_")
    for index, axis in enumerate(file_axes(spec)):
        sheet.require(low[:, index] <= high[:, index], f"min_{axis}", f"no more than max_{axis}")
    return low, high


def _read_sizes(sheet: Sheet, spec: ObjectFile) -> tuple[NDArray[np.float64], int]:
    """With how many of them are assumed."""
    size = np.column_stack([sheet.sizes(f"size_{axis}", spec.unit) for axis in file_axes(spec)])
    size = np.where(np.isnan(size), sheet.sizes("size", spec.unit)[:, None], size)
    if lacking := int(np.isnan(size).any(axis=1).sum()):
        sheet.notes.append(
            f"{sheet.path.name}: {lacking:,} of {sheet.count:,} objects lack a size; "
            f"assumed {spec.default_size_m:g} m (default_size_m){sheet.unread}"
        )
    return np.where(np.isnan(size), spec.default_size_m, size), lacking
