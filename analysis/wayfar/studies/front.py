"""The Pareto front."""

from collections.abc import Iterable, Sequence

import numpy as np

from wayfar.errors import InputError, suggest

DEFAULT_AIMS = ("peak_memory_mb", "missing_object_s")


def on_front(scores: Sequence[Sequence[float]]) -> list[bool]:
    """For each, whether no other is as low in every score and lower in one."""
    table = np.array(scores, float)
    front: list[int] = []
    # In this order, whatever beats a point comes before it.
    for index in sorted(range(len(scores)), key=lambda at: tuple(scores[at])):
        rivals = table[front]
        if not ((rivals <= table[index]).all(1) & (rivals < table[index]).any(1)).any():
            front.append(index)
    return [bool(flag) for flag in np.isin(np.arange(len(scores)), front)]


def check_metrics(flag: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{flag}: no metric is named {name}; {suggest(name, known)}")
