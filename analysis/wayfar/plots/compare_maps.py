"""Each policy's map from its own report, side by side."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wayfar.plots.gnuplot import Figure
from wayfar.plots.route_map import route_maps
from wayfar.plots.trade_off import TOP_LEGEND
from wayfar.record import Record
from wayfar.report.recorded import Recorded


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
