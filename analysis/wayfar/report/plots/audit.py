"""An audit's map and histogram of cells."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import Figure
from wayfar.text import round_up

_MOST_ACROSS, _ROUTE_POINTS = 128, 2000


def cell_map(cells: NDArray[Any], route: NDArray[Any], worst: Sequence[float]) -> Figure:
    """Only cells set the scale, so neither a sky sphere nor a stray route can."""
    widths, index = np.unique(cells["width_m"], return_inverse=True)
    width_m = widths[np.bincount(index, cells["objects"]).argmax()]
    cells = cells[cells["width_m"] == width_m]
    low = cells["center"][:, :2].min(axis=0) - width_m / 2
    extent = cells["center"][:, :2].max(axis=0) + width_m / 2 - low
    merged = math.ceil(extent.max() / width_m / _MOST_ACROSS)
    side = merged * width_m
    squares, square_of = np.unique((cells["center"][:, :2] - low) // side, axis=0, return_inverse=True)
    x, y = (low + (squares + 0.5) * side).T

    each = "is a cell" if merged == 1 else f"shows the heaviest of {merged} x {merged} cells"
    caption = (
        f"Each square {each} of {width_m:.4g} m; cells of other widths are left out. "
        "The blue line is the first route, and the white dot is the worst place to stand."
    )
    figure = Figure("cell_map", "Cells from above", caption, columns=2, panel_height=390, legend_width=84)
    half = extent.max() / 2 + side
    ranges = (
        f"{axis}range [{at - half}:{at + half}]" for axis, at in zip("xy", low + extent / 2, strict=True)
    )
    settings = [
        *ranges,
        "size ratio -1",
        f"palette {style.HEAT}",
        "grid noytics",
        f"xtics {round_up(half / 2.5, 1)}",
    ]
    route = route[np.unique(np.linspace(0, len(route) - 1, _ROUTE_POINTS).astype(int))]
    for title, values in (("MB", cells["bytes"] / 1e6), ("objects", cells["objects"])):
        most = np.zeros(len(squares))
        np.maximum.at(most, square_of, values)
        panel = figure.panel("x (m)", "y (m)", f"{title} in a cell").set(*settings)
        panel.set(f"cbrange [0:{most.max() or 1}]")
        radius = np.full(len(x), side / 2)
        panel.add([x, y, radius, radius, most], "boxxyerror fillstyle solid noborder fillcolor palette")
        panel.add([route[:, 0], route[:, 1]], f'lines linewidth 1.5 linecolor rgb "{style.BLUE}"')
        panel.points([worst[0]], [worst[1]], color="#ffffff", look="pt 7 ps 1.1")
        panel.points([worst[0]], [worst[1]], color=style.INK, look="pt 6 ps 1.1")
    return figure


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
