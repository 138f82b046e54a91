"""GeoJSON: each feature is one object, and a line is a route."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from wayfar.errors import InputError
from wayfar.readers.drafts import ObjectDraft, RouteDraft, RouteDrafts
from wayfar.readers.geography import frame_of, to_metres
from wayfar.readers.headers import LENGTH, Field
from wayfar.readers.json_records import Record, sheet_of_records
from wayfar.readers.object_table import ATTRIBUTE_FIELDS, with_attributes
from wayfar.readers.sheet import Sheet
from wayfar.readers.text import quote, some
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.schema.inputs import ObjectFile

STOREY_M = 3.0

# How many lists deep each geometry's positions lie.
_DEPTHS = {
    "Point": 0,
    "MultiPoint": 1,
    "LineString": 1,
    "MultiLineString": 2,
    "Polygon": 2,
    "MultiPolygon": 3,
}
_TYPES = (*_DEPTHS, "GeometryCollection", "Feature", "FeatureCollection")
_FIELDS = {
    **ATTRIBUTE_FIELDS,
    "size": Field(LENGTH),
    "height": Field(LENGTH),
    "levels": Field(aliases=("building:levels",)),
}


def is_geojson(document: Any) -> bool:
    return isinstance(document, dict) and document.get("type") in _TYPES


def read_geojson_objects(path: Path, document: Record, spec: ObjectFile) -> ObjectDraft:
    numbers, properties, shapes, without = [], [], [], []
    for number, feature in _features(path, document):
        runs = _runs(f"{path}, feature {number}", feature.get("geometry"))
        if not runs:
            without.append(str(number))
            continue
        numbers.append(number)
        shapes.append(np.concatenate(runs))
        properties.append(feature["properties"] if isinstance(feature.get("properties"), dict) else {})
    if not shapes:
        raise InputError(f"{path}: has no geometry; expected at least one feature with coordinates")
    sheet = sheet_of_records(path, properties, _FIELDS, spec.columns, lambda row: f"feature {numbers[row]}")
    if without:
        sheet.notes.append(f"{path.name}: left out feature {some(without)}, for want of a geometry")

    degrees = np.concatenate(shapes)
    frame = frame_of(spec, degrees)
    points = to_metres(degrees, frame)
    starts = np.cumsum([0, *map(len, shapes[:-1])])
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    sizeless = _give_size(sheet, spec, low, high)
    return with_attributes(ObjectDraft(low, high, frame=frame, sizeless=sizeless), sheet, spec.unit)


def read_geojson_route(path: Path, document: Record, notes: list[str]) -> RouteDrafts:
    """The file's lines in order, with a teleport from each to the next."""
    runs, numbers, others = [], [], []
    for number, feature in _features(path, document):
        geometry = feature.get("geometry")
        found = _runs(f"{path}, feature {number}", geometry)
        if found and geometry["type"].endswith("LineString"):
            runs += found
            numbers += [number] * sum(map(len, found))
        else:
            others.append(str(number))
    if not runs:
        raise InputError(f"{path}: has no line; expected a LineString for a route to follow")
    if others:
        notes.append(f"{path.name}: left out feature {some(others)}, since a route follows only lines")
    run_of_point = np.repeat(np.arange(len(runs)), [len(run) for run in runs])
    draft = RouteDraft(
        np.concatenate(runs),
        where=lambda sample: f"{path}, feature {numbers[sample]}",
        geographic=True,
        above_sea=True,
        cuts=np.diff(run_of_point) != 0,
    )
    return {"": draft}


def _features(path: Path, document: Record) -> Iterator[tuple[int, Any]]:
    crs = str(document.get("crs") or "CRS84")
    if "CRS84" not in crs and "4326" not in crs:
        raise InputError(f"{path}: its crs is {quote(crs)}; expected longitude and latitude (EPSG:4326)")
    features: Any = (
        [document] if document["type"] == "Feature" else [{"type": "Feature", "geometry": document}]
    )
    if document["type"] == "FeatureCollection":
        features = document.get("features")
    if not isinstance(features, list):
        raise InputError(f"{path}: expected a list under `features`")
    for number, feature in enumerate(features, 1):
        if not isinstance(feature, dict) or "geometry" not in feature:
            raise InputError(f"{path}, feature {number}: expected an object with a `geometry`")
        yield number, feature


def _runs(where: str, geometry: Any) -> list[NDArray[np.float64]]:
    """A geometry's rings, lines and points, each as rows of longitude, latitude and elevation."""
    if geometry is None:
        return []
    kind = geometry.get("type") if isinstance(geometry, dict) else None
    if kind == "GeometryCollection" and isinstance(geometry.get("geometries"), list):
        return [run for part in geometry["geometries"] for run in _runs(where, part)]
    if not isinstance(kind, str) or kind not in _DEPTHS:
        raise InputError(f"{where}: expected a geometry whose type is one of {', '.join(_DEPTHS)}")
    try:
        runs = [geometry["coordinates"]]
        if kind == "Point" and runs[0]:
            runs = [runs]
        for _ in range(_DEPTHS[kind] - 1):
            runs = [inner for outer in runs for inner in outer]
        arrays = [np.array([_position(*point) for point in run], np.float64) for run in runs if len(run)]
    except (KeyError, OverflowError, TypeError):
        raise InputError(f"{where}: expected a {kind}'s coordinates, each as [longitude, latitude]") from None
    for points in arrays:
        on_earth = (abs(points) <= [360, 90, MAX_COORDINATE_M]).all(axis=1)
        if not on_earth.all():
            raise InputError(
                f"{where}: {points[on_earth.argmin()].tolist()} is not on Earth; "
                "expected a longitude, then a latitude from -90 to 90, in degrees"
            )
    return arrays


def _position(lon: float, lat: float, elevation: float = 0, *_: object) -> tuple[float, float, float]:
    return lon + 0.0, lat + 0.0, elevation + 0.0  # adding refuses text and null, which NumPy would take


def _give_size(sheet: Sheet, spec: ObjectFile, low: NDArray[np.float64], high: NDArray[np.float64]) -> int:
    """Widens points, and raises footprints to their height. Returns how many have an assumed size."""
    size = sheet.sizes("size", spec.unit)
    is_point = (low[:, :2] == high[:, :2]).all(axis=1)
    height = _heights(sheet, spec)
    height = np.where(np.isnan(height) & is_point, size, height)
    is_flat = np.isnan(height) & (low[:, 2] == high[:, 2])
    if lacking := int((is_flat | (is_point & np.isnan(size))).sum()):
        sheet.notes.append(
            f"{sheet.path.name}: {lacking:,} of {sheet.count:,} features lack a height, or are points "
            f"with no size; assumed {spec.default_size_m:g} m (default_size_m)"
        )
    height[is_flat] = spec.default_size_m
    high[:, 2] = np.fmax(high[:, 2], low[:, 2] + height)
    half = np.nan_to_num(size[is_point, None], nan=spec.default_size_m) / 2
    low[is_point, :2] -= half
    high[is_point, :2] += half
    return lacking


def _heights(sheet: Sheet, spec: ObjectFile) -> NDArray[np.float64]:
    if "height" in sheet and sheet.scale("height", spec.unit) == 1:
        # OpenStreetMap allows "12 m" for 12.
        bare = pc.replace_substring_regex(sheet.cells["height"], r"\s*m$", "")
        sheet = replace(sheet, cells=sheet.cells | {"height": bare})
    height = sheet.sizes("height", spec.unit)
    if "levels" in sheet:
        levels = sheet.numbers("levels", optional=True)
        sheet.require(~((levels < 0) | (levels > 1000)), "levels", "0 to 1,000 storeys")
        by_levels = np.isnan(height) & ~np.isnan(levels)
        height[by_levels] = levels[by_levels] * STOREY_M
        if by_levels.any():
            sheet.notes.append(f"{sheet.path.name}: assumed {STOREY_M:g} m a storey where no height is given")
    return height
