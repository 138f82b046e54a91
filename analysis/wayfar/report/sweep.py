"""The report of a sweep."""

from collections.abc import Iterator, Sequence

import numpy as np

from wayfar.report.page import Block, Code, Page, Section, Table
from wayfar.report.plots.gnuplot import Figure
from wayfar.report.plots.sweep import GATE_LOOKS, curves, heat_maps
from wayfar.report.plots.trade_off import Dots, trade_off
from wayfar.report.study import failures_part, shown_metrics, trade_off_axes
from wayfar.results.study import CSV_FILE, Design, Study, designs
from wayfar.studies.labels import metric_label, short_keys
from wayfar.text import counted, value_text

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
