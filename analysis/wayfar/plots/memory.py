"""Memory over time, against the cap and the gate."""

import math

import numpy as np

from wayfar.metrics import readable
from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.timeline import marks, stack, timeline
from wayfar.report.recorded import Recorded


def memory(run: Recorded) -> Figure:
    frames, summary = run.frames, run.summary
    caption = f"The peak is {readable(summary['peak_memory_mb'])} MB."
    if frames["store_mb"].any():
        caption += (
            " The store holds shared assets, caches, pools, and garbage that awaits collection. Pools saved "
            f"{summary['pool_reuses']:,} creations, and caches {summary['cache_hits']:,} reads."
        )
    if frames["starved_mb"].any():
        caption += " Starved cells are wanted, but find no room under the cap."
    figure = Figure("memory", "Memory", caption, panel_height=240)

    gate = run.scenario.gates.get("peak_memory_mb")
    gate_mb = gate.max if gate and gate.max is not None else math.inf
    cap_mb, peak_mb = run.scenario.policy.budget.memory_mb, summary["peak_wanted_mb"]
    greatest = max([peak_mb, *(limit for limit in (cap_mb, gate_mb) if limit < 4 * peak_mb)])
    panel = timeline(figure, run, "memory (MB)", greatest)
    layers = [
        ("cells", style.SKY, frames["memory_mb"] - frames["store_mb"]),
        ("store", style.GREEN, frames["store_mb"]),
        ("starved", style.ORANGE, frames["starved_mb"]),
    ]
    stack(panel, run, layers)
    collected = np.unique(run.events["frame"][run.history.of("collect")])
    before_mb = frames["memory_mb"][np.maximum(collected - 1, 0)]
    marks(panel, run, collected, before_mb, "garbage collected", style.dots(style.PURPLE, 11, 0.8))
    panel.level(cap_mb, f"cap: {readable(cap_mb)} MB").level(
        gate_mb, f"gate: {readable(gate_mb)} MB", style.RED
    )
    return figure
