"""Loads, the cells that wait, and how busy the platform's stages are."""

import math

import numpy as np

from wayfar.plots import style
from wayfar.plots.gnuplot import Figure
from wayfar.plots.series import Floats
from wayfar.plots.timeline import bars, periods, stack, timeline
from wayfar.report.history import RELOAD_WITHIN_S, Flags
from wayfar.report.recorded import Recorded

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
