"""Refuses a scenario that is too large, before memory or time is spent on it."""

import math
from collections.abc import Collection

from wayfar.errors import InputError, bad_key
from wayfar.native.grids import levels_of
from wayfar.native.routes import owner_of
from wayfar.native.world import Bounds
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.schema.scenario import Scenario

MAX_CELLS_IN_RANGE = 2_000_000
MAX_FRAMES = 100_000_000
MAX_LAYERED_GRIDS = 2048


def check_cells_in_range(scenario: Scenario, bounds: Bounds, sources: Collection[str]) -> None:
    """Counts a box around each source's range, cut off at the world's bounds."""
    extents = [high - low for low, high in zip(*bounds, strict=True)]
    counts: dict[str, float] = {}
    streaming = [scenario.policy.streaming(owner_of(scenario, source)) for source in sources]
    for name, grid in scenario.policy.grids.items():
        sides = {"plane": extents[:2], "volume": extents, "sphere": [math.pi * extents[0], extents[0]]}[
            grid.space
        ]
        for level in levels_of(scenario, name):
            if level.range_m > MAX_COORDINATE_M and (math.isfinite(level.range_m) or math.inf in sides):
                raise bad_key(
                    f"{level.key}.range_m",
                    f"expected at most {MAX_COORDINATE_M:g} m, or inf in a bounded world",
                )
            bands = {
                "range_m": level.range_m,
                "preload_m": level.preload_m,
                "hysteresis_m": level.hysteresis_m,
            }
            for source in streaming:
                scaled = source.distance_multiplier > 1 or source.lod_falloff < 1
                keys = f"policy.grids.{name}.cell_size_m and {level.key}.{max(bands, key=bands.__getitem__)}"
                keys += ", with a source's distance_multiplier and lod_falloff" * scaled
                range_m = level.range_m * source.distance_multiplier / min(source.lod_falloff, 1)
                reach_m = min(range_m, source.max_distance_m) + level.preload_m + level.hysteresis_m
                if source.grids is None or name in source.grids:
                    counts[keys] = counts.get(keys, 0) + math.prod(
                        min(2 * reach_m, side) / level.width_m + 1 for side in sides
                    )
    if sum(counts.values()) > MAX_CELLS_IN_RANGE:
        raise InputError(
            f"{max(counts, key=counts.__getitem__)}: about {sum(counts.values()):.2g} cells "
            f"would be in range; expected at most {MAX_CELLS_IN_RANGE:,}"
        )


def check_frames(scenario: Scenario, duration_s: float) -> None:
    frames = duration_s * scenario.platform.fps
    # With neither gates nor a file, one frame at a typed place is a fair question: what loads there?
    is_judged = scenario.gates or any(source.file for source in scenario.sources.values())
    if frames < 1 and scenario.duration_s is None and is_judged:
        raise bad_key(
            "duration_s",
            f"the routes last {duration_s:g} s, under a frame, so next to nothing would be "
            "judged; expected a longer route, or a duration_s for which to stand there",
        )
    if frames > MAX_FRAMES:
        key = "duration_s" if scenario.duration_s is not None else "sources (the longest route)"
        raise InputError(
            f"{key} and platform.fps: that is {frames:.2g} frames; expected at most {MAX_FRAMES:,}"
        )


def check_layers(scenario: Scenario, layer_count: int) -> None:
    if len(scenario.policy.grids) * (layer_count + 1) > MAX_LAYERED_GRIDS:
        raise bad_key(
            "world.objects",
            f"{layer_count:,} data layers are too many; "
            f"expected layers times policy.grids to be below {MAX_LAYERED_GRIDS:,}",
        )
