"""What a profiler measured along the route, beside what was simulated."""

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.series import Floats
from wayfar.report.recorded import Recorded

# For each measured series: its axis, and the simulated column that stands for it.
_COUNTERPARTS = {
    "frame_ms": ("frame (ms)", "frame_ms"),
    "levels_loading": ("cells loading", "in_flight"),
    "add_to_world_ms": ("activation (ms)", "activate_ms"),
    "remove_from_world_ms": ("deactivation (ms)", "deactivate_ms"),
    "garbage_collection_ms": ("collection (ms)", "collect_ms"),
    "memory_mb": ("memory growth (MB)", "memory_mb"),
}


def _growth(memory_mb: Floats) -> Floats:
    """Since the first value. Early frames of a capture may have none, and read as 0."""
    known = memory_mb[memory_mb > 0]
    return np.where(memory_mb > 0, memory_mb - known[0], 0) if len(known) else memory_mb


def measured(run: Recorded) -> Figure:
    figure = Figure(
        "measured",
        "Measured and simulated",
        "The capture measured the whole game, and the simulation only streaming: "
        "compare where the peaks fall, more than the levels.",
        panel_height=170,
    )
    series, route_s = run.record.measured, run.frames["route_s"][run.playing]
    for name, (axis, column) in _COUNTERPARTS.items():
        if name in series:
            panel = figure.panel("route time (s)", axis).set("autoscale xfix")
            real, simulated = series[name], run.frames[column][run.playing]
            if name == "memory_mb":
                real, simulated = _growth(real), _growth(simulated)
            else:
                panel.set("yrange [0:*]")
            panel.line(series["route_s"], real, "measured", style.ORANGE, 2.2)
            panel.line(route_s, simulated, "simulated", width=1)
    return figure
