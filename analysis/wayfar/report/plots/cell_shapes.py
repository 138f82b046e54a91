"""Where a run's cells are in the world, as the core gives it."""

import math

import numpy as np

from wayfar._native import ffi, lib
from wayfar.native.grids import native_grids
from wayfar.native.structs import Arena
from wayfar.native.world import build_world
from wayfar.report.plots.series import Floats
from wayfar.results.recorded import CELL_COLUMNS, Flags, Recorded

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float)
_SQUARE = CORNERS.tolist()
# A sphere's wide cells have sides that visibly curve.
_CURVE = np.column_stack([np.interp(np.arange(17) / 4, range(5), side) for side in CORNERS.T]).tolist()
_FLAT_FROM_DEPTH = 4


class CellShapes:
    """Cells are counted as in the run's history."""

    def __init__(self, run: Recorded) -> None:
        self._cells = {name: run.events[name][run.history.first_rows] for name in CELL_COLUMNS}
        self._grid = run.policy_grid(self._cells["grid"])
        self.level = self._cells["level"]
        grids = native_grids(run.scenario, build_world(None, 0, math.inf), Arena())
        self._spaces = [ffi.new("wf_space *", getattr(grid, "def").space) for grid in grids]

        self._scales = [
            np.cumsum([level.cell_factor.bit_length() - 1 for level in levels]).tolist()
            for levels in run.levels.values()
        ]
        self._round = bool(run.scenario.world.planet_radius_m)
        self._points = len(_CURVE if self._round else _SQUARE)
        self._known: dict[int, Floats] = {}

    def _outline(self, cell: int) -> Floats:
        if cell not in self._known:
            _, level, promotion, x, y, z = (int(self._cells[name][cell]) for name in CELL_COLUMNS)
            space, scale = self._spaces[self._grid[cell]], self._scales[self._grid[cell]][level] + promotion
            around = _CURVE if self._round and space.depth - scale < _FLAT_FROM_DEPTH else _SQUARE
            points = (
                lib.wf_space_to_world(space, lib.wf_site_point(space, [x, y, z, scale], *at)) for at in around
            )
            outline = np.array([(point.x, point.y, point.z) for point in points])
            # All of a world's outlines are equally long.
            self._known[cell] = outline[np.minimum(np.arange(self._points), len(outline) - 1)]
        return self._known[cell]

    def outlines(self, cells: Flags) -> Floats:
        """Closed, as (cell, point, axis). A cube's runs around its middle, and an interior has none."""
        found = [self._outline(cell) for cell in np.flatnonzero(cells & (self._grid >= 0)).tolist()]
        return np.array(found).reshape(-1, self._points, 3)


def polygons(shapes: Floats) -> list[Floats]:
    """From (cell, point, 2) to the columns of one layer, with a gap after each shape."""
    points = np.pad(shapes, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)
    return [*points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)].T]
