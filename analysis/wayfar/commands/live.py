"""wayfar live"""

from pathlib import Path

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


def live(
    scenario: ScenarioName,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: NoReport = False,
    as_json: Json = False,
) -> None:
    """Run one scenario in real time, with real threads and real cell files on the disk of --out."""
    from wayfar.live.machine import cell_files
    from wayfar.live.playing import foreseen_reads, live_options, live_setup
    from wayfar.simulation.recording import write_run
    from wayfar.simulation.simulator import Simulator

    draft = draft_of(scenario, settings, policy, platform, plugins)
    setup = live_setup(Simulator().prepare(draft.resolve()))
    for note in setup.notes:
        tell(note)
    out = out or Path("out", f"{draft.name}-live")

    def record_in(folder: Path) -> Path:
        with cell_files(out, foreseen_reads(setup)) as files:
            tell(f"{files.notice}. The route then takes {setup.duration_s:,.0f} s")
            with progress_bar("cell files") as progress:
                files.write(progress)
            with progress_bar(draft.name) as progress:
                record = write_run(setup, folder, live_options(files, progress), out)
            files.check()
        return record

    publish_run(record_in, out, not no_report, as_json)
