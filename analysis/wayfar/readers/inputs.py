"""The way in to the readers. Every spec passed here has `file` set."""

from collections.abc import Mapping
from pathlib import Path

from wayfar.errors import InputError
from wayfar.readers.costs import with_costs
from wayfar.readers.formats import files_named_in, read_object_draft
from wayfar.readers.model import Inputs, ObjectTable
from wayfar.readers.routes import read_routes
from wayfar.readers.text import within_memory
from wayfar.schema.inputs import ObjectFile, RouteFile

__all__ = ["other_files", "read_inputs", "read_objects", "read_routes"]


def read_objects(spec: ObjectFile) -> ObjectTable:
    """A world, with its geographic frame and its notes."""
    path = Path(str(spec.file))
    with within_memory("world.objects.file", path):
        draft = read_object_draft(path, spec)
    if spec.center_deg and not draft.frame:
        raise InputError(f"{path}: it has no longitude and latitude, so center_deg does not apply")
    return with_costs(path, draft, spec)


def read_inputs(objects: ObjectFile | None, routes: Mapping[str, RouteFile]) -> Inputs:
    """A world and the routes through it, in one frame."""
    world = None if objects is None else read_objects(objects)
    tables, notes = read_routes(routes, world)
    return Inputs(world, tables, (world.notes if world else []) + notes)


def other_files(spec: ObjectFile) -> list[Path]:
    """The files that a world needs and no key names: a manifest's tiles, of which only the size counts."""
    return files_named_in(Path(str(spec.file)), spec)
