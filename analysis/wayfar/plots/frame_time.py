"""Frame time with its hitches, and what streaming spent the main thread on."""

import math

import numpy as np

from wayfar.metrics import readable
from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.timeline import marks, stack, timeline
from wayfar.report.recorded import Recorded

_COLORS = (style.BLUE, style.ORANGE, style.GREEN, style.PURPLE, style.RED, style.GREY)


def frame_time(run: Recorded) -> Figure:
    figure = Figure(
        "frame_time",
        "Frame time",
        "Each bar of streaming time is the costliest frame of its moment. Frames behind a loading screen "
        "or in a stall are not judged, and are left out.",
    )
    platform, hitch_ms = run.scenario.platform, run.scenario.hitch_ms
    frame_ms = np.where(run.playing, run.frames["frame_ms"], np.nan)
    greatest = max(run.summary["worst_frame_ms"], hitch_ms if math.isfinite(hitch_ms) else platform.period_ms)
    panel = timeline(figure, run, "frame (ms)", greatest).line(run.time_s, frame_ms, "frame time")
    hitches = np.flatnonzero(run.frames["hitch"])
    heights = np.nan_to_num(frame_ms[hitches], nan=greatest)
    marks(panel, run, hitches, heights, f"hitches ({len(hitches):,})", style.dots(style.RED))
    panel.level(hitch_ms, f"hitch above {readable(hitch_ms)} ms", style.RED)
    panel.level(platform.period_ms, f"{platform.fps:g} fps: {readable(platform.period_ms)} ms")

    spare_ms, worst_ms = platform.period_ms - platform.game_ms, run.summary["worst_stream_ms"]
    if not worst_ms:
        figure.caption = "Streaming cost the main thread nothing in any frame that is judged."
        return figure
    panel = timeline(figure, run, "streaming (ms)", max(worst_ms, spare_ms))
    layers = zip(run.expenses_ms.items(), _COLORS, strict=True)
    stack(panel, run, [(name, color, spent * run.playing) for (name, spent), color in layers])
    if spare_ms > 0:
        panel.level(spare_ms, f"frame's spare {readable(spare_ms)} ms")
    if (budget_ms := run.scenario.policy.budget.activate_ms) <= max(worst_ms, spare_ms):
        panel.level(budget_ms, f"activate_ms = {budget_ms:g}", style.RED)
    return figure
