"""Float32 precision, with the origin's shifts."""

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.timeline import marks, stack, timeline
from wayfar.report.recorded import Recorded


def precision(run: Recorded) -> Figure:
    frames, summary = run.frames, run.summary
    figure = Figure(
        "precision",
        "Precision",
        "The gap between float32 values doubles each time the distance from the origin does. A shift brings "
        "the origin back to the camera.",
    )
    panel = timeline(
        figure, run, "error (mm)", max(summary["max_float_step_mm"], summary["max_precision_mm"])
    )
    stack(panel, run, [("rounding error", style.SKY, frames["precision_mm"])])
    panel.line(run.time_s, frames["float_step_mm"], "float32 spacing", width=1.8)

    origin = np.column_stack([frames[f"origin_{axis}"] for axis in "xyz"])
    away_km = np.abs(run.camera - origin).max(axis=1) / 1000
    threshold_km = run.scenario.policy.origin.threshold_m / 1000
    shifts = run.events["frame"][run.history.of("shift")]
    panel = timeline(figure, run, "from origin (km)", max(away_km.max(), threshold_km if len(shifts) else 0))
    panel.line(run.time_s, away_km, "camera, farthest axis")
    before_km = away_km[np.maximum(shifts - 1, 0)]
    marks(panel, run, shifts, before_km, f"shifts ({summary['shifts']:,})", style.dots(style.ORANGE, 11, 1))
    panel.level(threshold_km, f"threshold: {threshold_km:g} km")

    if summary["max_listener_error_m"]:
        panel = timeline(figure, run, "position error (m)", summary["max_listener_error_m"])
        panel.line(run.time_s, frames["listener_error_m"], "untold listener", style.RED, 1.8)
        figure.caption += " A listener that is not told of shifts is off by all of them together."
    return figure
