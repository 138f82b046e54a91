"""Walks the schema, for messages and for the key reference."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

from wayfar.schema.base import Table


def tables_in(annotation: Any) -> tuple[list[type[Table]], bool]:
    """The tables that a field can hold, and whether it holds them by name."""
    if isinstance(annotation, type) and issubclass(annotation, Table):
        return [annotation], False
    found = [table for argument in get_args(annotation) for table in tables_in(argument)[0]]
    return found, get_origin(annotation) is dict


def every_table(
    table: type[Table], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], type[Table]]]:
    """A table and all under it, each with its keys from the top. A name of the user's is "NAME"."""
    yield path, table
    for key, field in table.model_fields.items():
        inner, named = tables_in(field.annotation)
        for each in inner:
            yield from every_table(each, (*path, key, "NAME") if named else (*path, key))
