"""Compared policies, against time and on the map."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import Figure
from wayfar.report.plots.route_map import route_maps
from wayfar.report.plots.trade_off import TOP_LEGEND
from wayfar.results.record import Record
from wayfar.results.recorded import Recorded

# Each with whether it is summed along the route. Sums stay readable where spikes would hide one another.
_SERIES = (
    ("memory_mb", "memory (MB)", False),
    ("missing", "missing objects", False),
    ("pops", "pops so far", True),
    ("hitch", "hitches so far", True),
    ("frame_ms", "frame (ms)", False),
)


def overlaid_timelines(records: Mapping[str, Record]) -> Figure:
    caption = "By route time, so that all policies are at the same place. Loading screens are left out."
    figure = Figure("timelines", "Along the route", caption, panel_height=180)
    end_s = max(float(record.frames["route_s"].max(initial=0)) for record in records.values())
    for column, label, summed in _SERIES:
        panel = figure.panel("route time (s)" if column == _SERIES[-1][0] else "", label)
        top = 0.0
        for index, (name, record) in enumerate(records.items()):
            playing = record.frames["loading_screen"] == 0
            values = record.frames[column][playing]
            values = np.cumsum(values) if summed else values
            top = max(top, float(values.max(initial=0)))
            panel.line(record.frames["route_s"][playing], values, name[:24], style.color_at(index))
        panel.set(f"xrange [0:{end_s or 1!r}]", f"yrange [0:{top * 1.05 or 1!r}]")
    return figure


def side_by_side_maps(records: Mapping[str, Record]) -> Figure:
    name, first = next(iter(records.items()))
    # A map of all their pops gives the frame that they share.
    pops = {column: np.concatenate([each.pops[column] for each in records.values()]) for column in first.pops}
    shared = route_maps(Recorded(replace(first, pops=pops), name))[0]
    frame = [line for line in shared.panels[0].settings if line.startswith(("set xrange", "set yrange"))]

    figure = Figure("maps", "Maps", shared.caption, columns=2, legend_width=20)
    width, height = shared.data_size
    figure.panel_height += round(figure.data_size[0] * height / width - figure.data_size[1])
    fullest = max(
        records, key=lambda each: sum(records[each].summary[key] > 0 for key in ("pops", "hitches"))
    )
    for name, record in records.items():
        own = route_maps(Recorded(record, name))[0].panels[0]
        panel = figure.panel(
            title=f"{name[:24]}: {record.summary['pops']:,} pops, {record.summary['hitches']:,} hitches"
        )
        panel.layers, panel.settings = (
            own.layers,
            [*own.settings, *frame, panel.settings[-1], "unset colorbox"],
        )
        panel.set(*['xlabel ""'] * (len(figure.panels) <= len(records) - figure.columns))
        panel.set(TOP_LEGEND if name == fullest else "key off")
    return figure
