"""wayfar compare"""

from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.options import Json, NoReport, Out, PlatformName, Plugins, ScenarioName, Settings
from wayfar.studies.command_line import Jobs, Seeds, fixed_values, workspace


def compare(
    scenario: ScenarioName,
    policies: Annotated[
        list[str],
        typer.Option(
            "--policy",
            metavar="NAME|FILE",
            help="Give two or more; the rest are measured against the first. The scenario's own is: current.",
        ),
    ],
    seeds: Seeds = 1,
    yardsticks: Annotated[
        bool, typer.Option("--yardsticks", help="Also run clairvoyant, and find floor_mb.")
    ] = False,
    jobs: Jobs = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: NoReport = False,
    as_json: Json = False,
) -> None:
    """Run policies on the same world, routes and seeds, and show how they differ."""
    from wayfar.scenario.loading import Draft
    from wayfar.studies.compare import compare as run_comparison
    from wayfar.studies.results import strict_json

    draft = Draft.read(scenario).with_plugins(plugins or [], joined=False)
    fixed = fixed_values(settings, platform=platform)
    with workspace("compare", out or Path("out", f"{draft.name}-compare"), jobs, None, not no_report) as work:
        study = run_comparison(
            draft,
            fixed,
            policies,
            work.runner,
            work.folder,
            seeds=seeds,
            yardsticks=yardsticks,
            progress=work.progress,
        )
        work.publish(study)
        work.result = strict_json(study.rows) if as_json else work.text
