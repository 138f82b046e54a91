"""What the reader of one format hands on, before gaps are filled and frames are joined."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.model import GeoFrame, Labels, LogFacts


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
    notes: list[str] = field(default_factory=list)
    settled: dict[str, Any] = field(default_factory=dict)  # as ObjectTable's
    log: LogFacts | None = None
    unread: str = ""  # as Sheet.unread


@dataclass(frozen=True)
class RouteDraft:
    """One source's samples, on the file's own clock."""

    position: NDArray[np.float64]  # NaN where a sample has no fix, or no height
    where: Callable[[int], str]  # the file and line of a sample
    time_s: NDArray[np.float64] | None = None
    geographic: bool = False  # positions are longitude, latitude and height
    above_sea: bool = False  # heights are elevations
    is_planned: bool = False  # its points are waypoints, which may be far apart, and not fixes
    cuts: NDArray[np.bool_] | None = None  # for each step between samples, whether it is a teleport
    yaw_deg: NDArray[np.float64] | None = None
    pitch_deg: NDArray[np.float64] | None = None
    measured: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    # As RouteTable's. A format that is not a table settles all by itself.
    settled: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(("up", "unit", "time_unit")))

    def taking(self, rows: NDArray[np.intp]) -> "RouteDraft":
        """With these samples alone."""

        def take(values: NDArray[np.float64] | None) -> NDArray[np.float64] | None:
            return None if values is None else values[rows]

        runs = None if self.cuts is None else np.append(0, np.cumsum(self.cuts))[rows]
        return replace(
            self,
            position=self.position[rows],
            where=lambda sample: self.where(int(rows[sample])),
            time_s=take(self.time_s),
            cuts=None if runs is None else np.diff(runs) != 0,
            yaw_deg=take(self.yaw_deg),
            pitch_deg=take(self.pitch_deg),
            measured={name: values[rows] for name, values in self.measured.items()},
        )


# By the source's name in the file; a file that names none has the one key "".
RouteDrafts = dict[str, RouteDraft]
