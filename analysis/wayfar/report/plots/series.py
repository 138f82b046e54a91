"""Cuts long series down to what a plot can show."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def pixel_starts(x: NDArray[Any], pixels: int) -> NDArray[np.intp]:
    """The first index in each pixel that has any. `x` never falls."""
    return np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], pixels, endpoint=False)))


def extremes(x: ArrayLike, y: ArrayLike, pixels: int) -> tuple[Floats, Floats]:
    """The least and the greatest sample in each pixel, in their order, so that no spike is lost."""
    xs, ys = np.asarray(x, float), np.asarray(y, float)
    if len(xs) <= 2 * pixels:
        return xs, ys
    starts = pixel_starts(xs, pixels)
    counts = np.diff(starts, append=len(xs))
    kept = [np.array([0, len(xs) - 1])]
    for extreme in (np.fmin, np.fmax):
        best = np.repeat(extreme.reduceat(ys, starts), counts)
        # A pixel of nothing but NaN keeps one, as a gap in the line.
        found = np.flatnonzero((ys == best) | np.isnan(best))
        kept.append(found[np.searchsorted(found, starts)])
    indices = np.unique(np.concatenate(kept))
    return xs[indices], ys[indices]


def peaks(x: NDArray[Any], y: NDArray[Any], pixels: int) -> NDArray[np.intp]:
    """The index of the greatest `y` in each pixel."""
    if not len(x):
        return np.zeros(0, np.intp)
    starts = pixel_starts(x, pixels)
    found = np.flatnonzero(y == np.repeat(np.maximum.reduceat(y, starts), np.diff(starts, append=len(x))))
    return found[np.searchsorted(found, starts)]


def stretches(flags: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and the last index of each stretch of set flags."""
    edges = np.diff((flags != 0).astype(np.int8), prepend=0, append=0)
    return np.flatnonzero(edges > 0), np.flatnonzero(edges < 0) - 1
