"""Keys that do nothing as the scenario stands. They only warn, as a sweep may vary what they need."""

import math
from collections.abc import Iterator

from wayfar.schema.base import Table
from wayfar.schema.scenario import Scenario


def _needs(scenario: Scenario) -> Iterator[tuple[str, Table, str, str, bool]]:
    """A table's key and the table, a key in it, what that needs, and whether it is there."""
    policy, budget, origin = scenario.policy, scenario.policy.budget, scenario.policy.origin
    timed = min(budget.activate_ms, budget.frame_share) < math.inf
    yield "policy.budget", budget, "activate_batch", "activate_ms", timed
    yield "policy.budget", budget, "deactivate_batch", "deactivate_ms", budget.deactivate_ms < math.inf
    for key in ("quantum_m", "follows", "listeners"):
        yield "policy.origin", origin, key, "threshold_m", origin.threshold_m < math.inf
    for name, source in policy.sources.items():
        yield f"policy.sources.{name}", source, "lod_threshold_m", "lod_falloff", source.lod_falloff != 1
    for name, part in scenario.world.parts.items():
        pooled = part.pool_size > 0 or part.trim_per_frame < math.inf
        yield f"world.parts.{name}", part, "pooled_bytes", "pool_size", pooled


def late_actions(scenario: Scenario, route_s: float) -> Iterator[str]:
    for name, action in scenario.actions.items():
        if action.at_s > route_s:
            yield f"actions.{name}.at_s: it never happens, as the run ends at {route_s:g} s (duration_s)"


def idle_keys(scenario: Scenario, route_s: float) -> Iterator[str]:
    for path, table, key, needed, present in _needs(scenario):
        if not present and table.changes(key):
            yield f"{path}.{key}: it has no effect without {needed}"
    yield from late_actions(scenario, route_s)
    for name, stage in scenario.platform.stages.items():
        if stage.lanes != 1 and not (stage.fixed_ms or stage.object_ms or stage.mb_per_s < math.inf):
            yield f"platform.stages.{name}.lanes: it has no effect, as this stage takes no time"
