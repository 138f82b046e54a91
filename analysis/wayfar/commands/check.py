"""wayfar check"""

import json
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import Json, PlatformName, Plugins, PolicyName, ScenarioNames, Settings, draft_of
from wayfar.errors import InputError

_RESULT_FILE = "check.json"


def check(
    scenarios: ScenarioNames,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="What regress_pct, regress_abs and new_pops compare with."),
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
    from wayfar.checking.baseline import read_baseline, write_baseline
    from wayfar.checking.cases import cases_of, refuse_empty, refuse_unrecorded
    from wayfar.checking.coverage import Coverage
    from wayfar.checking.plain import as_data, case_text, tally, together_lines
    from wayfar.checking.results import check_case
    from wayfar.named_files import refuse_foreign, write_whole
    from wayfar.output import staged
    from wayfar.report.text import printable
    from wayfar.simulation.playing import Options
    from wayfar.simulation.simulator import Simulator
    from wayfar.studies.vary import parse_vary

    # All that can be refused is refused before the first run.
    if update and not baseline:
        raise InputError("--update needs --baseline FILE")
    files = [path.resolve() for path in (baseline, junit, markdown) if path]
    if len(set(files)) < len(files):
        raise InputError("expected --baseline, --junit and --markdown to name different files")
    for path, opening in ((junit, junit_format.OPENING), (markdown, markdown_format.OPENING)):
        if path:
            refuse_foreign(path, opening)
    recorded = read_baseline(baseline, update) if baseline else {}
    drafts = [draft_of(name, settings, policy, platform, plugins) for name in scenarios]
    cases = cases_of(drafts, parse_vary(vary or []), recorded)
    for case in cases:
        refuse_empty(case, baseline is not None)
        if baseline and not update:
            refuse_unrecorded(case, recorded, baseline)

    simulator, coverage, results, told = Simulator(), Coverage(), [], set[str]()
    for case in cases:
        setup = simulator.prepare(case.scenario)
        for note in setup.notes:
            if note not in told:
                tell(note)
        told.update(setup.notes)
        with progress_bar(case.name) as progress:
            results.append(
                check_case(case, setup, Options(progress), coverage, recorded.get(case.name), update)
            )
        if not as_json:
            print(case_text(results[-1]), flush=True)

    together = coverage.together()
    if baseline and update:
        write_baseline(baseline, recorded | {result.name: result.entry for result in results})
        tell(f"wrote {baseline}")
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
