"""A scenario as TOML, fully resolved, so that it can be run again with no preset at hand."""

import tomlkit

from wayfar.schema.scenario import Scenario


def scenario_text(scenario: Scenario) -> str:
    return tomlkit.dumps(scenario.model_dump(exclude_none=True))
