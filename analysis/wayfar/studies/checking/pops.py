"""Large pops by object. A total would hide one new tower among hundreds of old pops."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfar.native.audit import names_of
from wayfar.native.playing import Setup, other_seeds, redrawn
from wayfar.results.baseline import Entry
from wayfar.results.record import Record
from wayfar.studies.checking.places import Place, place_of_frame

_TERRAIN = "the terrain"


@dataclass(frozen=True)
class Pop:
    name: str
    pop_px: float
    place: Place  # the camera's
    was_px: int | None  # in the baseline

    def __str__(self) -> str:
        grown = f" ({self.was_px:,} in the baseline)" if self.was_px else ""
        return f"{self.name} pops by {self.pop_px:,.0f} px{grown}, {self.place}"


def _names(setup: Setup, objects: NDArray[Any]) -> list[str]:
    names = iter(names_of(setup.world, objects[objects >= 0], distinct=True))
    return [next(names) if row >= 0 else _TERRAIN for row in objects]


def known_pops(setup: Setup, record: Record, above_px: float, redraw: bool) -> dict[str, int]:
    """Each object's largest. With `redraw`, that is in any of several draws of the storage's jitter."""
    largest_px = np.zeros(setup.world.native.count + 1, np.float32)
    np.maximum.at(largest_px, record.pops["object"] + 1, record.pops["pop_px"])
    for seed in other_seeds(setup) if redraw else []:
        largest_px = np.maximum(largest_px, redrawn(setup, seed)[1])
    (chosen,) = np.nonzero(largest_px > above_px)
    return dict(sorted(zip(_names(setup, chosen - 1), map(round, largest_px[chosen].tolist()), strict=True)))


def new_pops(setup: Setup, record: Record, above_px: float, before: Entry) -> list[Pop]:
    """Largest first: those that the baseline lacks or has at half the size, whatever the storage draws."""
    pops = record.pops
    (rows,) = np.nonzero((pops["pop_px"] > above_px) & ((pops["object"] >= 0) | before.pops_of_terrain))
    rows = rows[np.argsort(-pops["pop_px"][rows], kind="stable")]
    rows = rows[np.sort(np.unique(pops["object"][rows], return_index=True)[1])]
    names = _names(setup, pops["object"][rows])
    doubled_px = np.array([2 * max(before.pops[name], 1) if name in before.pops else 0 for name in names])
    is_new = pops["pop_px"][rows] >= doubled_px
    for seed in other_seeds(setup, before.seed):
        if is_new.any():
            again_px = redrawn(setup, seed)[1][pops["object"][rows] + 1]
            is_new &= (again_px > above_px) & (again_px >= doubled_px)
    return [
        Pop(
            name,
            float(pops["pop_px"][row]),
            place_of_frame(record, pops["frame"][row]),
            before.pops.get(name),
        )
        for name, row, new in zip(names, rows, is_new, strict=True)
        if new
    ]
