"""wayfar check, compare, sweep and tune"""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from wayfar.api.answers import Answer
from wayfar.commands.console import Console
from wayfar.commands.options import (
    Changes,
    Jobs,
    NoReport,
    Out,
    PlatformName,
    Plugins,
    ScenarioName,
    ScenarioNames,
    Scheduler,
    Seeds,
    Settings,
)


def check(
    changes: Changes,
    console: Console,
    scenarios: ScenarioNames,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="What regress_pct, regress_abs and new_pops compare with; by default "
            "baseline.json beside the scenario.",
        ),
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Record these cases in the baseline.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write Markdown, for a pull request.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="Check every combination of these values. Repeatable."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write the result there, as check.json.")
    ] = None,
) -> Answer:
    """Run scenarios against their gates, and exit with 1 if any fails."""
    from wayfar.api.studies import Checker

    checker = Checker(baseline, junit, markdown, out, console)
    drafts = [*map(changes.draft, scenarios)]
    recording = shlex.join(["wayfar", *sys.argv[1:], "--update"])
    return checker.check(drafts, changes.point, vary or [], update, recording)


def compare(
    console: Console,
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
) -> Answer:
    """Run policies on the same world, routes and seeds, and show how they differ."""
    from wayfar.api.studies import Studio

    studio = Studio(out, not no_report, console, jobs)
    changes = Changes(None, platform, settings, plugins)
    return studio.compare(
        changes.unchanged(scenario, joined=False), changes.point, policies, seeds, yardsticks
    )


def sweep(
    changes: Changes,
    console: Console,
    scenarios: ScenarioNames,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,C",
            help="A key's values: a list, LOW..HIGH:STEP, or LOW..HIGH:x2 to double. Repeatable.",
        ),
    ] = None,
    seeds: Seeds = 1,
    minimize: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC",
            help="A metric of the Pareto front; by default peak_memory_mb and missing_object_s. Repeatable.",
        ),
    ] = None,
    keep_runs: Annotated[
        bool, typer.Option("--keep-runs", help="Keep each run's record, not only its summary.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    no_report: NoReport = False,
) -> Answer:
    """Run every combination of some keys' values, and plot what they do."""
    from wayfar.api.studies import Studio

    studio = Studio(out, not no_report, console, jobs, scheduler)
    drafts = [*map(changes.unchanged, scenarios)]
    return studio.sweep(drafts, changes.point, vary or [], seeds, minimize or [], keep_runs)


def tune(
    changes: Changes,
    console: Console,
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
    out: Out = None,
    no_report: NoReport = False,
) -> Answer:
    """Search for the best policy, and exit with 1 if none meets the requirements and gates."""
    from wayfar.api.studies import Studio

    studio = Studio(out, not no_report, console, jobs, scheduler)
    drafts = [*map(changes.draft, scenarios)]
    return studio.tune(drafts, vary or [], minimize, require or [], trials, unreal)
