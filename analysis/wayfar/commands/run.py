"""wayfar run"""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import (
    Json,
    Out,
    PlatformName,
    Plugins,
    PolicyName,
    ScenarioName,
    Settings,
    draft_of,
)
from wayfar.errors import InputError


def run(
    scenario: ScenarioName,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Record the run, but draw nothing.")] = False,
    floor: Annotated[
        bool, typer.Option("--floor", help="Also find floor_mb, the least memory possible.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run one scenario, and write its record, plots and report."""
    from wayfar.output import staged
    from wayfar.record import RECORD_FILE
    from wayfar.report.page import REPORT_FILE
    from wayfar.report.recorded import Recorded
    from wayfar.report.run_report import write_run_report
    from wayfar.report.run_summary import terminal_text
    from wayfar.simulation.playing import Options
    from wayfar.simulation.recording import RUN_FILES, write_run
    from wayfar.simulation.simulator import Simulator

    draft = draft_of(scenario, settings, policy, platform, plugins)
    setup = Simulator().prepare(draft.resolve())
    for note in setup.notes:
        tell(note)
    out = out or Path("out", draft.name)
    drawn = not no_report
    with staged(out, [*RUN_FILES, *[REPORT_FILE] * drawn]) as folder:
        with progress_bar(draft.name) as progress:
            recorded = Recorded(write_run(setup, folder, Options(progress, floor=floor)))
        try:
            if drawn:
                write_run_report(recorded, folder)
        except InputError as error:  # the run is worth keeping without its pictures
            tell(f"{error}. The run is recorded; to draw it later: wayfar report {shlex.quote(str(out))}")
            drawn = False
    if as_json:
        print(json.dumps(recorded.summary, indent=2))
    else:
        print(terminal_text(recorded), end="\n\n")
        print(f"Report: {out / REPORT_FILE}" if drawn else f"Record: {out / RECORD_FILE}")
