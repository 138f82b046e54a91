"""wayfar check"""

import typer

from wayfar.commands.options import PlatformName, PolicyName, ScenarioNames, Settings, draft_of
from wayfar.errors import InputError


def check(
    scenarios: ScenarioNames,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
) -> None:
    """Run scenarios against their gates, and exit with 1 if any fails."""
    from wayfar.gates import judge
    from wayfar.simulation.playing import play
    from wayfar.simulation.simulator import Simulator

    resolved = [draft_of(name, settings, policy, platform).resolve() for name in scenarios]
    for scenario in resolved:
        if not scenario.gates:
            raise InputError(f"{scenario.origin}: there is nothing to check; expected [gates]")
    simulator, failed = Simulator(), 0
    for scenario in resolved:
        broken = [
            verdict
            for verdict in judge(scenario.gates, play(simulator.prepare(scenario)))
            if not verdict.passed
        ]
        failed += bool(broken)
        print(f"{'FAIL' if broken else 'pass'}  {scenario.origin}")
        for verdict in broken:
            print(f"      {verdict.metric} is {verdict.value:,.10g}; expected {verdict.expected}")
    print(f"{len(resolved) - failed} passed, {failed} failed")
    raise typer.Exit(1 if failed else 0)
