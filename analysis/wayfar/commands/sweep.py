"""wayfar sweep"""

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
)
from wayfar.studies.command_line import Jobs, Scheduler, Seeds, fixed_values, workspace


def sweep(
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
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Out = None,
    no_report: NoReport = False,
    as_json: Json = False,
) -> None:
    """Run every combination of some keys' values, and plot what they do."""
    from wayfar.errors import InputError
    from wayfar.scenario.loading import Draft
    from wayfar.studies.front import DEFAULT_AIMS
    from wayfar.studies.results import strict_json
    from wayfar.studies.sweep import sweep as run_sweep
    from wayfar.studies.vary import parse_vary, refuse_clash

    if not vary and seeds == len(scenarios) == 1:
        raise InputError("there is nothing to sweep; expected --vary KEY=A,B,C, --seeds or several scenarios")
    axes, fixed = parse_vary(vary or []), fixed_values(settings, policy=policy, platform=platform)
    refuse_clash(axes, fixed)
    drafts = [Draft.read(name).with_plugins(plugins or []) for name in scenarios]
    with workspace(
        "sweep", out or Path("out", f"{drafts[0].name}-sweep"), jobs, scheduler, not no_report
    ) as work:
        study = run_sweep(
            drafts,
            fixed,
            axes,
            work.runner,
            seeds=seeds,
            aims=minimize or DEFAULT_AIMS,
            records=work.folder if keep_runs else None,
            progress=work.progress,
        )
        work.publish(study)
        work.result = strict_json(study.rows) if as_json else work.text
