"""A check's results for a terminal, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from wayfar.checking.results import Result
from wayfar.report.text import printable

Together = Sequence[tuple[list[str], float]]


def percent(share: float) -> str:
    """Never rounded to all or to nothing."""
    if 0 < share < 1e-5:
        return "under 0.001%"
    return f"{share * 100:.2g}%" if share < 0.1 else f"{min(share, 0.99) if share < 1 else 1:.0%}"


def near_text(result: Result) -> str:
    return "" if result.near_share is None else f"routes came near {percent(result.near_share)} of the world"


def together_lines(together: Together) -> list[str]:
    return [
        f"Between them, the {len(names)} cases in the world of {names[0]} came near {percent(share)} of it"
        for names, share in together
    ]


def tally(results: Sequence[Result]) -> str:
    failed = sum(bool(result.failures) for result in results)
    return f"{len(results) - failed} passed, {failed} failed"


def case_text(result: Result) -> str:
    near = near_text(result)
    lines = [f"{'FAIL' if result.failures else 'pass'}  {result.name}{f'  ({near})' if near else ''}"]
    for finding in result.failures:
        lines += [f"      {finding.headline}", *(f"        {line}" for line in finding.details)]
    return "\n".join(map(printable, lines))


def as_data(results: Sequence[Result], together: Together) -> dict[str, Any]:
    cases = [
        {
            "name": result.name,
            "passed": not result.failures,
            "near_share": result.near_share,
            "gates": [
                {
                    "metric": finding.verdict.metric,
                    "passed": finding.verdict.passed,
                    "value": finding.verdict.value,
                    "expected": finding.verdict.expected,
                    "baseline": finding.before,
                    "place": asdict(finding.place) if finding.place else None,
                    "new_pops": [asdict(pop) for pop in finding.new_pops],
                    "differences": finding.differences,
                }
                for finding in result.findings
            ],
            "notes": result.notes,
            "summary": result.summary,
        }
        for result in results
    ]
    failed = sum(bool(result.failures) for result in results)
    return {
        "passed": len(results) - failed,
        "failed": failed,
        "cases": cases,
        "together": [{"cases": names, "near_share": share} for names, share in together],
        "notes": [*dict.fromkeys(note for result in results for note in result.notes)],
    }
