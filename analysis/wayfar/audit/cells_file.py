"""Each object's cell, as CSV."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.audit.objects import names_of
from wayfar.export.spreadsheet import write_csv
from wayfar.named_files import replacing
from wayfar.simulation.grids import grid_names
from wayfar.simulation.playing import Setup

HEADER = ("name", "grid", "promotion", "cell_x", "cell_y", "cell_z")


def write_cells(path: Path, setup: Setup, addresses: NDArray[Any]) -> None:
    """In the order of the world's table. An always-loaded object has no grid, and zeros for its cell."""
    names = names_of(setup.world, np.arange(len(addresses)))
    grids = np.array([*grid_names(setup.scenario, setup.world), ""], object)[addresses["grid"]]
    with replacing(path) as scratch:
        write_csv(
            scratch, HEADER, zip(names, grids, *(addresses[key].tolist() for key in HEADER[2:]), strict=True)
        )
