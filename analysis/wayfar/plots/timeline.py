"""Panels over a run's time, with its loading screens, stalls and actions marked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.plots.gnuplot import PIXELS, Figure, Panel
from wayfar.plots.series import peaks, pixel_starts, stretches
from wayfar.report.recorded import Recorded

BARS = PIXELS // 2
_PAUSES = {"loading_screen": ("loading screen", "#e9ebef"), "stalled": ("stall", "#fbdccb")}
_MOMENTS = {
    "begin": "",
    "end": " ends",
    "ready": ": ready",
    "not_ready": ": not ready",
    "teleport": "teleport",
    "timeout": "gave up",
}
_MOST_LABELS = 24
Layer = tuple[str, str, NDArray[Any]]  # a title, a colour and values


def timeline(figure: Figure, run: Recorded, ylabel: str, greatest: float) -> Panel:
    """`greatest` is the greatest value that must show."""
    top, end_s = 1.08 * greatest or 1, run.summary["duration_s"]
    panel = figure.panel("time (s)", ylabel).set(f"xrange [0:{end_s}]", f"yrange [0:{top}]")
    panel.set(f"ytics {_round_step(top / 5.5)}")
    first = len(figure.panels) == 1
    starts = pixel_starts(run.time_s, PIXELS)
    edges = np.append(run.time_s[starts], end_s)
    for column, (title, color) in _PAUSES.items():
        begin, end = stretches(np.maximum.reduceat(run.frames[column], starts))
        left, right, zero = edges[begin], edges[end + 1], np.zeros(len(begin))
        look = f'boxxyerror fillstyle solid noborder fillcolor rgb "{color}"'
        panel.add([left, zero, left, right, zero, zero + top], look, title * first)
    _mark_moments(panel, run, top, labelled=first)
    return panel


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    decade = 10.0 ** np.floor(np.log10(least))
    return float(next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least))


def _mark_moments(panel: Panel, run: Recorded, top: float, labelled: bool) -> None:
    rows = np.flatnonzero(run.history.of(*_MOMENTS))
    free_from_s = [-1.0, -1.0]  # for each of two lines of labels
    second_per_letter = 6 * run.summary["duration_s"] / PIXELS
    for row in rows[:: len(rows) // _MOST_LABELS + 1]:
        at_s, action = run.history.time_s[row], run.events["action"][row]
        panel.set(f'arrow from {at_s},0 to {at_s},{top} nohead linecolor rgb "#c3cad3"')
        name = run.record.actions[action].rpartition(".")[2][:24] if action >= 0 else ""
        text = name + _MOMENTS[run.events["kind"][row]]
        half_s = (len(text) + 1) * second_per_letter / 2
        line = next(
            (line for line, free_s in enumerate(free_from_s) if at_s - half_s > free_s or free_s < 0), -1
        )
        if labelled and line >= 0:
            panel.label(at_s, top, text, f'center offset 0,{0.35 + 0.6 * line} font ",10"')
            free_from_s[line] = at_s + half_s


def bars(panel: Panel, edges_s: NDArray[Any], layers: Sequence[Layer]) -> None:
    """Stacks layers from the first up, with a value between each pair of edges. Empty ones are left out."""
    heights = np.cumsum([values for _, _, values in layers], axis=0)
    for (title, color, values), height in reversed([*zip(layers, heights, strict=True)]):
        if values.any():
            outline = [np.repeat(edges_s, 2)[1:-1], np.repeat(height, 2)]
            panel.add(outline, f'filledcurves y=0 fillstyle solid noborder fillcolor rgb "{color}"', title)


def stack(panel: Panel, run: Recorded, layers: Sequence[Layer]) -> None:
    """Stacks columns of frames. Each bar shows the frame in it with the greatest total."""
    frames = peaks(run.time_s, np.sum([values for _, _, values in layers], axis=0), BARS)
    edges_s = np.append(run.time_s[pixel_starts(run.time_s, BARS)], run.summary["duration_s"])
    bars(panel, edges_s, [(title, color, values[frames]) for title, color, values in layers])


def marks(panel: Panel, run: Recorded, frames: NDArray[Any], y: NDArray[Any], title: str, look: str) -> None:
    """A point for some frames, in order; the highest where they crowd. `y` has a value for each of them."""
    shown = peaks(run.time_s[frames], y, PIXELS)
    panel.add([run.time_s[frames][shown], y[shown]], f"points {look}", title)


def periods(run: Recorded) -> NDArray[np.float64]:
    """The edges of 50 to 120 equal periods, each of at least a few frames."""
    end_s = run.summary["duration_s"]
    step_s = _round_step(max(end_s / 120, 4 * end_s / len(run.time_s)))
    return np.arange(np.ceil(end_s / step_s) + 1) * step_s
