"""wayfar tune"""

from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.options import (
    Json,
    NoReport,
    Out,
    PlatformName,
    Plugins,
    PolicyName,
    ScenarioNames,
    Settings,
    draft_of,
)
from wayfar.studies.command_line import Jobs, Scheduler, workspace


def tune(
    scenarios: ScenarioNames,
    minimize: Annotated[list[str], typer.Option(metavar="METRIC", help="An aim. Repeatable.")],
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=LOW..HIGH",
            help="A policy key's range, or a list to choose from; by default cell sizes, ranges and "
            "hysteresis. Repeatable.",
        ),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'METRIC<=X'",
            help="Also >=; X is a number or start. Unless given a ceiling here, missing_object_s, unready_s "
            "and stall_s must be no worse than at the start. Repeatable.",
        ),
    ] = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, help="How many policies to try.")] = 200,
    unreal: Annotated[bool, typer.Option("--unreal", help="Keep to what Unreal can express.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: NoReport = False,
    as_json: Json = False,
) -> None:
    """Search for the best policy, and exit with 1 if none meets the requirements and gates."""
    from wayfar.studies.ranges import parse_ranges
    from wayfar.studies.results import BEST_FILE, strict_json
    from wayfar.studies.tune import tune as run_tuning
    from wayfar.studies.tune_results import tuning_study, write_best

    ranges, drafts = (
        parse_ranges(vary or []),
        [draft_of(name, settings, policy, platform, plugins) for name in scenarios],
    )
    with workspace(
        "tune", out or Path("out", f"{drafts[0].name}-tune"), jobs, scheduler, not no_report, BEST_FILE
    ) as work:
        tuning = run_tuning(
            drafts,
            ranges,
            minimize,
            require or [],
            trials,
            work.runner,
            unreal=unreal,
            progress=work.progress,
        )
        if tuning.best.meets:
            write_best(tuning, work.folder)
        study = tuning_study(tuning)
        work.publish(study)
        work.result = strict_json(study.details | {"notes": study.notes}) if as_json else work.text
    raise typer.Exit(0 if tuning.best.meets else 1)
