"""Which reader a file needs."""

from pathlib import Path

from wayfar.readers.drafts import ObjectDraft, RouteDrafts
from wayfar.readers.object_table import read_object_table
from wayfar.readers.route_table import read_route_table
from wayfar.readers.text import read_text
from wayfar.schema.inputs import ObjectFile, RouteFile


def read_object_draft(path: Path, spec: ObjectFile) -> ObjectDraft:
    return read_object_table(path, read_text(path), spec)


def read_route_drafts(path: Path, spec: RouteFile, notes: list[str]) -> RouteDrafts:
    return read_route_table(path, read_text(path), spec, notes)
