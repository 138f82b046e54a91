"""What a Python plug-in builds on."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Sight:
    """What the player can see: the fields of wf_sight."""

    seen_from: float
    full_within_m: float
    distance_m: float


class Prediction(NamedTuple):
    """The fields of wf_prediction."""

    position: tuple[float, float, float]
    lead_s: float
    viewer: int = 0
    shows: bool = True


class Plugin:
    """A policy in Python. Each run gets a new instance.

    A subclass's public numeric class attributes are its parameters. It defines any of these hooks, which
    mean what they do in wayfar/policy.h:

        predict(self, now_s, viewers) -> an iterable of Prediction
        ranges(self, cells)              writes or returns cells["range_m"]
        rank(self, cells)                writes or returns cells["score"]
        evict(self, cells)               writes or returns cells["score"]

    `viewers` and `cells` are NumPy arrays with the fields of wf_viewer and wf_candidate, valid only during
    the call. The parameters and `sight` are set before `__init__` runs.
    """

    sight: Sight
