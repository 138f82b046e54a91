"""What the reader of one format hands on, before gaps are filled and frames are joined."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.model import GeoFrame, Labels, LoggedCell, LoggedGrid


@dataclass
class ObjectDraft:
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    numbers: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # NaN: not given
    labels: dict[str, Labels] = field(default_factory=dict)
    flags: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    defaults: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # give way to what the user states
    sizeless: int = 0  # objects whose size is assumed
    frame: GeoFrame | None = None
    logged_grids: dict[str, LoggedGrid] = field(default_factory=dict)
    logged_cells: dict[int, LoggedCell] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unread: str = ""  # as Sheet.unread


@dataclass(frozen=True)
class RouteDraft:
    """One source's samples, on the file's own clock."""

    position: NDArray[np.float64]
    where: Callable[[int], str]  # the file and line of a sample
    time_s: NDArray[np.float64] | None = None
    geographic: bool = False  # positions are longitude, latitude and height
    above_sea: bool = False  # heights are elevations
    cuts: NDArray[np.bool_] | None = None  # for each step between samples, whether it is a teleport
    yaw_deg: NDArray[np.float64] | None = None
    pitch_deg: NDArray[np.float64] | None = None
    measured: dict[str, NDArray[np.float64]] = field(default_factory=dict)


# By the source's name in the file; a file that names none has the one key "".
RouteDrafts = dict[str, RouteDraft]
