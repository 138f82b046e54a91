"""Runs a case, and judges it by its gates and its baseline."""

from dataclasses import dataclass

from wayfar.checking.baseline import Entry
from wayfar.checking.cases import Case
from wayfar.checking.coverage import Coverage
from wayfar.checking.places import Place, along_route, worst_place
from wayfar.checking.pops import Pop, large_pops
from wayfar.gates import Verdict, judge, steady
from wayfar.metrics import Summary, flattened
from wayfar.output import scratch
from wayfar.record import read_record
from wayfar.schema.gates import NEW_POPS
from wayfar.simulation.playing import Options, Setup
from wayfar.simulation.recording import write_run

_POPS_LISTED = 10


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e5 else f"{value:,.6g}"


@dataclass(frozen=True)
class Finding:
    """A verdict, with all that explains it."""

    verdict: Verdict
    before: float | None
    place: Place | None
    new_pops: list[Pop]

    @property
    def change(self) -> str:
        if self.before is None or not (moved := steady(self.verdict.value) - self.before):
            return ""
        share = f" ({moved / self.before:+,.1%})" if self.before else ""
        return f"{'+' * (moved > 0)}{number(moved)}{share}"

    @property
    def headline(self) -> str:
        verdict = self.verdict
        moved = f", {self.change} from the baseline's {number(self.before or 0)}" if self.change else ""
        return f"{verdict.metric} is {number(verdict.value)}{moved}; expected {verdict.expected}"

    @property
    def details(self) -> list[str]:
        lines = [f"worst {self.place}"] if self.place else []
        lines += map(str, self.new_pops[:_POPS_LISTED])
        more = len(self.new_pops) - _POPS_LISTED
        return [*lines, f"and {more:,} more, which --json lists"] if more > 0 else lines


@dataclass(frozen=True)
class Result:
    name: str
    summary: Summary
    findings: list[Finding]
    unjudged: list[str]  # gates that are wholly or partly left out, for want of a baseline
    near_share: float | None
    entry: Entry  # for a new baseline

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.verdict.passed]


def check_case(
    case: Case, setup: Setup, options: Options, coverage: Coverage, before: Entry | None, updating: bool
) -> Result:
    """When updating, the run is its own baseline, so only `min` and `max` can fail."""
    with scratch() as folder:
        record = read_record(write_run(setup, folder, options))
    gates, pops = case.scenario.gates, large_pops(record, setup.world, case.pops_above_px)
    entry = Entry(
        metrics={name: steady(value) for name, value in flattened(record.summary).items()},
        along_route={name: parts for name in sorted(gates) if (parts := along_route(record, name))},
        pops_above_px=case.pops_above_px,
        pops=pops.by_name(),
    )
    before = entry if updating else before
    new_pops = pops.not_in(before.pops, record) if before else []
    metrics, stretches = (before.metrics, before.along_route) if before else ({}, {})
    verdicts = judge(gates, record.summary | ({NEW_POPS: len(new_pops)} if before else {}), metrics)
    findings = [
        Finding(
            verdict,
            metrics.get(verdict.metric),
            worst_place(record, verdict.metric, stretches.get(verdict.metric)) if verdict.too_high else None,
            new_pops if verdict.metric == NEW_POPS else [],
        )
        for verdict in verdicts
    ]
    unjudged = [] if before else case.needs_baseline
    return Result(
        case.name, record.summary, findings, unjudged, coverage.add(case.name, setup, record), entry
    )
