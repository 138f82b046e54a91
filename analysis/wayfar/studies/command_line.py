"""What the commands compare, sweep and tune share. Like them, it imports heavy packages late."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.errors import InputError

if TYPE_CHECKING:
    from wayfar.studies.results import Study
    from wayfar.studies.runner import Runner

Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", min=1, max=4096, help="Runs at once; by default one for each usable processor."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
]
Seeds = Annotated[
    int,
    typer.Option("--seeds", metavar="N", min=1, help="Run with this many seeds, from the scenario's own up."),
]
_LOG_EVERY_S = 5


def fixed_values(settings: list[str] | None, **sections: str | None) -> dict[str, Any]:
    """--policy, --platform and --set as one point, which also gives the command that repeats a run."""
    from wayfar.scenario.trees import parse_settings

    return {name: preset for name, preset in sections.items() if preset} | parse_settings(settings or [])


@contextmanager
def _progress(label: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    started = logged = time.monotonic()

    def log(share: float) -> None:
        nonlocal logged
        if share < 1 and (now := time.monotonic()) > logged + _LOG_EVERY_S:
            logged = now
            left = timedelta(seconds=round((now - started) * (1 / share - 1)))
            tell(f"{label}: {share:.0%} done, {left} left")

    with progress_bar(label) as bar:
        yield bar if sys.stderr.isatty() else log


@dataclass
class Workspace:
    runner: "Runner"
    folder: Path  # whose files become the results
    progress: Callable[[float], None]
    drawn: bool
    text: str = ""  # the report, for a terminal
    result: str = ""  # printed once the results are in place
    undrawn: str = ""  # why the report could not be made

    def publish(self, study: "Study") -> None:
        from wayfar.report.study import outline_of, write_study_report
        from wayfar.report.study_parts import as_text
        from wayfar.report.text import printable
        from wayfar.studies.results import write_results

        for note in study.notes:
            tell(printable(note))
        if self.runner.resumed:
            tell(f"resumed: {len(self.runner.resumed):,} of the runs were done before")
        if failed := sum(bool(row["error"]) for row in study.rows):
            tell(f"{failed:,} of {len(study.rows):,} runs failed, and are marked in the results")
        write_results(study, self.folder)
        outline = outline_of(study, self.folder)
        self.text = as_text(outline)
        try:
            if self.drawn:
                write_study_report(study, outline, self.folder)
        except InputError as error:  # the results are worth keeping without their pictures
            self.undrawn = f"{error}. The results are kept; draw them later with wayfar report"


@contextmanager
def workspace(
    label: str, out: Path, jobs: int | None, scheduler: str | None, drawn: bool, *also: str
) -> Iterator[Workspace]:
    """`also` names files that the command writes besides the usual. Earlier ones go, even if it does not."""
    from wayfar.output import DRAWINGS, staged
    from wayfar.report.page import REPORT_FILE
    from wayfar.studies.results import CSV_FILE, RESULTS_FILE, RUNS_FOLDER
    from wayfar.studies.runner import Runner

    with (
        staged(
            out,
            [CSV_FILE, RESULTS_FILE, *[REPORT_FILE] * drawn, *also],
            [*DRAWINGS, f"{RUNS_FOLDER}/", *also],
        ) as folder,
        Runner(jobs, scheduler, out) as runner,
        _progress(label) as progress,
    ):
        yield (work := Workspace(runner, folder, progress, drawn))
    print(work.result)
    if work.undrawn:
        raise InputError(work.undrawn)
    tell(f"wrote {out / (REPORT_FILE if (out / REPORT_FILE).exists() else CSV_FILE)}")
