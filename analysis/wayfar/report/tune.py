"""The report of a tuning."""

import math
from collections.abc import Iterator
from typing import Any

from wayfar.report.compare import change_text
from wayfar.report.page import Block, Bullets, Page, Section, Table, Value
from wayfar.report.plots import style
from wayfar.report.plots.trade_off import Dots, trade_off
from wayfar.report.plots.tune import influence, search_progress, swings
from wayfar.report.study import failures_part, shown_metrics, trade_off_axes
from wayfar.results.study import BEST_FILE, Row, Study
from wayfar.studies.labels import metric_label, short_keys
from wayfar.text import counted, value_text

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
