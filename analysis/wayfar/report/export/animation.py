"""The cells' states around the camera, as an animated GIF."""

from pathlib import Path

import numpy as np

from wayfar.report.plots import style
from wayfar.report.plots.cell_states import CellPainter
from wayfar.report.plots.gnuplot import Panel, quoted, run_gnuplot
from wayfar.results.recorded import Recorded
from wayfar.text import readable

_PICTURES, _DELAY_CS = 56, 20
_SIDE, _LEGEND, _HEADER = 400, 120, 26


def _picture(run: Recorded, painter: CellPainter, frame: int, since: int) -> list[str]:
    panel, reach_m = Panel(), painter.reach_m(frame, whole=False)
    painter.paint(panel, frame, since, reach_m)
    so_far = {name: run.frames[name][: frame + 1].sum() for name in ("hitch", "pops")}
    heading = (
        f"{run.time_s[frame]:.1f} s    {run.frames['memory_mb'][frame]:,.0f} MB    "
        f"{so_far['hitch']:,} hitches    {so_far['pops']:,} pops"
    )
    panel.set(
        f"label {quoted(heading)} at graph 0,1 offset 0,0.9",
        f"label {quoted(f'{readable(2 * reach_m / 1000)} km wide')} at graph 1,0 offset 2,0.7",
    )
    edges = {"l": 8 / (_SIDE + _LEGEND), "r": (_SIDE - 8) / (_SIDE + _LEGEND)}
    edges |= {"b": 8 / (_SIDE + _HEADER), "t": (_SIDE - 8) / (_SIDE + _HEADER)}
    margins = [f"set {side}margin at screen {at}" for side, at in edges.items()]
    frame_only = ["unset tics", "set border 15", "set key at graph 1.02,1 top left"]
    return ["reset", *style.SETTINGS, *margins, *frame_only, *panel.commands()]


def write_animation(run: Recorded, path: Path) -> None:
    moments_s = np.linspace(run.time_s[run.playing.argmax()], run.time_s[-1], _PICTURES)
    frames = np.unique(np.searchsorted(run.time_s, moments_s)).tolist()
    painter = CellPainter(run)
    size = f"{_SIDE + _LEGEND},{_SIDE + _HEADER}"
    script = [f'set terminal gif animate delay {_DELAY_CS} size {size} noenhanced font "sans,10"']
    for since, frame in zip([frames[0], *frames], frames, strict=False):
        script += _picture(run, painter, frame, since)
    path.write_bytes(run_gnuplot("\n".join([*script, ""])))
