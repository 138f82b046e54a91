"""A first scenario as commented TOML."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import tomlkit
from tomlkit.items import Item, Table

from wayfar.report.text import printable
from wayfar.scenario.loading import input_paths
from wayfar.scenario.trees import Tree
from wayfar.starter.choices import Key


def relocate(tree: Tree, folder: Path) -> None:
    """Makes paths from the current folder into paths from the scenario's, so that they can move together."""
    presets = [(tree[section], "preset") for section in ("policy", "platform")]
    for table, key in [*input_paths(tree), *presets]:
        if Path(table.get(key, "")).is_file():
            path = Path(table[key])
            table[key] = os.path.relpath(path.parent.resolve() / path.name, folder.resolve())


def _fill(target: Table | tomlkit.TOMLDocument, tree: Tree, path: Key, comments: Mapping[Key, str]) -> None:
    for key, value in sorted(tree.items(), key=lambda entry: isinstance(entry[1], dict)):
        item: Item
        if isinstance(value, dict) and path == ("gates",):
            item = inline = tomlkit.inline_table()
            inline.update(value)
        elif isinstance(value, dict):
            only_tables = bool(value) and all(isinstance(inner, dict) for inner in value.values())
            item = table = tomlkit.table(is_super_table=only_tables and key != "gates")
            _fill(table, value, (*path, key), comments)
        else:
            item = tomlkit.item(value)
        if comment := comments.get((*path, key)):
            item.comment(printable(comment))
        target.add(key, item)


def scenario_document(tree: Tree, comments: Mapping[Key, str], heading: Sequence[str]) -> str:
    document = tomlkit.document()
    _fill(document, tree, (), comments)
    return "".join(f"# {printable(line)}\n" for line in heading) + "\n" + tomlkit.dumps(document)
