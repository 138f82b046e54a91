"""Scenarios against their gates, with the results in the files that CI reads."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wayfar.api.answers import Answer, Watcher
from wayfar.errors import InputError
from wayfar.loading import Draft
from wayfar.native.simulator import Simulator
from wayfar.output import refuse_foreign, staged, write_whole
from wayfar.report import check as report
from wayfar.results.baseline import update_baseline
from wayfar.studies.checking.cases import cases_of, refuse_unjudged
from wayfar.studies.checking.check import Coverage, Result, check_case
from wayfar.studies.vary import Point, parse_vary, refuse_clash
from wayfar.text import printable

RESULT_FILE = "check.json"


@dataclass(frozen=True)
class Checker:
    baseline: Path | None
    junit: Path | None
    markdown: Path | None
    out: Path | None
    watcher: Watcher

    def __post_init__(self) -> None:
        """An earlier pass must not stand for a check that ends in an error."""
        for path, opening in ((self.junit, report.JUNIT_OPENING), (self.markdown, report.MARKDOWN_OPENING)):
            if path and os.path.lexists(path):
                refuse_foreign(path, opening)
                write_whole(path, "")
        if self.out and (self.out / RESULT_FILE).exists():
            with staged(self.out, outdates=[RESULT_FILE]):
                pass

    def check(
        self, drafts: Sequence[Draft], fixed: Point, vary: Sequence[str], update: bool, command: str
    ) -> Answer:
        """All that can be refused is, before the first run. `command` is one that would record the
        baseline."""
        refuse_clash(axes := parse_vary(vary), fixed)
        cases = cases_of(drafts, axes, self.baseline, update)
        baselines = dict.fromkeys(case.baseline for case in cases)
        files = [path.resolve() for path in (self.junit, self.markdown) if path]
        if len(set(files) - {path.resolve() for path in baselines}) < len(files):
            raise InputError("expected --baseline, --junit and --markdown to name different files")
        for case in cases:
            refuse_unjudged(case, update, command)

        simulator, coverage, results, told = Simulator(), Coverage(), list[Result](), set[str]()
        for case in cases:
            setup = simulator.prepare(case.scenario)
            with self.watcher.progress(case.name) as progress:
                results.append(result := check_case(case, setup, progress, coverage, update))
            self.watcher.tell(*(note for note in result.notes if note not in told))
            told.update(result.notes)
            self.watcher.show(report.case_text(result))

        for path in baselines if update else ():
            ran = zip(cases, results, strict=True)
            update_baseline(
                path, {case.key: one.entry for case, one in ran if one.entry and case.baseline == path}
            )
            self.watcher.tell(f"wrote {path}")
        data = report.as_data(results, together := coverage.together())
        if self.junit:
            write_whole(self.junit, report.junit_text(results))
        if self.markdown:
            write_whole(self.markdown, report.markdown_text(results, together))
        if self.out:
            with staged(self.out) as folder:
                (folder / RESULT_FILE).write_text(json.dumps(data, indent=2) + "\n")
        lines = [*map(printable, report.together_lines(together)), report.tally(results)]
        return Answer(data, "\n".join(lines), failed=bool(data["failed"]))
