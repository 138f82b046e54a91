"""Several policies' runs over one another, along the route."""

from collections.abc import Mapping

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.record import Record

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
