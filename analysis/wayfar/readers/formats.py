"""Which reader a file needs. Its content decides, since many formats are saved as .csv or .txt."""

import re
from pathlib import Path

from wayfar.errors import InputError
from wayfar.readers.drafts import ObjectDraft, RouteDrafts
from wayfar.readers.geojson import is_geojson, read_geojson_objects, read_geojson_route
from wayfar.readers.gpx import read_gpx
from wayfar.readers.json_records import parse_json
from wayfar.readers.manifest import manifest_files, read_manifest
from wayfar.readers.object_table import read_object_table
from wayfar.readers.route_table import read_route_table
from wayfar.readers.text import read_text
from wayfar.readers.unreal_bookmarks import is_bookmarks, read_bookmarks
from wayfar.readers.unreal_capture import is_capture, read_capture
from wayfar.readers.unreal_log import is_log
from wayfar.readers.unreal_world import read_unreal_world
from wayfar.schema.inputs import InputFile, ObjectFile, RouteFile

_JSON = re.compile(r'\s*(\{|\[\s*[\[{\]"])')
_XML = re.compile(r"\s*<")
_TABLE_KEYS = ("up", "unit", "columns", "time_unit")


def read_object_draft(path: Path, spec: ObjectFile) -> ObjectDraft:
    text = read_text(path)
    if _is_json(path, text):
        document = parse_json(path, text)
        if not is_geojson(document):
            return read_manifest(path, document, spec)
        _refuse_keys(path, spec, "GeoJSON", ("up",))
        return read_geojson_objects(path, document, spec)
    if is_log(text):
        _refuse_keys(path, spec, "an Unreal log", _TABLE_KEYS, own_unit="cm")
        return read_unreal_world(path, text)
    if _XML.match(text) or is_capture(text):
        raise InputError(f"{path}: expected a world: a table, GeoJSON, a tile manifest or an Unreal log")
    return read_object_table(path, text, spec)


def read_route_drafts(path: Path, spec: RouteFile, notes: list[str]) -> RouteDrafts:
    text = read_text(path)
    if _XML.match(text):
        _refuse_keys(path, spec, "GPX", _TABLE_KEYS)
        return read_gpx(path, text, spec, notes)
    if _is_json(path, text) and is_geojson(document := parse_json(path, text)):
        _refuse_keys(path, spec, "GeoJSON", _TABLE_KEYS)
        return read_geojson_route(path, document, notes)
    if is_capture(text):
        _refuse_keys(path, spec, "an Unreal capture", _TABLE_KEYS, own_unit="cm")
        return read_capture(path, text, notes)
    if is_bookmarks(text):
        _refuse_keys(path, spec, "a BugItGo list", _TABLE_KEYS, own_unit="cm")
        return read_bookmarks(path, text, notes)
    if _is_json(path, text) or is_log(text):
        raise InputError(
            f"{path}: expected a route: a table, GPX, GeoJSON, an Unreal capture or BugItGo lines"
        )
    return read_route_table(path, text, spec, notes)


def files_named_in(path: Path, spec: ObjectFile) -> list[Path]:
    text = read_text(path)
    if _is_json(path, text) and not is_geojson(document := parse_json(path, text)):
        return manifest_files(path, document, spec)
    return []


def _is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".geojson") or _JSON.match(text) is not None


def _refuse_keys(path: Path, spec: InputFile, what: str, keys: tuple[str, ...], own_unit: str = "m") -> None:
    """A key that the format leaves no room for would otherwise be ignored in silence."""
    for key, field in type(spec).model_fields.items():
        if key in keys and getattr(spec, key) not in (field.default, own_unit):
            raise InputError(f"{path}: this is {what}, to which `{key}` does not apply; leave that key out")
