"""wayfar live"""

import json
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import Json, Out, PlatformName, PolicyName, ScenarioName, Settings, draft_of
from wayfar.errors import InputError


def live(
    scenario: ScenarioName,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    out: Out = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Record the run, but draw nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Run one scenario in real time, with real threads and real cell files on the disk of --out."""
    from wayfar.live.machine import cell_files
    from wayfar.live.playing import foreseen_reads, live_options, live_setup
    from wayfar.output import staged
    from wayfar.record import RECORD_FILE
    from wayfar.report.page import REPORT_FILE
    from wayfar.report.recorded import Recorded
    from wayfar.report.run_report import write_run_report
    from wayfar.report.run_summary import terminal_text
    from wayfar.simulation.recording import RUN_FILES, write_run
    from wayfar.simulation.simulator import Simulator

    draft = draft_of(scenario, settings, policy, platform)
    setup = live_setup(Simulator().prepare(draft.resolve()))
    for note in setup.notes:
        tell(note)
    out = out or Path("out", f"{draft.name}-live")
    drawn = not no_report
    with staged(out, [*RUN_FILES, *[REPORT_FILE] * drawn]) as folder:
        with cell_files(out, foreseen_reads(setup)) as files:
            tell(f"{files.notice}. The route then takes {setup.duration_s:,.0f} s")
            with progress_bar("cell files") as progress:
                files.write(progress)
            with progress_bar(draft.name) as progress:
                recorded = Recorded(write_run(setup, folder, live_options(files, progress)))
            files.check()
        try:
            if drawn:
                write_run_report(recorded, folder)
        except InputError as error:
            tell(f"{error}. The run is recorded")
            drawn = False
    if as_json:
        print(json.dumps(recorded.summary, indent=2))
    else:
        print(terminal_text(recorded), end="\n\n")
        print(f"Report: {out / REPORT_FILE}" if drawn else f"Record: {out / RECORD_FILE}")
