"""wayfar run, live and calibrate"""

from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import Console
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
    from wayfar.api import runs

    console = Console(as_json)
    console.finish(
        runs.simulate(
            draft_of(scenario, settings, policy, platform, plugins), out, not no_report, floor, console
        )
    )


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
    from wayfar.api import runs

    console = Console(as_json)
    console.finish(
        runs.live(draft_of(scenario, settings, policy, platform, plugins), out, not no_report, console)
    )


def calibrate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder on the disk to measure.")],
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Measure this machine's storage and decompression, and write a platform file."""
    from wayfar.api import runs

    console = Console(as_json)
    console.finish(runs.calibrate(folder, out, console))
