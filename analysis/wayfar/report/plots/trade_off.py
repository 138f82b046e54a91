"""Two metrics against each other, with the Pareto front."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import Figure, Panel

FAILING = "pt 9 ps 0.85"
FRONT_RING = "pt 6 ps 1.5 lw 1.6"
# Puts a panel's legend in one row, opposite the figure's title.
TOP_LEGEND = "key at screen 0.99,screen 1 top right vertical maxrows 1 samplen 1 height 0.8"
_WIDE_RATIO = 30
_LABEL_GAP = (0.04, 0.05)  # as shares of the axes


@dataclass(frozen=True)
class Dots:
    title: str
    points: Sequence[Sequence[float]]
    color: str
    look: str = "pt 7 ps 0.7"


def is_wide(values: Sequence[float]) -> bool:
    """Whether a few large values would crush the rest on a linear scale."""
    return bool(len(values) and max(values) > max(_WIDE_RATIO * max(min(values), 1), 8 * np.median(values)))


def _logarithmic_tics(low: float, high: float) -> list[tuple[float, str]]:
    steps = (1, 3) if high < 1000 * max(low, 1) else (1,)
    tics = [(0.0, "0")]
    for power in range(15):
        suffix = ("", "k", "M", "G", "T")[power // 3]
        tics += [(step * 10**power, f"{step * 10 ** (power % 3)}{suffix}") for step in steps]
    return [tic for tic in tics if low <= tic[0] <= high and (tic[0] != 1 or high < 1e4)]


def fit_axis(panel: Panel, axis: str, values: Sequence[float]) -> Sequence[float]:
    """Leaves a margin around the values, and returns each one's share of the axis.

    Wide ones are placed by log(1 + value), since a metric is often zero.
    """
    wide = is_wide(values)
    places = np.log1p(values) if wide else np.array(values, float)
    low, high = (places.min(), places.max()) if len(places) else (0, 0)
    margin = 0.07 * (high - low) or 0.1 * abs(high) or 1
    ends = np.array([low - margin, high + margin] if low or high else [-0.07, 1])
    first, last = (np.expm1(ends) if wide else ends).tolist()
    panel.set(f"{axis}range [{first!r}:{last!r}]")
    if wide:
        panel.set(f"nonlinear {axis} via log(1+{axis}) inverse exp({axis})-1")
        panel.tics(axis, _logarithmic_tics(first, last))
    elif last >= 1e5:
        # Longer numbers would run into the axis's label.
        units = (last - first) / 1000 ** (np.log10(last) // 3)
        panel.set(f'format {axis} "%.{0 if units >= 10 else 1 if units >= 1 else 3}s%c"')
    return [*((places - ends[0]) / (ends[1] - ends[0]))]


def trade_off(
    name: str,
    title: str,
    caption: str,
    labels: Sequence[str],
    groups: Sequence[Dots],
    front: Sequence[tuple[str, Sequence[float]]] = (),
) -> Figure:
    """`labels` name the two axes. Each of `front` is a tag, shown where there is room, and a point."""
    figure = Figure(name, title, caption, panel_height=430)
    panel = figure.panel(*labels).set(f'grid xtics back linetype 1 linecolor rgb "{style.PALE}"')
    front = sorted(front, key=lambda tagged: tuple(tagged[1]))
    edge = [point for _, point in front]
    points = [*edge, *(point for group in groups for point in group.points)]
    shares = [fit_axis(panel, axis, [point[at] for point in points]) for at, axis in enumerate("xy")]
    for group in groups:
        x, y = np.reshape(group.points, (-1, 2)).T
        panel.points(x, y, group.title, group.color, group.look)
    x, y = np.reshape(edge, (-1, 2)).T
    # With a third aim the front is a surface, and no line joins it.
    if (np.diff(y) <= 0).all():
        panel.add([x, y], f'steps linewidth 1 linecolor rgb "{style.BLUE}"')
    panel.points(x, y, "Pareto front", style.BLUE, FRONT_RING)
    tagged: list[tuple[float, float]] = []
    for (tag, point), across, up in zip(front, *shares, strict=False):
        if all(abs(across - x) > _LABEL_GAP[0] or abs(up - y) > _LABEL_GAP[1] for x, y in tagged):
            tagged.append((across, up))
            panel.label(point[0], point[1], tag, f'right offset -0.9,-0.6 textcolor rgb "{style.BLUE}"')
    return figure
