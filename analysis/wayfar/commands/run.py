"""wayfar run"""

from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import (
    Json,
    NoReport,
    Out,
    PlatformName,
    Plugins,
    PolicyName,
    ScenarioName,
    Settings,
    draft_of,
)
from wayfar.commands.publishing import publish_run


def run(
    scenario: ScenarioName,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: NoReport = False,
    floor: Annotated[
        bool, typer.Option("--floor", help="Also find floor_mb, the least memory possible.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run one scenario, and write its record, plots and report."""
    from wayfar.simulation.playing import Options
    from wayfar.simulation.recording import write_run
    from wayfar.simulation.simulator import Simulator

    draft = draft_of(scenario, settings, policy, platform, plugins)
    setup = Simulator().prepare(draft.resolve())
    for note in setup.notes:
        tell(note)
    out = out or Path("out", draft.name)

    def record_in(folder: Path) -> Path:
        with progress_bar(draft.name) as progress:
            return write_run(setup, folder, Options(progress, floor=floor), out)

    publish_run(record_in, out, not no_report, as_json)
