"""The Pareto front."""

from collections.abc import Iterable, Sequence

import numpy as np

from wayfar.errors import InputError, suggest

DEFAULT_AIMS = ("peak_memory_mb", "missing_object_s")


def on_front(scores: Sequence[Sequence[float]]) -> list[bool]:
    """For each, whether no other is as low in every score and lower in one."""
    # In this order, whatever beats a point comes before it.
    distinct = sorted(set(map(tuple, scores)))
    table, front = np.array(distinct, float), list[int]()
    for index, score in enumerate(table):
        if not (table[front] <= score).all(1).any():
            front.append(index)
    unbeaten = {distinct[index] for index in front}
    return [tuple(score) in unbeaten for score in scores]


def check_metrics(flag: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{flag}: no metric is named {name}; {suggest(name, known)}")
