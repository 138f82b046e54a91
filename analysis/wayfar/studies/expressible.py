"""Holds tune to what Unreal can express."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from wayfar.errors import InputError
from wayfar.export.unreal import inexpressible
from wayfar.scenario.loading import Draft
from wayfar.scenario.trees import Tree, split_key
from wayfar.studies.ranges import Range
from wayfar.studies.trials import with_policy
from wayfar.studies.vary import Point


def _without(tree: Tree, path: str, keys: Collection[str]) -> Tree:
    return {
        key: _without(value, f"{path}.{key}", keys) if isinstance(value, dict) else value
        for key, value in tree.items()
        if f"{path}.{key}" not in keys
    }


def objection(draft: Draft, values: Point) -> str:
    """Why Unreal cannot express the policy with these values, if it is valid and Unreal cannot."""
    with suppress(InputError):
        for key, reason in inexpressible(draft.changed(values).resolve().policy).items():
            return f"Unreal cannot express {key}: {reason}"
    return ""


def expressible_policy(draft: Draft) -> tuple[Tree, list[str]]:
    """The policy with what Unreal lacks put back to its default, and a note on each such key."""
    lost = inexpressible(draft.resolve().policy)
    policy = _without(draft.expanded()["policy"], "policy", lost)
    try:
        left = inexpressible(with_policy(draft, policy).resolve().policy)
    except InputError:
        left = lost
    if left:
        reasons = "; ".join(f"{key}: {reason}" for key, reason in left.items())
        raise InputError(f"--unreal: the policy must first do without {reasons}")
    return policy, [f"dropped {key} for Unreal: {reason}" for key, reason in lost.items()]


def expressible_ranges(draft: Draft, ranges: Mapping[str, Range], *, chosen: bool) -> dict[str, Range]:
    """A key that the user has not `chosen` is left out, not refused."""
    kept = {}
    for key, span in ranges.items():
        reasons = [objection(draft, {key: end}) for end in span.ends]
        if not (reason := next((text for text in reasons if ".".join(split_key(key)) in text), "")):
            kept[key] = span
        elif chosen:
            raise InputError(f"--vary {key}: {reason}")
    return kept
