"""wayfar run"""

import json
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import Json, Out, PlatformName, PolicyName, ScenarioName, Settings, draft_of


def run(
    scenario: ScenarioName,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    out: Out = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Record the run, but draw nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Run one scenario, and write its record, plots and report."""
    from wayfar.output import staged
    from wayfar.simulation.playing import Options
    from wayfar.simulation.recording import RUN_FILES, write_run
    from wayfar.simulation.simulator import Simulator

    draft = draft_of(scenario, settings, policy, platform)
    setup = Simulator().prepare(draft.resolve())
    for note in setup.notes:
        tell(note)
    out = out or Path("out", draft.name)
    with staged(out, RUN_FILES) as folder, progress_bar(draft.name) as progress:
        record = write_run(setup, folder, Options(progress))
    print(json.dumps(record.summary, indent=2))
