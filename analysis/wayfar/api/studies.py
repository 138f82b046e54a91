"""Many runs for one decision: sweep, compare and tune."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wayfar.api.answers import Answer, Progress, Watcher
from wayfar.errors import InputError
from wayfar.loading import Draft
from wayfar.output import DRAWINGS, staged
from wayfar.report.page import REPORT_FILE, as_text, attempt_drawing
from wayfar.report.studies import page_of, write_study_report
from wayfar.results.study import BEST_FILE, CSV_FILE, RESULTS_FILE, RUNS_FOLDER, Study, write_results
from wayfar.studies.running.runner import Runner
from wayfar.studies.sweep import DEFAULT_AIMS
from wayfar.studies.sweep import compare as compare_policies
from wayfar.studies.sweep import sweep as sweep_points
from wayfar.studies.tuning.ranges import parse_ranges
from wayfar.studies.vary import Point, parse_vary
from wayfar.text import printable


@dataclass(frozen=True)
class Studio:
    """Where studies run, and where their results go."""

    out: Path | None
    drawn: bool
    watcher: Watcher
    jobs: int | None
    scheduler: str | None = None

    def _carry_out(self, kind: str, name: str, work: Callable[[Runner, Path, Progress], Study]) -> Answer:
        out, own = self.out or Path("out", f"{name}-{kind}"), [BEST_FILE] * (kind == "tune")
        expected = [CSV_FILE, RESULTS_FILE, *[REPORT_FILE] * self.drawn, *own]
        with staged(out, expected, [*DRAWINGS, f"{RUNS_FOLDER}/", *own]) as folder:
            with Runner(self.jobs, self.scheduler, out) as runner, self.watcher.progress(kind) as progress:
                study = work(runner, folder, progress)
            self.watcher.tell(*study.notes)
            if runner.resumed:
                self.watcher.tell(f"resumed: {len(runner.resumed):,} of the runs were done before")
            if failed := sum(bool(row["error"]) for row in study.rows):
                self.watcher.tell(
                    f"{failed:,} of {len(study.rows):,} runs failed, and are marked in the results"
                )
            write_results(study, folder)
            page = page_of(study, folder)
            undrawn = (
                attempt_drawing(lambda: write_study_report(study, page, folder), out) if self.drawn else ""
            )
        return Answer(
            study.details | {"notes": study.notes} if own else study.rows,
            f"{printable(f'{page.title}: {page.subtitle}')}\n\n{as_text(page.sections)}",
            f"wrote {out / (REPORT_FILE if self.drawn else CSV_FILE)}",
            failed=bool(study.details.get("nearest_miss")),
            undrawn=undrawn,
        )

    def sweep(
        self,
        drafts: Sequence[Draft],
        fixed: Point,
        vary: Sequence[str],
        seeds: int,
        aims: Sequence[str],
        keep_runs: bool,
    ) -> Answer:
        if not (axes := parse_vary(vary)) and seeds == len(drafts) == 1:
            raise InputError(
                "there is nothing to sweep; expected --vary KEY=A,B,C, --seeds or several scenarios"
            )

        def work(runner: Runner, folder: Path, progress: Progress) -> Study:
            records = folder if keep_runs else None
            return sweep_points(drafts, fixed, axes, runner, seeds, aims or DEFAULT_AIMS, records, progress)

        return self._carry_out("sweep", drafts[0].name, work)

    def compare(
        self, draft: Draft, fixed: Point, policies: Sequence[str], seeds: int, yardsticks: bool
    ) -> Answer:
        def work(runner: Runner, folder: Path, progress: Progress) -> Study:
            return compare_policies(draft, fixed, policies, runner, folder, seeds, yardsticks, progress)

        return self._carry_out("compare", draft.name, work)

    def tune(
        self,
        drafts: Sequence[Draft],
        vary: Sequence[str],
        aims: Sequence[str],
        require: Sequence[str],
        trials: int,
        unreal: bool,
    ) -> Answer:
        from wayfar.studies.tuning import tune, winner  # Optuna is slow to import

        ranges = parse_ranges(vary)

        def work(runner: Runner, folder: Path, progress: Progress) -> Study:
            tuning = tune.tune(
                drafts, ranges, aims, require, trials, runner, unreal=unreal, progress=progress
            )
            if tuning.best.meets:
                winner.write_best(tuning, folder)
            return winner.tuning_study(tuning)

        return self._carry_out("tune", drafts[0].name, work)
