"""A policy as World Partition settings, and the keys that those cannot carry."""

import math
from collections.abc import Iterator, Sequence

from wayfar.schema.base import Table
from wayfar.schema.grids import Grid, Proxy
from wayfar.schema.policy import Budget, Policy, Streaming
from wayfar.schema.scenario import Scenario
from wayfar.simulation.grids import levels_of

# Zero means different things to different console variables, so limits are written as plain extremes.
_NO_LIMIT, _LEAST_MS = 1_000_000, 0.001
_ENGINE_VIEW_ANGLE_WEIGHT = 0.4

_BUDGET_VARIABLES = {
    "max_loads": "wp.Runtime.MaxLoadingStreamingCells",
    "activate_ms": "s.LevelStreamingActorsUpdateTimeLimit",
    "activate_batch": "s.LevelStreamingComponentsRegistrationGranularity",
    "deactivate_ms": "s.UnregisterComponentsTimeLimit",
    "deactivate_batch": "s.LevelStreamingComponentsUnregistrationGranularity",
}
_SOURCE_SETTINGS = {
    "streams": "Streaming Source Enabled",
    "priority": "Priority (the higher loads first)",
    "target": "Target State",
    "grids": "Target Grids",
    "sector_deg": "Shape: Sector Angle",
    "distance_multiplier": "Shape: Loading Range Scale",
}
# Any other key must keep its default, so a key that is added later is never dropped in silence.
_CARRIED: dict[type[Table], set[str]] = {
    Grid: {"cell_size_m", "range_m", "range_cells", "space", "placement", "warmup_frames", "terrain"},
    Proxy: {"cell_factor", "range_m", "range_cells", "error_m", "bytes_ratio", "count"},
    Streaming: {*_SOURCE_SETTINGS, "rounding_m"},
    Budget: {*_BUDGET_VARIABLES, "block_ratio"},
}
_REASONS = {
    key: reason
    for keys, reason in {
        "hysteresis_m linger_s cache_mb": "a cell is released as soon as it leaves the loading range",
        "preload_m": "one loading range both loads and shows a cell",
        "swap": "each HLOD layer streams by its own range",
        "distance": "the loading range is measured to a cell's box",
        "kinds min_size_m max_size_m": "there are no filters: set each actor's Runtime Grid",
        "adaptive plugins": "it is code, which the engine would have to be given",
        "memory_mb": "World Partition has no memory cap",
        "threshold_m quantum_m follows told shift_ms": "World Partition uses doubles, and moves no origin",
        "interval_s max_cells": "garbage collection is set for the whole engine, and is not exported",
        "view_angle_weight": f"the engine's own weight, {_ENGINE_VIEW_ANGLE_WEIGHT}, is left as it is",
    }.items()
    for key in keys.split()
}


def _changed_keys(table: Table, path: str) -> Iterator[str]:
    for key, value in table:
        default = type(table).model_fields[key].default
        if isinstance(value, Table) and default is not None:
            yield from _changed_keys(value, f"{path}.{key}")
        elif isinstance(value, dict) and all(isinstance(inner, Table) for inner in value.values()):
            for name, inner in value.items():
                yield from _changed_keys(inner, f"{path}.{key}.{name}")
        elif key not in _CARRIED.get(type(table), ()) and value != default:
            yield f"{path}.{key}"


def _shared_values(policy: Policy) -> dict[str, dict[str, float]]:
    """For each console variable that stands for many keys, their values. The first is exported."""
    sources = policy.sources or {"default": Streaming()}
    grids = {name: grid for name, grid in policy.grids.items() if grid.proxies}
    return {
        "wp.Runtime.UpdateStreaming.LocationQuantization": {
            f"policy.sources.{name}.rounding_m": source.rounding_m * 100 for name, source in sources.items()
        },
        "wp.Runtime.HLOD.WarmupNumFrames": {
            f"policy.grids.{name}.warmup_frames": grid.warmup_frames for name, grid in grids.items()
        },
    }


def inexpressible(policy: Policy) -> dict[str, str]:
    """The reason, by dotted key from `policy`, for each value that the exported settings do not carry."""
    found = {
        key: _REASONS.get(key.rpartition(".")[2], "World Partition has no such setting")
        for key in _changed_keys(policy, "policy")
    }
    if policy.view_angle_weight == _ENGINE_VIEW_ANGLE_WEIGHT:
        del found["policy.view_angle_weight"]
    for name, grid in policy.grids.items():
        if grid.space == "sphere":
            found[f"policy.grids.{name}.space"] = "a grid cannot wrap round a planet"
        if grid.range_m == math.inf:
            found[f"policy.grids.{name}.range_m"] = "a grid's loading range is finite"
    for variable, values in _shared_values(policy).items():
        first = next(iter(values.values()), None)
        found |= {key: f"{variable} has one value for all" for key in values if values[key] != first}
    return found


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
    values = source.model_dump(include=set(_SOURCE_SETTINGS), exclude_defaults=True)
    words = {"target": str(values.get("target")).title(), "grids": ", ".join(source.grids or [])}
    lines = [f"  {_SOURCE_SETTINGS[key]}: {words.get(key, value)}" for key, value in values.items()]
    return [f"Streaming source {name} (its World Partition Streaming Source component)", *lines] * bool(lines)


def _console_variables(policy: Policy) -> dict[str, float]:
    variables = {
        variable: min(max(getattr(policy.budget, key), _LEAST_MS), _NO_LIMIT)
        for key, variable in _BUDGET_VARIABLES.items()
    }
    if policy.budget.block_ratio:
        variables["wp.Runtime.BlockOnSlowStreamingRatio"] = policy.budget.block_ratio
    shared = _shared_values(policy)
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
