"""A sweep of one key: each metric as a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.trade_off import FAILING, FRONT_RING, TOP_LEGEND, fit_axis
from wayfar.studies.labels import is_number, metric_label, short_keys, value_text
from wayfar.studies.sweep import Design

GATE_LOOKS = {
    "pass": ("passes the gates", style.GREEN, "pt 7 ps 0.7"),
    "fail": ("fails a gate", style.RED, FAILING),
    "": ("", style.GREY, "pt 7 ps 0.7"),
}
_MOST_TICS = 10


def spaced_tics(places: Sequence[float], values: Sequence[Any], most: int) -> list[tuple[float, str]]:
    """Each value's text at its place, leaving out those that would crowd."""
    tics: list[tuple[float, str]] = []
    gap = (max(places) - min(places)) / most
    for place, value in sorted(zip(places, values, strict=True), key=lambda pair: pair[0]):
        if not tics or place - tics[-1][0] >= gap * 0.999:
            tics.append((place, value_text(value).rpartition("/")[2][:24]))
    return tics


def _places(values: Sequence[Any]) -> Any:
    """On the axis: by value or by logarithm, whichever is the more even, and names in turn."""
    if not all(is_number(value) and np.isfinite(float(value)) for value in values):
        return np.arange(len(values), dtype=float)
    numbers = np.array(values, float)
    scales = [numbers, np.log(numbers)] if len(values) > 2 and numbers.min() > 0 else [numbers]
    return max(scales, key=lambda scale: np.diff(np.sort(scale)).min(initial=np.inf) / (np.ptp(scale) or 1))


def curves(name: str, title: str, key: str, designs: Sequence[Design], metrics: Sequence[str]) -> Figure:
    caption = "Rings mark the Pareto front. With several seeds, bars span the least and the greatest."
    figure = Figure(name, title, caption, columns=2, panel_height=240, legend_width=30)
    values = [design.values[key] for design in designs]
    places = _places(values)
    whole = [(places[at], designs[at]) for at in np.argsort(places) if not designs[at].failed]
    x = np.array([place for place, _ in whole])
    margin = 0.06 * float(np.ptp(places)) or 1
    for metric in metrics:
        panel = figure.panel(short_keys([key])[0], metric_label(metric))
        panel.tics("x", spaced_tics(places, values, _MOST_TICS))
        panel.set(f"xrange [{places.min() - margin:.17g}:{places.max() + margin:.17g}]")
        runs = [[row.get(metric, 0) for row in design.rows] for _, design in whole]
        y, low, high = (np.array([pick(run) for run in runs]) for pick in (np.mean, np.min, np.max))
        fit_axis(panel, "y", [*low, *high])
        if all(map(is_number, values)):
            panel.add([x, y], f'lines linewidth 1.3 linecolor rgb "{style.GREY}"')
        if (high > low).any():
            panel.add([x, y, low, high], f'yerrorbars pt 0 linecolor rgb "{style.GREY}"')
        for verdict, (label, color, look) in GATE_LOOKS.items():
            chosen = np.array([design.gates == verdict for _, design in whole], bool)
            panel.points(x[chosen], y[chosen], label, color, look)
        front = np.array([design.pareto for _, design in whole], bool)
        panel.points(x[front], y[front], "Pareto front", style.BLUE, FRONT_RING)
        panel.set("key off" if len(figure.panels) > 1 else TOP_LEGEND)
    return figure
