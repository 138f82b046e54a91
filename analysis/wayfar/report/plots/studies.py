"""The plots of sweep, compare and tune."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import Figure, Panel
from wayfar.report.plots.route_map import route_maps
from wayfar.results.record import Record
from wayfar.results.recorded import Recorded
from wayfar.results.study import Design
from wayfar.studies.points import metric_label, short_keys
from wayfar.text import is_number, readable, value_text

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


_MOST_PANELS = 24
_NUMBER_WIDTH = 62  # in pixels, that a cell needs to hold its value


def _axis(designs: Sequence[Design], key: str) -> dict[str, int]:
    values: list[Any] = [design.values[key] for design in designs]
    texts = dict.fromkeys(map(value_text, sorted(values) if all(map(is_number, values)) else values))
    return {text: place for place, text in enumerate(texts)}


def _mark(panel: Panel, x: Any, y: Any, designs: Sequence[Design], numbered: bool) -> None:
    """Every layer starts with a mark outside the axes, so that the legend is the same in every panel."""

    def where(flags: list[bool]) -> tuple[Any, Any]:
        return np.append(-9, x[np.array(flags)]), np.append(-9, y[np.array(flags)])

    aside, size = (0.36, 0.6) if numbered else (0, 0.35)
    marks = (
        ("pass", "passes the gates", style.GREEN, f"pt 7 ps {size}"),
        ("fail", "fails a gate", style.INK, f"pt 2 ps {size * 0.8} lw 1.4"),
    )
    if any(design.gates for design in designs):
        for verdict, title, color, look in marks:
            across, up = where([design.gates == verdict and not design.failed for design in designs])
            panel.points(across - aside, up, "", "#ffffff", f"pt 7 ps {size * 1.4}")
            panel.points(across - aside, up, title, color, look)
    across, up = where([design.pareto for design in designs])
    half = np.full(len(across), 0.46)
    outline = f'boxxyerror fillstyle empty linewidth 2 linecolor rgb "{style.BLUE}"'
    panel.add([across, up, half, half], outline, "Pareto front")


def heat_maps(name: str, title: str, keys: Sequence[str], designs: Sequence[Design], metric: str) -> Figure:
    groups: dict[str, list[Design]] = {}
    shorts = short_keys(keys)
    for design in designs:
        further = zip(shorts[2:], keys[2:], strict=True)
        heading = ", ".join(f"{short} = {value_text(design.values[key])}" for short, key in further)
        groups.setdefault(heading, []).append(design)
    shown = [[*groups][round(at)] for at in np.linspace(0, len(groups) - 1, min(len(groups), _MOST_PANELS))]
    axes = [_axis(designs, key) for key in keys[:2]]
    columns = 1 if len(shown) == 1 else 2 if len(shown) in (2, 4) or len(keys) > 3 else 3
    height = int(np.clip(80 + 32 * len(axes[1]), 170, 420 if columns == 1 else 260))
    caption = "A blank is a run that failed. " * any(design.failed for design in designs)
    caption += f"{len(shown)} of {len(groups):,} panels are shown." * (len(shown) < len(groups))
    figure = Figure(
        name, title, caption, columns, panel_height=height, legend_width=90 if columns == 1 else 30
    )
    inner = figure.data_size[0]
    numbered = inner / len(axes[0]) >= _NUMBER_WIDTH and len(axes[1]) <= 14
    figure.legend_width = 30 if numbered else 90 if columns == 1 else 78

    values = [design.mean(metric) for design in designs if not design.failed] or [0]
    scale, unscale = (np.log1p, np.expm1) if is_wide(values) else (np.array, np.array)
    low, high = scale([min(values), max(values)])
    bar = np.linspace(0, 1, 3 if high > low else 1)
    bar_values = unscale(low + bar * (high - low))
    for index, heading in enumerate(shown):
        members = groups[heading]
        lowest, leftmost = index >= len(shown) - columns, index % columns == 0
        panel = figure.panel(shorts[0] * lowest, shorts[1] * leftmost, heading)
        panel.set(f"palette {style.HEAT}", "cbrange [0:1]", "border 0", "tics scale 0", "grid noytics")
        panel.tics("cb", zip(bar, map(readable, bar_values), strict=True))
        panel.set(TOP_LEGEND if index == 0 else "key off")
        if numbered or index % columns < min(columns, len(shown)) - 1:
            panel.settings.append("unset colorbox")
        for letter, axis, most in zip("xy", axes, (int(inner / 45), height // 26), strict=True):
            panel.tics(letter, spaced_tics([*axis.values()], [*axis], most))
            panel.set(f"{letter}range [-0.5:{len(axis) - 0.5}]")
        x, y = (
            np.array([axis[value_text(each.values[key])] for each in members])
            for axis, key in zip(axes, keys, strict=False)
        )
        means = np.array([np.nan if design.failed else design.mean(metric) for design in members])
        heat, half, ran = (scale(means) - low) / ((high - low) or 1), np.full(len(x), 0.48), ~np.isnan(means)
        cells = [column[ran] for column in (x, y, half, half, heat)]
        panel.add(cells, "boxxyerror fillstyle solid noborder linecolor palette")
        _mark(panel, x, y, members, numbered)
        for at in np.flatnonzero(ran & numbered):
            ink = "#ffffff" if heat[at] > 0.7 else style.INK
            panel.label(x[at], y[at], readable(means[at]), f'center textcolor rgb "{ink}"')
    return figure


# Each with whether it is summed along the route. Sums stay readable where spikes would hide one another.
_SERIES = (
    ("memory_mb", "memory (MB)", False),
    ("missing", "missing objects", False),
    ("pops", "pops so far", True),
    ("hitch", "hitches so far", True),
    ("frame_ms", "frame (ms)", False),
)


def overlaid_timelines(records: Mapping[str, Record]) -> Figure:
    caption = "By route time, so that all policies are at the same place. Loading screens are left out."
    figure = Figure("timelines", "Along the route", caption, panel_height=180)
    end_s = max(float(record.frames["route_s"].max(initial=0)) for record in records.values())
    for column, label, summed in _SERIES:
        panel = figure.panel("route time (s)" if column == _SERIES[-1][0] else "", label)
        top = 0.0
        for index, (name, record) in enumerate(records.items()):
            playing = record.frames["loading_screen"] == 0
            values = record.frames[column][playing]
            values = np.cumsum(values) if summed else values
            top = max(top, float(values.max(initial=0)))
            panel.line(record.frames["route_s"][playing], values, name[:24], style.color_at(index))
        panel.set(f"xrange [0:{end_s or 1!r}]", f"yrange [0:{top * 1.05 or 1!r}]")
    return figure


def side_by_side_maps(records: Mapping[str, Record]) -> Figure:
    name, first = next(iter(records.items()))
    # A map of all their pops gives the frame that they share.
    pops = {column: np.concatenate([each.pops[column] for each in records.values()]) for column in first.pops}
    shared = route_maps(Recorded(replace(first, pops=pops), name))[0]
    frame = [line for line in shared.panels[0].settings if line.startswith(("set xrange", "set yrange"))]

    figure = Figure("maps", "Maps", shared.caption, columns=2, legend_width=20)
    width, height = shared.data_size
    figure.panel_height += round(figure.data_size[0] * height / width - figure.data_size[1])
    fullest = max(
        records, key=lambda each: sum(records[each].summary[key] > 0 for key in ("pops", "hitches"))
    )
    for name, record in records.items():
        own = route_maps(Recorded(record, name))[0].panels[0]
        panel = figure.panel(
            title=f"{name[:24]}: {record.summary['pops']:,} pops, {record.summary['hitches']:,} hitches"
        )
        panel.layers, panel.settings = (
            own.layers,
            [*own.settings, *frame, panel.settings[-1], "unset colorbox"],
        )
        panel.set(*['xlabel ""'] * (len(figure.panels) <= len(records) - figure.columns))
        panel.set(TOP_LEGEND if name == fullest else "key off")
    return figure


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


def swings(
    probes: Sequence[Mapping[str, Any]], aim_index: int, best: float
) -> dict[str, tuple[float, float]]:
    """By key, the least and the greatest that the aim becomes, widest first."""
    seen: dict[str, list[float]] = {}
    for probe in probes:
        seen.setdefault(probe["key"], [best]).extend(probe["scores"][aim_index : aim_index + 1])
    order = sorted(seen, key=lambda key: min(seen[key]) - max(seen[key]))
    return {key: (min(seen[key]), max(seen[key])) for key in order}


def influence(aim_index: int, aim: str, best: float, probes: Sequence[Mapping[str, Any]]) -> Figure:
    spans = swings(probes, aim_index, best)
    places = {key: len(spans) - 1 - index for index, key in enumerate(spans)}
    caption = "Each key moves alone from the best policy to the values shown. A long bar matters more."
    figure = Figure(
        f"keys-{aim_index + 1}", f"Which keys move {aim}", caption, panel_height=90 + 38 * len(spans)
    )
    panel = figure.panel(metric_label(aim))
    panel.set("lmargin at screen 0.2", "clip two", f"yrange [-0.6:{len(spans) - 0.3}]")
    panel.tics("y", zip(places.values(), short_keys([*spans]), strict=True))
    low, high = np.array([*spans.values()]).T
    y = np.array([*places.values()], float)
    fit_axis(panel, "x", [*low, *high])
    panel.add(
        [low, y, low, high, y - 0.1, y + 0.1],
        f'boxxyerror fillstyle solid noborder linecolor rgb "{style.SKY}"',
    )
    panel.add([[best, best], [-1, len(spans)]], f'lines dashtype (5,4) linecolor rgb "{style.INK}"', "best")
    ran = [probe for probe in probes if probe["scores"]]
    for meets, title, color, look in (
        (True, "meets the requirements", style.GREEN, "pt 7 ps 0.8"),
        (False, "misses one", style.RED, FAILING),
    ):
        chosen = [probe for probe in ran if probe["meets"] == meets]
        x = [probe["scores"][aim_index] for probe in chosen]
        panel.points(x, [places[probe["key"]] for probe in chosen], title, color, look)
    for key, place in places.items():
        ends = sorted(
            (probe["scores"][aim_index], value_text(probe["value"])) for probe in ran if probe["key"] == key
        )
        # Labels point away from each other, so that they stay apart where the bar is short.
        for index, (score, text) in enumerate(ends):
            side = "left offset 0.5,0.7" if index else "right offset -0.5,0.7"
            panel.label(score, place, text, f'{side} font ",10"')
    return figure
