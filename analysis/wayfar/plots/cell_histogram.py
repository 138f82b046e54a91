"""How many cells there are of each weight."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure

_BINS = 40


def cell_histogram(cells: NDArray[Any]) -> Figure:
    caption = "Counts are on a log scale, so that a single heavy cell shows: it is what makes a load late."
    figure = Figure(
        "cell_histogram", "Cells by weight", caption, columns=2, panel_height=260, legend_width=30
    )
    for label, values, least in (("MB", cells["bytes"] / 1e6, 1e-6), ("objects", cells["objects"], 1)):
        width = np.ceil(max(values.max() / _BINS, least) / least) * least
        counts = np.bincount((values / width).astype(int))
        (bins,) = np.nonzero(counts)
        panel = figure.panel(f"{label} in a cell", "cells").set(
            "logscale y",
            f"yrange [0.7:{max(counts.max() * 1.5, 10)}]",
            f"xrange [0:{(len(counts) + 1) * width}]",
        )
        middles = (bins + 0.5) * width - (0.5 if least == 1 else 0)
        panel.add(
            [middles, counts[bins], np.full(len(bins), width * 0.88)],
            f'boxes fillstyle solid noborder fillcolor rgb "{style.BLUE}"',
        )
    return figure
