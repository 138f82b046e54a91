"""The report of a comparison."""

from collections.abc import Sequence
from pathlib import Path

from wayfar.native.metrics import FLOOR
from wayfar.report.page import Block, Code, Page, Section, Table, Value
from wayfar.report.plots import style
from wayfar.report.plots.compare import overlaid_timelines, side_by_side_maps
from wayfar.report.plots.gnuplot import Figure
from wayfar.report.plots.trade_off import Dots, trade_off
from wayfar.report.study import HEADLINE_METRICS, failures_part
from wayfar.results.record import read_record
from wayfar.results.study import Design, Study, designs, record_path
from wayfar.studies.compare import CONFIDENCE, difference
from wayfar.text import counted, readable

_COMPARED = (*HEADLINE_METRICS, "worst_pop_px", "worst_frame_ms", "stall_s", "read_mb", FLOOR.name)
_MARKS = {frozenset({"better"}): "good", frozenset({"worse"}): "bad"}


def change_text(change: float, before: float, margin: float | None = None) -> str:
    if not change and not margin:
        return ""
    spread = "" if not margin else f" +/- {readable(margin)}"
    share = f" ({change / before:+,.{0 if abs(change) >= 0.1 * before else 1}%})" if before else ""
    return f"{'-' if change < 0 else '+'}{readable(abs(change))}{spread}{share}"


def _differences(policies: Sequence[Design], metrics: Sequence[str]) -> Table:
    base, *others = policies
    header = [
        "",
        base.values["policy"],
        *(text for other in others for text in (other.values["policy"], "difference")),
    ]
    rows: list[list[Value]] = []
    marks = []
    for metric in metrics:
        row: list[Value] = [metric, base.mean(metric)]
        verdicts = set()
        for other in others:
            found = difference(metric, *([run[metric] for run in each.rows] for each in (base, other)))
            change = change_text(found.mean, base.mean(metric), found.margin)
            row += [other.mean(metric), f"{change} {found.verdict}".strip()]
            verdicts.add(found.verdict)
        rows.append(row)
        marks.append(_MARKS.get(frozenset(verdicts), ""))
    if base.gates:
        rows.append(["gates", base.gates, *(text for other in others for text in (other.gates, ""))])
        marks.append("")
    return Table(header, rows, marks=marks)


def memory_against_pop_in(policies: Sequence[Design], aims: Sequence[str]) -> Figure:
    groups = [
        Dots(
            design.values["policy"][:24],
            [[row[aim] for aim in aims] for row in design.rows],
            style.color_at(index),
            "pt 7 ps 1.3",
        )
        for index, design in enumerate(policies)
    ]
    caption = "Lower and further left is better. Each seed is one point."
    if floors := [row[FLOOR.name] for design in policies for row in design.rows if FLOOR.name in row]:
        groups.append(Dots("floor", [[min(floors), 0]], style.INK, "pt 13 ps 1.5"))
        caption += " The floor is the least memory in which any of these policies' levels could miss nothing."
    return trade_off("memory-against-pop-in", "Memory against pop-in", caption, aims, groups)


def compare_page(study: Study, folder: Path) -> Page:
    """`folder` holds the runs' records."""
    (scenario,) = study.distinct("scenario")
    found = designs(study, scenario)
    seeds, parts = len(found[0].rows), []
    if policies := [design for design in found if not design.failed]:
        records = {
            each.values["policy"]: read_record(record_path(folder, each.number - 1)) for each in policies
        }
        paired = f"Means of {seeds} seeds, and paired differences with {CONFIDENCE:.0%} confidence intervals."
        table: list[Block] = [
            *[paired] * (seeds > 1),
            _differences(policies, [name for name in _COMPARED if name in study.metrics]),
        ]
        parts = [
            Section(f"Differences from {policies[0].values['policy']}", table),
            Section("The trade-off", [memory_against_pop_in(policies, study.aims)]),
            Section("Timelines" + " of the first seed" * (seeds > 1), [overlaid_timelines(records)]),
            Section("Maps" + " of the first seed" * (seeds > 1), [side_by_side_maps(records)]),
            Section("Every metric", [_differences(policies, study.metrics)], folded=True),
        ]
    commands = Code("\n".join(design.rows[0]["command"] for design in found))
    parts += [failures_part(study), Section("To see a run in full", [commands], folded=True)]
    subtitle = f"{', '.join(study.distinct('policy'))}, with {counted(seeds, 'seed')}"
    return Page(f"Policies in {scenario}", subtitle, parts)
