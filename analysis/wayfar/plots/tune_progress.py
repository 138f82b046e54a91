"""How tune's search went, trial by trial."""

from collections.abc import Mapping, Sequence

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.trade_off import fit_axis
from wayfar.studies.labels import metric_label


def search_progress(
    scores: Mapping[str, Sequence[float]], meets: Sequence[bool], start: Mapping[str, float]
) -> Figure:
    """`scores` has each aim's value in every trial, or NaN where the trial failed."""
    caption = "If the best so far is still falling at the right, more trials will find more."
    figure = Figure("search", "The search", caption, panel_height=280)
    numbers, met = np.arange(1, len(meets) + 1), np.array(meets)
    for aim, column in scores.items():
        values = np.array(column)
        panel = figure.panel("trial", metric_label(aim)).set(f"xrange [0:{len(meets) + 1}]")
        fit_axis(panel, "y", [start[aim], *values[~np.isnan(values)]])
        panel.points(numbers[~met], values[~met], "misses a requirement", style.GREY, "pt 7 ps 0.4")
        panel.points(numbers[met], values[met], "meets them all", style.GREEN)
        best = np.fmin.accumulate(np.where(met, values, np.nan))
        if met.any():
            panel.add([numbers, best], f'steps linewidth 2 linecolor rgb "{style.BLUE}"', "best so far")
        panel.level(start[aim], "start")
    return figure
