"""Large pops by object. A total would hide one new tower among hundreds of old pops."""

from dataclasses import dataclass

import numpy as np

from wayfar.audit.objects import names_of
from wayfar.checking.places import Place, place_of_frame
from wayfar.record import Record
from wayfar.simulation.world import BuiltWorld


@dataclass(frozen=True)
class Pop:
    name: str
    pop_px: float
    place: Place  # the camera's

    def __str__(self) -> str:
        return f"{self.name} pops by {self.pop_px:,.0f} px, {self.place}"


@dataclass(frozen=True)
class LargePops:
    """Each object's largest pop, largest first."""

    names: list[str]
    pop_px: list[float]
    frames: list[int]

    def by_name(self) -> dict[str, int]:
        return dict(sorted(zip(self.names, map(round, self.pop_px), strict=True)))

    def not_in(self, known: dict[str, int], record: Record) -> list[Pop]:
        return [
            Pop(name, pop_px, place_of_frame(record, frame))
            for name, pop_px, frame in zip(self.names, self.pop_px, self.frames, strict=True)
            if name not in known
        ]


def large_pops(record: Record, world: BuiltWorld, above_px: float) -> LargePops:
    pops = record.pops
    (chosen,) = np.nonzero((pops["object"] >= 0) & (pops["pop_px"] > above_px))
    chosen = chosen[np.argsort(-pops["pop_px"][chosen], kind="stable")]
    chosen = chosen[np.sort(np.unique(pops["object"][chosen], return_index=True)[1])]
    names = names_of(world, pops["object"][chosen], distinct=True).to_pylist()
    return LargePops(names, pops["pop_px"][chosen].tolist(), pops["frame"][chosen].tolist())
