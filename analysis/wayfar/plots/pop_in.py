"""Pops, and the objects that are missing."""

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.timeline import marks, stack, timeline
from wayfar.report.recorded import Recorded

_LOG_ABOVE = 20  # times the tolerance


def pop_in(run: Recorded) -> Figure:
    view, frames, worst_px = run.scenario.view, run.frames, run.summary["worst_pop_px"]
    figure = Figure(
        "pop_in",
        "Pop-in",
        f"An object pops when it changes by more than {view.tolerance_px:g} px in a frame. "
        "It is missing while it looks that much wrong, "
        f"or is within {view.full_within_m:g} m and not in full detail.",
    )
    panel = timeline(figure, run, "largest pop (px)", max(worst_px, 1.5 * view.tolerance_px))
    if worst_px > _LOG_ABOVE * view.tolerance_px:
        panel.set("logscale y", f"yrange [{view.tolerance_px / 2}:{worst_px * 1.5}]", "ytics autofreq")
    for finer, title, color in ((0, "detail lost", style.ORANGE), (1, "detail gained", style.BLUE)):
        rows = run.pops["finer"] == finer
        marks(panel, run, run.pops["frame"][rows], run.pops["pop_px"][rows], title, style.dots(color))
    panel.level(view.tolerance_px, f"tolerance: {view.tolerance_px:g} px")

    if worst_px and not frames["pops"].any():
        figure.caption += " Terrain counts by area, and these changes add up to less than one patch."
    if frames["pops"].any():
        panel = timeline(figure, run, "pops so far", run.summary["pops"])
        panel.line(run.time_s, np.cumsum(frames["pops"]), f"pops ({run.summary['pops']:,})", width=1.8)
    if frames["missing"].any():
        panel = timeline(figure, run, "missing objects", frames["missing"].max())
        near = frames["missing"] * frames["unready"]
        layers = [
            ("missing", style.SKY, frames["missing"] - near),
            (f"some within {view.full_within_m:g} m", style.RED, near),
        ]
        stack(panel, run, layers)
    else:
        figure.caption += " Nothing was missing in this run."
    return figure
