"""A scenario as TOML, fully resolved, so that it can be run again with no preset at hand."""

import os
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from wayfar.scenario.loading import input_paths
from wayfar.scenario.trees import Tree
from wayfar.schema.scenario import Scenario


# Value by value: as one document, tomlkit would take as long as the run itself.
def _lines(table: Tree, path: tuple[str, ...]) -> Iterator[str]:
    values = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if path and (values or not table):
        yield f"\n[{'.'.join(path)}]"
    for key, value in values.items():
        yield f"{tomlkit.key(key).as_string()} = {tomlkit.item(value).as_string()}"
    for key in [key for key in table if key not in values]:
        yield from _lines(table[key], (*path, tomlkit.key(key).as_string()))


def scenario_text(scenario: Scenario, folder: Path) -> str:
    """For a file in `folder`. Its paths are from there, so they name no user and move with it."""
    tree = scenario.model_dump(exclude_none=True)
    for table, key in input_paths(tree):
        table[key] = Path(os.path.relpath(table[key], folder)).as_posix()
    return "\n".join(_lines(tree, ())) + "\n"
