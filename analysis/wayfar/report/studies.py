"""The reports of sweep, compare and tune."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wayfar.native.metrics import FLOOR
from wayfar.report.page import Block, Bullets, Code, Page, Section, Table, Value, write_page
from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import Figure
from wayfar.report.plots.studies import (
    GATE_LOOKS,
    Dots,
    curves,
    heat_maps,
    influence,
    overlaid_timelines,
    search_progress,
    side_by_side_maps,
    swings,
    trade_off,
)
from wayfar.results.record import read_record
from wayfar.results.study import BEST_FILE, CSV_FILE, Design, Row, Study, designs, record_path
from wayfar.studies.points import metric_label, short_keys
from wayfar.studies.sweep import CONFIDENCE, difference
from wayfar.text import counted, readable, value_text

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


_MOST_ON_FRONT, _MOST_LISTED = 15, 1000
_MOST_COLUMNS = 8  # of keys and metrics, that fit the page
_MARKS = {"pass": "good", "fail": "bad", "": ""}


def _table(study: Study, chosen: Sequence[Design], with_commands: bool = False) -> Table:
    metrics = shown_metrics(study)[: max(len(study.aims), _MOST_COLUMNS - len(study.keys))]
    header = ["row", "gates", *short_keys(study.keys), *metrics, *["to repeat it in full"] * with_commands]
    rows = [
        [
            design.number,
            "error" if design.failed else design.gates,
            *map(value_text, design.values.values()),
            *(None if design.failed else design.mean(metric) for metric in metrics),
            *[design.rows[0]["command"]] * with_commands,
        ]
        for design in chosen
    ]
    return Table(header, rows, marks=["bad" if design.failed else _MARKS[design.gates] for design in chosen])


def _front_blocks(study: Study, found: Sequence[Design], prefix: str) -> Iterator[Block]:
    axes = trade_off_axes(study)
    whole = [design for design in found if not design.failed]
    front = sorted((each for each in whole if each.pareto), key=lambda each: [*map(each.mean, study.aims)])
    if not front:
        yield "No point can be recommended: each has an error, missed the world, or gave up a wait."
        yield _table(study, found[:_MOST_ON_FRONT])
        return
    picks = np.linspace(0, len(front) - 1, min(len(front), _MOST_ON_FRONT))
    listed = [front[round(at)] for at in picks]
    share = f"{len(front):,} of {counted(len(found), 'point')}"
    cut = f"; {len(listed)} are listed" * (len(listed) < len(front))
    passing = f" Points that pass the gates: {sum(each.gates == 'pass' for each in whole):,}."
    yield f"The front of {' and '.join(study.aims)} holds {share}{cut}.{passing}"
    groups = [
        Dots(label, [[*map(each.mean, axes)] for each in whole if each.gates == verdict], color, look)
        for verdict, (label, color, look) in GATE_LOOKS.items()
    ]
    tagged = [(str(each.number) * (each in listed), [*map(each.mean, axes)]) for each in front]
    caption = "Lower and further left is better. Numbers are rows of the table."
    yield trade_off(f"{prefix}front", "The trade-off", caption, [*map(metric_label, axes)], groups, tagged)
    yield _table(study, listed)
    middle = listed[len(listed) // 2]
    yield f"To see row {middle.number} in full ({CSV_FILE} has every row's command):"
    yield Code(middle.rows[0]["command"])


def _effect_blocks(study: Study, found: Sequence[Design], prefix: str) -> Iterator[Figure]:
    keys = [key for key in study.keys if len(study.distinct(key)) > 1]
    metrics = shown_metrics(study)
    if len(keys) == 1:
        yield curves(f"{prefix}curves", "Each metric", keys[0], found, metrics)
    elif keys:
        for index, metric in enumerate(metrics, 1):
            if (
                metric in study.aims
                or len({design.mean(metric) for design in found if not design.failed}) > 1
            ):
                # A cause is named after a user's stage, and so cannot name a file.
                name = f"cause-{index}" if "." in metric else metric
                yield heat_maps(f"{prefix}heat-{name}", metric_label(metric), keys, found, metric)


def sweep_page(study: Study) -> Page:
    scenarios, parts, listings = study.distinct("scenario"), [], []
    for index, scenario in enumerate(scenarios, 1):
        found = designs(study, scenario)
        prefix, where = (f"scenario{index}-", f" in {scenario}") if len(scenarios) > 1 else ("", "")
        parts.append(Section(f"Pareto front{where}", [*_front_blocks(study, found, prefix)]))
        parts.append(Section(f"What the keys do{where}", [*_effect_blocks(study, found, prefix)]))
        title = "Every point" if len(found) <= _MOST_LISTED else f"The first {_MOST_LISTED:,} points"
        listings.append(Section(title + where, [_table(study, found[:_MOST_LISTED], True)], folded=True))
    seeds = len(found[0].rows)
    subtitle = ", ".join([counted(len(study.rows), "run"), *[f"means of {seeds} seeds"] * (seeds > 1)])
    return Page(f"Sweep of {', '.join(scenarios)}", subtitle, [*parts, failures_part(study), *listings])


_COMPARED = (*HEADLINE_METRICS, "worst_pop_px", "worst_frame_ms", "stall_s", "read_mb", FLOOR.name)
_CHANGE_MARKS = {frozenset({"better"}): "good", frozenset({"worse"}): "bad"}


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
        marks.append(_CHANGE_MARKS.get(frozenset(verdicts), ""))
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


Described = dict[str, Any]  # a trial, as in the study's details


def _verdict(study: Study, best: Described) -> Iterator[Block]:
    details, checks = study.details, study.details["checks"]
    required = ", ".join(details["requirements"])
    if gates := details.get("gates"):
        required += f", and the gates: {', '.join(gates)}"
    if not details["best"]:
        yield f"No trial meets the requirements: {required}. The nearest miss is trial {best['trial']}:"
        yield Bullets(best["misses"])
        yield "Widen a range, add trials, or ease a requirement; --require 'METRIC<=inf' lifts one of start."
    else:
        yield f"Trial {best['trial']} is the best, and is in {BEST_FILE}. It meets {required}."
        if best["values"] == details["start"]["values"]:
            yield "That is the starting policy: nothing better was found."
        if failing := [check["condition"] for check in checks if check["faults"]]:
            yield f"The choice does not hold in {len(failing)} of {len(checks)} checks: {', '.join(failing)}."
        else:
            yield f"The choice holds in all {len(checks)} checks, on fresh routes and slower storage."
    if bounds := details["on_bounds"]:
        yield Bullets(
            [f"{key} sits on its {side} bound; a wider range may do better" for key, side in bounds.items()]
        )


def _before_and_after(study: Study, best: Described) -> Iterator[Block]:
    start, after = study.details["start"], "best" if study.details["best"] else "nearest miss"
    metrics = dict.fromkeys(
        [*shown_metrics(study), *(name for name in study.metrics if _required(study, name))]
    )
    pairs = {name: (start["metrics"][name], best["metrics"][name]) for name in metrics}
    if len(study.distinct("scenario")) > 1:
        yield "Each metric is the worst of the scenarios."
    yield Table(
        ["metric", "start", after, "difference"],
        [[name, old, new, change_text(new - old, old)] for name, (old, new) in pairs.items()],
        marks=["good" if new < old else "bad" if new > old else "" for old, new in pairs.values()],
    )
    rows = [
        [key, value_text(start["values"][key]), value_text(best["values"][key]), span]
        for key, span in study.details["ranges"].items()
    ]
    yield Table(["key", "start", after, "range"], rows)


def _required(study: Study, metric: str) -> bool:
    return any(text.startswith((f"{metric}<", f"{metric}>")) for text in study.details["requirements"])


def _checks(study: Study) -> Iterator[Block]:
    if checks := study.details["checks"]:
        blank: list[Value] = [None] * len(study.aims)
        rows: list[list[Value]] = [
            [
                check["condition"],
                *(
                    score
                    for pair in zip(check["start"] or blank, check["best"] or blank, strict=True)
                    for score in pair
                ),
                f"fails: {'; '.join(check['faults'])}" if check["faults"] else "holds",
            ]
            for check in checks
        ]
        header = [
            "with",
            *(text for aim in study.aims for text in (f"start's {aim}", "best's")),
            "the choice",
        ]
        yield Table(header, rows, marks=["bad" if check["faults"] else "good" for check in checks])


def _trials(study: Study) -> list[list[Row]]:
    count = len(study.distinct("scenario"))
    return [study.rows[first : first + count] for first in range(0, len(study.rows), count)]


def _worst(rows: list[Row], metric: str) -> float:
    return math.nan if any(row["error"] for row in rows) else float(max(row[metric] for row in rows))


def _front(study: Study, best: Described) -> Iterator[Block]:
    axes, front = trade_off_axes(study), study.details["front"]

    def place(trial: Described) -> list[float]:
        return [trial["metrics"][axis] for axis in axes]

    def dots(meets: bool) -> list[list[float]]:
        points = [
            [_worst(rows, axis) for axis in axes] for rows in _trials(study) if rows[0]["meets"] == meets
        ]
        return [point for point in points if not math.isnan(sum(point))]

    groups = [
        Dots("misses a requirement", dots(False), style.GREY, "pt 7 ps 0.4"),
        Dots("meets them all", dots(True), style.GREEN, "pt 7 ps 0.6"),
        Dots("start", [place(study.details["start"])], style.INK, "pt 5 ps 1.1"),
        Dots("best" if front else "nearest miss", [place(best)], style.ORANGE, "pt 13 ps 1.6"),
    ]
    several = len(study.aims) > 1
    tagged = [(str(trial["trial"]), place(trial)) for trial in front if several]
    caption = "Lower and further left is better." + " Numbers are trials." * several
    yield trade_off("front", "The trade-off", caption, [*map(metric_label, axes)], groups, tagged)
    if several and front:
        rows = [
            [
                trial["trial"],
                *(trial["metrics"][aim] for aim in study.aims),
                *map(value_text, trial["values"].values()),
            ]
            for trial in front
        ]
        marks = ["good" * (trial == best) for trial in front]
        yield Table(["trial", *study.aims, *short_keys(study.keys)], rows, marks=marks)


def _keys(study: Study, best: Described) -> Iterator[Block]:
    shorts = dict(zip(study.keys, short_keys(study.keys), strict=True))
    for index, aim in enumerate(study.aims):
        probes, score = study.details["probes"], best["metrics"][aim]
        moving = [shorts[key] for key, (low, high) in swings(probes, index, score).items() if low < high]
        yield f"What moves {aim}, most first: {', '.join(moving) or 'none of the keys'}."
        yield influence(index, aim, score, probes)


def tune_page(study: Study) -> Page:
    best, trials = study.details["best"] or study.details["nearest_miss"], _trials(study)
    scores = {aim: [_worst(rows, aim) for rows in trials] for aim in study.aims}
    progress = search_progress(
        scores, [rows[0]["meets"] for rows in trials], study.details["start"]["metrics"]
    )
    parts = [
        Section("Verdict", [*_verdict(study, best)]),
        Section("Before and after", [*_before_and_after(study, best)]),
        Section("Checks where it was not tuned", [*_checks(study)]),
        Section("The front" if len(study.aims) > 1 else "The trials", [*_front(study, best), progress]),
        Section("Which keys matter", [*_keys(study, best)]),
        failures_part(study),
    ]
    subtitle = f"the least {' and '.join(study.aims)}, in {counted(len(trials), 'trial')}"
    return Page(f"Tuning of {', '.join(study.distinct('scenario'))}", subtitle, parts)


def page_of(study: Study, records: Path) -> Page:
    """`records` holds the study's runs."""
    if study.kind == "compare":
        return compare_page(study, records)
    return sweep_page(study) if study.kind == "sweep" else tune_page(study)


def write_study_report(study: Study, page: Page, folder: Path) -> None:
    notes = Section("What was assumed", [Bullets(study.notes)] * bool(study.notes))
    write_page(replace(page, sections=[*page.sections, notes]), folder)
