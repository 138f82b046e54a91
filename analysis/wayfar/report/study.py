"""What the reports of compare, sweep and tune share."""

from wayfar.report.page import Bullets, Section
from wayfar.results.study import CSV_FILE, Study

HEADLINE_METRICS = ("peak_memory_mb", "missing_object_s", "pops", "hitches", "unready_s", "ready_s")
_MOST_FAILURES = 10


def shown_metrics(study: Study) -> list[str]:
    return [*dict.fromkeys([*study.aims, *HEADLINE_METRICS])]


def trade_off_axes(study: Study) -> list[str]:
    """The first two aims, or one and a headline metric. Memory runs across, as in every other report."""
    return sorted(shown_metrics(study)[:2], key=lambda metric: metric != HEADLINE_METRICS[0])


def failures_part(study: Study) -> Section:
    rows: dict[str, list[int]] = {}
    for number, row in enumerate(study.rows, 1):
        if row["error"]:
            rows.setdefault(row["error"], []).append(number)
    errors = [
        f"row {first}{f' and {len(rest):,} more' * bool(rest)}: {error}"
        for error, (first, *rest) in rows.items()
    ]
    summary = f"{sum(map(len, rows.values())):,} of {len(study.rows):,} runs failed; see {CSV_FILE}."
    return Section("Failed runs", [summary, Bullets(errors[:_MOST_FAILURES])] if errors else [])
