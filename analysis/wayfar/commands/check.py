"""wayfar check"""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import Json, PlatformName, Plugins, PolicyName, ScenarioNames, Settings, draft_of
from wayfar.errors import InputError
from wayfar.studies.command_line import fixed_values

_RESULT_FILE = "check.json"


def check(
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
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help=f"Also write the result there, as {_RESULT_FILE}.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run scenarios against their gates, and exit with 1 if any fails."""
    from wayfar.checking import junit as junit_format
    from wayfar.checking import markdown as markdown_format
    from wayfar.checking.baseline import update_baseline
    from wayfar.checking.cases import cases_of, refuse_unjudged
    from wayfar.checking.coverage import Coverage
    from wayfar.checking.plain import as_data, case_text, tally, together_lines
    from wayfar.checking.results import check_case
    from wayfar.named_files import refuse_foreign, write_whole
    from wayfar.output import staged
    from wayfar.report.text import printable
    from wayfar.simulation.simulator import Simulator
    from wayfar.studies.vary import parse_vary, refuse_clash

    # An earlier pass must not stand for a check that ends in an error.
    for path, opening in ((junit, junit_format.OPENING), (markdown, markdown_format.OPENING)):
        if path:
            refuse_foreign(path, opening)
            if path.exists():
                write_whole(path, "")
    if out and (out / _RESULT_FILE).exists():
        with staged(out, outdates=[_RESULT_FILE]):
            pass

    # All that can be refused is refused before the first run.
    axes = parse_vary(vary or [])
    refuse_clash(axes, fixed_values(settings, policy=policy, platform=platform))
    drafts = [draft_of(name, settings, policy, platform, plugins) for name in scenarios]
    cases = cases_of(drafts, axes, baseline, update)
    baselines = dict.fromkeys(case.baseline for case in cases)
    files = [path.resolve() for path in (junit, markdown) if path]
    if len(set(files) - {path.resolve() for path in baselines}) < len(files):
        raise InputError("expected --baseline, --junit and --markdown to name different files")
    for case in cases:
        refuse_unjudged(case, update, shlex.join(["wayfar", *sys.argv[1:], "--update"]))

    simulator, coverage, results, told = Simulator(), Coverage(), [], set[str]()
    for case in cases:
        setup = simulator.prepare(case.scenario)
        with progress_bar(case.name) as progress:
            results.append(check_case(case, setup, progress, coverage, update))
        for note in results[-1].notes:
            if note not in told:
                tell(note)
        told.update(results[-1].notes)
        if not as_json:
            print(case_text(results[-1]), flush=True)

    together = coverage.together()
    for path in baselines if update else ():
        ran = [
            (case.key, result.entry)
            for case, result in zip(cases, results, strict=True)
            if case.baseline == path
        ]
        update_baseline(path, {key: entry for key, entry in ran if entry})
        tell(f"wrote {path}")
    if junit:
        write_whole(junit, junit_format.junit_text(results))
    if markdown:
        write_whole(markdown, markdown_format.markdown_text(results, together))
    data = json.dumps(as_data(results, together), indent=2)
    if out:
        with staged(out) as folder:
            (folder / _RESULT_FILE).write_text(data + "\n")
    if as_json:
        print(data)
    else:
        print(*map(printable, together_lines(together)), tally(results), sep="\n")
    raise typer.Exit(1 if any(result.failures for result in results) else 0)
