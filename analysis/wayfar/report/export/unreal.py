"""A policy as World Partition settings, and the keys that those cannot carry."""

import math
from collections.abc import Iterator, Sequence

from wayfar.native.grids import levels_of
from wayfar.schema.policy import Policy, Streaming
from wayfar.schema.scenario import Scenario
from wayfar.studies.tuning.expressible import BUDGET_VARIABLES, SOURCE_SETTINGS, inexpressible, shared_values

# Zero means different things to different console variables, so limits are written as plain extremes.
_NO_LIMIT, _LEAST_MS = 1_000_000, 0.001


def _grid_lines(scenario: Scenario, name: str) -> Iterator[str]:
    full, *proxies = levels_of(scenario, name)
    layers = [f"{name}_HLOD{index}" for index in range(len(proxies))]
    yield f"Grid {name} (World Settings > World Partition Setup > Runtime Settings)"
    yield f"  Cell Size: {full.width_m * 100:.0f}"
    yield f"  Loading Range: {full.range_m * 100:.0f}"
    yield f"  Block on Slow Streaming: {scenario.policy.budget.block_ratio > 0}"
    yield f"  HLOD Layer of its actors: {layers[0] if layers else None}"
    grid = scenario.policy.grids[name]
    shape = "cubes" if grid.space == "volume" else "squares"
    rule = "its centre" if grid.placement == "center" else "its whole box"
    yield f"  Simulated as {shape}, each actor placed by {rule}; the engine's version decides both"
    for layer, parent, level in zip(layers, [*layers[1:], None], proxies, strict=False):
        yield ""
        yield f"HLOD layer {layer}, for {level.key}"
        yield f"  Is Spatially Loaded: {math.isfinite(level.range_m)}"
        if math.isfinite(level.range_m):
            yield f"  Cell Size: {level.width_m * 100:.0f}"
            yield f"  Loading Range: {level.range_m * 100:.0f}"
        yield f"  Parent Layer: {parent}"
        yield (
            f"  Simulated as meshes within {level.error_m * 100:.10g} cm of the originals, "
            f"with {level.bytes_ratio:.2%} of their bytes"
        )


def _source_lines(name: str, source: Streaming) -> list[str]:
    values = source.model_dump(include=set(SOURCE_SETTINGS), exclude_defaults=True)
    words = {"target": str(values.get("target")).title(), "grids": ", ".join(source.grids or [])}
    lines = [f"  {SOURCE_SETTINGS[key]}: {words.get(key, value)}" for key, value in values.items()]
    return [f"Streaming source {name} (its World Partition Streaming Source component)", *lines] * bool(lines)


def _console_variables(policy: Policy) -> dict[str, float]:
    variables = {
        variable: min(max(getattr(policy.budget, key), _LEAST_MS), _NO_LIMIT)
        for key, variable in BUDGET_VARIABLES.items()
    }
    if policy.budget.block_ratio:
        variables["wp.Runtime.BlockOnSlowStreamingRatio"] = policy.budget.block_ratio
    shared = shared_values(policy)
    return variables | {
        variable: round(next(iter(values.values()))) for variable, values in shared.items() if values
    }


def to_unreal(scenario: Scenario, notes: Sequence[str] = ()) -> str:
    """Text to paste into DefaultEngine.ini, in which what the editor must be told is comments."""
    policy, lost = scenario.policy, inexpressible(scenario.policy)
    blocks = [
        [f"Note: {note}" for note in notes],
        ["Enter these in the editor. Lengths are centimetres."],
        *([*_grid_lines(scenario, name)] for name in policy.grids),
        *(_source_lines(name, source) for name, source in policy.sources.items()),
        ["Unreal cannot express these, so simulate without them before you trust the figures:"] * bool(lost)
        + [f"  {key}: {reason}" for key, reason in lost.items()],
        [f"Paste the rest into Config/DefaultEngine.ini. {_NO_LIMIT} stands for no limit."],
    ]
    # A line break in a user's name must not start a setting.
    comments = (
        "\n".join(f"; {''.join(filter(str.isprintable, line))}".rstrip() for line in block)
        for block in blocks
        if block
    )
    settings = "".join(f"{name}={value:.10g}\n" for name, value in _console_variables(policy).items())
    return "\n\n".join(comments) + "\n[ConsoleVariables]\n" + settings
