"""Writes the reference tables of docs/ from the schema and the simulator's own lists. For `make docs`."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import tomlkit
from wayfar._native import ffi, lib

from wayfar.native.metrics import EVERY_METRIC
from wayfar.schema.base import Table, every_table, tables_in
from wayfar.schema.scenario import Scenario

DOCS = Path(__file__).parent
_MARKED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [f'`"{choice}"`' for choice in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _key_row(key: str, field: Any) -> list[str]:
    unset = field.default in (None, {})
    default = (
        "required" if field.is_required() else "" if unset else f"`{tomlkit.item(field.default).as_string()}`"
    )
    choices = ", ".join(_choices(field.annotation))
    return [
        f"`{key}`",
        default,
        " ".join([*([f"{choices}."] if choices else []), *(field.description or "").split()]),
    ]


def _section(path: tuple[str, ...], model: type[Table]) -> str:
    fields = dict(model.model_fields)
    title = f"`[{'.'.join(path)}]`" if path else "Top level"
    if "kind" in fields:
        title += f", kind {' or '.join(_choices(fields.pop('kind').annotation))}"
    rows = [_key_row(key, field) for key, field in fields.items() if not tables_in(field.annotation)[0]]
    about = f"{model.__doc__}\n\n" if model.__doc__ and path[:1] == ("actions",) else ""
    return f"### {title}\n\n{about}{_table(['Key', 'Default', 'Meaning'], rows)}"


def keys() -> str:
    return "\n".join(_section(path, model) for path, model in every_table(Scenario))


def metrics() -> str:
    return _table(["Metric", "Meaning"], ([f"`{each.name}`", each.meaning] for each in EVERY_METRIC.values()))


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer).decode())


def columns() -> str:
    sections = []
    for layout in map(lib.sim_table_layout, range(lib.SIM_TABLES)):
        names: dict[tuple[str, str], list[str]] = {}
        for column in layout.columns[0 : layout.column_count]:
            names.setdefault((_text(column.unit), _text(column.meaning)), []).append(
                f"`{_text(column.name)}`"
            )
        rows = ([", ".join(alike), *about] for about, alike in names.items())
        sections.append(f"### `/{_text(layout.name)}`\n\n{_table(['Column', 'Unit', 'Meaning'], rows)}")
    return "\n".join(sections)


def events() -> str:
    kinds = range(lib.SIM_EVENT_KIND_COUNT)
    return _table(
        ["Kind", "Meaning"],
        ([f"`{_text(lib.sim_event_name(kind))}`", _text(lib.sim_event_meaning(kind))] for kind in kinds),
    )


def regenerated(text: str) -> str:
    makers: dict[str, Callable[[], str]] = {
        maker.__name__: maker for maker in (keys, metrics, columns, events)
    }
    return _MARKED.sub(lambda found: found[1] + makers[found[2]]() + found[3], text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text()))
