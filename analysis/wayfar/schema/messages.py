"""Turns the schema's complaints into one message: the key, and what was expected."""

import difflib
import re
from typing import Any

from pydantic import ValidationError

from wayfar.errors import InputError, suggest
from wayfar.schema.base import tables_in
from wayfar.schema.scenario import Scenario
from wayfar.schema.trees import Tree

# Read before the schema sees the scenario.
_LOADER_KEYS: dict[tuple[int | str, ...], list[str]] = {
    (): ["extends"],
    ("policy",): ["preset"],
    ("platform",): ["preset"],
}
_EXPECTED = {
    "dict_type": "a table",
    "model_type": "a table",
    "model_attributes_type": "a table",
    "tuple_type": "a point, [x, y, z]",
    "float_type": "a number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "list_type": "a list",
    "string_pattern_mismatch": 'two axes, such as "z_to_x" or "-z_to_-x"',
}


def _follow(location: tuple[int | str, ...], tree: Tree) -> tuple[list[int | str], list[str]]:
    """The keys that the user wrote, without pydantic's own steps, and the keys that the last table takes."""
    keys: list[int | str] = []
    value: Any = tree
    models: list[Any] = [Scenario]
    known: list[str] = []
    named = False
    for index, part in enumerate(location):
        is_table = isinstance(value, dict)
        is_kind = is_table and not named and len(models) > 1 and part == value.get("kind")
        if is_kind:
            models = [model for model in models if part in model.model_fields["kind"].annotation.__args__]
            continue
        if not is_table and not isinstance(part, int):
            break
        keys.append(part)
        if named:
            named = False
        elif is_table and models:
            known = [*models[0].model_fields, *_LOADER_KEYS.get(location[:index], [])]
            field = models[0].model_fields.get(part)
            models, named = tables_in(field.annotation) if field else ([], False)
        value = value.get(part) if is_table else value[part] if int(part) < len(value) else None
    return keys, known


def _lookalike(keys: list[int | str], tree: Any) -> str:
    """A misspelt name makes a new table, which then lacks its keys."""
    for key in keys:
        others = [name for name in tree if name != key] if isinstance(tree, dict) else []
        if key == keys[-1] and (nearest := difflib.get_close_matches(str(key), others, n=1, cutoff=0.7)):
            return f"; or did you mean {nearest[0]} for {key}?"
        tree = tree.get(key) if isinstance(tree, dict) else None
    return ""


def _explain(error: ValidationError, tree: Tree) -> tuple[str, str]:
    # A misspelt key also makes the right one missing, and is the more useful thing to hear.
    problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys, known = _follow(problem["loc"], tree)
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "extra_forbidden":
        what = f"unknown key; {suggest(str(keys[-1]), known)}"
        if keys == ["extends"]:
            what = "only a scenario's file can set this"
    elif kind == "missing":
        what = "expected a point, [x, y, z]" if isinstance(keys[-1], int) else "this is required"
        what += _lookalike(keys[:-1], tree)
    elif kind == "value_error":
        what = str(context["error"])
    elif kind == "union_tag_invalid":
        kinds = re.findall(r"\w+", context["expected_tags"])
        what = f"no kind is named {context['tag']}; {suggest(context['tag'], kinds)}"
    elif kind == "union_tag_not_found":
        what = "expected a kind"
    elif kind in ("too_short", "too_long"):
        bound = (
            f"at least {context['min_length']}"
            if kind == "too_short"
            else f"at most {context['max_length']:,}"
        )
        what = f"expected {bound}, not {len(problem['input']):,}"
    else:
        expected = _EXPECTED.get(kind) or problem["msg"].replace(
            "Input should be ", "a value " if "than" in kind else ""
        )
        what = f"expected {expected}, not {problem['input']!r:.60}"
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in keys).removeprefix(".")
    return key, what


def validated(tree: Tree, origin: str) -> Scenario:
    try:
        scenario = Scenario.model_validate({"platform": {}} | tree)
    except ValidationError as error:
        key, what = _explain(error, tree)
        raise InputError(f"{origin}: {f'{key}: ' * bool(key)}{what}", key or what.partition(":")[0]) from None
    scenario._origin = origin
    return scenario
