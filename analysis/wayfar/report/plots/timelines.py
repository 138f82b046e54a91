"""A run's plots against time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.native.metrics import RELOAD_WITHIN_S
from wayfar.report.plots import style
from wayfar.report.plots.gnuplot import PIXELS, Figure, Panel
from wayfar.report.plots.series import Floats, peaks, pixel_starts, stretches
from wayfar.results.recorded import Flags, Recorded
from wayfar.text import readable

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


_RELEASES = {
    "unload": ("unloads", style.INK),
    "cancel": ("cancels", style.ORANGE),
    "evict": ("evictions", style.PURPLE),
    "fail": ("failures", style.GREEN),
}
_STATES = {
    "in_flight": ("loading", style.BLUE),
    "queued": ("queued", style.ORANGE),
    "activating": ("activating", style.GREEN),
    "starved": ("starved of memory", style.RED),
    "outdated": ("outdated by an edit", style.PURPLE),
}


def _after_the_start(run: Recorded) -> float:
    """The first loading screen asks for everything at once, and would flatten all that follows."""
    return float(run.time_s[np.argmin(run.frames["loading_screen"])])


def _add_loads(figure: Figure, run: Recorded) -> None:
    history, edges = run.history, periods(run)

    def rate(rows: Flags) -> Floats:
        return np.asarray(np.histogram(history.time_s[rows], edges)[0] / edges[1])

    loads, reloads = rate(history.of("load")), rate(history.reloads)
    releases = {kind: rate(history.of(kind)) for kind in _RELEASES}
    later = np.max([loads, *releases.values()], axis=0)[edges[:-1] >= _after_the_start(run)]
    panel = timeline(figure, run, "cells per second", later.max(initial=0) or loads.max())
    again = f"reloads ({run.summary['reloads']:,})"
    bars(panel, edges, [(again, style.RED, reloads), ("loads", style.SKY, loads - reloads)])
    for kind, values in releases.items():
        if values.any():
            panel.line(edges[:-1] + edges[1] / 2, values, *_RELEASES[kind], width=1)


def _add_waiting(figure: Figure, run: Recorded) -> None:
    total, limit = (
        np.sum([run.frames[column] for column in _STATES], axis=0),
        run.scenario.policy.budget.max_loads,
    )
    greatest = total[run.time_s >= _after_the_start(run)].max() or total.max()
    if greatest:
        panel = timeline(figure, run, "cells", max(greatest, limit if limit < 4 * greatest else 0))
        stack(panel, run, [(title, color, run.frames[column]) for column, (title, color) in _STATES.items()])
        panel.level(limit, f"max_loads = {limit:g}")


def _add_stages(figure: Figure, run: Recorded) -> None:
    stages = run.scenario.platform.stages.items()
    # A stage with no limit on its lanes is never full.
    limited = {index: name for index, (name, stage) in enumerate(stages) if math.isfinite(stage.lanes)}
    if limited:
        panel, edges = timeline(figure, run, "stage busy (%)", 100), periods(run)
        for index, name in limited.items():
            busy = 100 * run.busy_share(index, edges)
            panel.line(edges[:-1] + edges[1] / 2, busy, name, style.color_at(index))


def streaming(run: Recorded) -> Figure:
    figure = Figure(
        "streaming",
        "Loads and the queue",
        f"A reload asks again for a cell that was dropped at most {RELOAD_WITHIN_S} s before: "
        "many of them are thrash. A queue grows while a stage is fully busy or a budget is spent. "
        "The first loading screen may run off the top.",
    )
    for add in (_add_loads, _add_waiting, _add_stages):
        add(figure, run)
    return figure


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
