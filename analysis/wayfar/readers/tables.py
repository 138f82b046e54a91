"""The one way in for tables: CSV, TSV, JSON and JSON Lines all become a sheet, for a world or a route."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from wayfar.errors import Choice, Doubt, InputError
from wayfar.readers.delimited import read_delimited
from wayfar.readers.headers import Field, Layouts, has_layout
from wayfar.readers.json_tables import read_json_table
from wayfar.readers.sheet import Sheet
from wayfar.schema.inputs import InputFile
from wayfar.text import quote

Spec = TypeVar("Spec", bound=InputFile)


def read_sheet(
    path: Path, content: Any, fields: Mapping[str, Field], layouts: Layouts, spec: InputFile | None
) -> Sheet:
    """`content` is delimited text, or parsed JSON. With no `spec`, no key describes the file."""
    if not isinstance(content, str):
        return read_json_table(path, content, fields, layouts, spec or InputFile())
    if spec and spec.table is not None:
        raise InputError(f"{path}: this is not JSON, so `table` does not apply; leave that key out")
    return read_delimited(
        path, content, fields, layouts, spec.columns if spec else None, spec.decimal if spec else None
    )


def read_placed_sheet(
    path: Path, content: Any, fields: Mapping[str, Field], layouts_of: Callable[[Spec], Layouts], spec: Spec
) -> tuple[Sheet, Spec]:
    """With the spec by which to read it on: a table whose ground is x and z, and not x and y, has y up."""
    y_up = spec.model_copy(update={"up": "y"})
    sheet = read_sheet(
        path, content, fields, [*layouts_of(spec), *(layouts_of(y_up) if not spec.up else [])], spec
    )
    if has_layout(sheet.columns, layouts_of(spec)):
        return sheet, spec
    indices = {name: column.index for name, column in sheet.columns.items()}
    between = indices.get("x", -2) + 1
    if indices.get("z") == between + 1 and between not in indices.values():
        header = sheet.headers[between].strip()
        raise Doubt(
            f"{path}: it has x and z but no y, and {quote(header)} stands between them",
            Choice("columns.y", header, "that is y"),
            Choice("up", "y", "x and z are the ground"),
        )
    sheet.notes.append(f"{path.name}: its ground is x and z, so y is taken to be up")
    return sheet, y_up
