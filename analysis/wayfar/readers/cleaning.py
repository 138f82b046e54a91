"""The rules that every route passes, whatever its format: stray fixes, repeated stamps, jumps and missing
heights."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wayfar.errors import Choice, Doubt, InputError
from wayfar.readers.axes import to_metres
from wayfar.readers.model import GeoFrame, RouteDraft
from wayfar.text import some

Flags = NDArray[np.bool_]
Values = NDArray[np.float64]

_UNUSUAL = 10  # times the steps around it, for a step to be a jump
_NEIGHBOURS = 3  # on each side
_LEAST_JUMP_M, _LEAST_JUMP_M_S, _LEAST_UNTIMED_JUMP_M = 20, 50, 2000
_SURE_JUMP_M, _SURE_JUMP_M_S = 200, 500  # even among a few typed rows, or between two halts
_LEAST_LOG = 8  # samples
_MOST_STRAY_SAMPLES, _MOST_STRAY_S = 3, 1  # a visit that is longer by both counts is real
_COARSEST_TICK_S = 1.001
_LONGEST_STEP = 3  # times a brisk step, for one within a tick
_MOST_NAMED = 5


@dataclass(frozen=True)
class _Steps:
    metres: Values
    seconds: Values | None
    cuts: Flags

    @property
    def pace(self) -> Values:
        """Speed, or with no times length. It is 0 for a halt, a cut, and a step that takes no time."""
        if self.seconds is None:
            return self.metres * ~self.cuts
        return np.divide(
            self.metres, self.seconds, out=np.zeros_like(self.metres), where=(self.seconds > 0) & ~self.cuts
        )

    @property
    def least_jump(self) -> float:
        return _LEAST_UNTIMED_JUMP_M if self.seconds is None else _LEAST_JUMP_M_S


def _ground_of(draft: RouteDraft) -> Values:
    """In metres. Elevations are left out, since a receiver's leap about."""
    if not draft.geographic:
        return np.nan_to_num(draft.position)
    return to_metres(draft.position, GeoFrame(*np.median(draft.position[:, :2], axis=0).tolist()))[:, :2]


def _steps_of(draft: RouteDraft) -> _Steps:
    metres = np.linalg.norm(np.diff(_ground_of(draft), axis=0), axis=1)
    cuts = np.zeros(len(metres), np.bool_) if draft.cuts is None else draft.cuts
    return _Steps(metres, None if draft.time_s is None else np.diff(draft.time_s), cuts)


def _jumps(steps: _Steps) -> Flags:
    """Steps far faster than those around them. A flight is many fast steps, and so is none."""
    pace, jumps = steps.pace, np.zeros(len(steps.metres), np.bool_)
    (moving,) = np.nonzero(pace)
    (fast,) = np.nonzero((pace[moving] > steps.least_jump) & (steps.metres[moving] > _LEAST_JUMP_M))
    if len(moving) > 1 and len(fast):
        around = sliding_window_view(
            np.pad(pace[moving], _NEIGHBOURS, constant_values=np.inf), 2 * _NEIGHBOURS + 1
        )[fast]
        others = np.sort(np.delete(around, _NEIGHBOURS, axis=1), axis=1)
        usual = others[np.arange(len(fast)), (np.isfinite(others).sum(axis=1) - 1) // 2]
        jumps[moving[fast]] = pace[moving[fast]] > _UNUSUAL * usual
    if steps.seconds is None:
        return jumps
    halts = np.pad(steps.metres == 0, 1)
    is_sure = (pace > _SURE_JUMP_M_S) & (steps.metres > _SURE_JUMP_M)
    return np.asarray((jumps & (is_sure | (len(pace) >= _LEAST_LOG))) | (is_sure & halts[:-2] & halts[2:]))


def _zero_rows(draft: RouteDraft) -> Flags:
    """Runs at exactly zero that are leapt to and from, as a paused game or a receiver with no fix writes."""
    is_zero = ~np.nan_to_num(draft.position[:, : 2 if draft.geographic else 3]).any(axis=1)
    if is_zero.all() or not is_zero.any():
        return np.zeros_like(is_zero)
    steps, is_edge = _steps_of(draft), np.diff(is_zero)
    real = steps.pace[~is_edge & (steps.pace > 0)]
    is_leap = (
        steps.pace > max(steps.least_jump, _UNUSUAL * np.median(real))
        if len(real) > 1
        else np.zeros_like(is_edge)
    )
    is_leap &= steps.metres > _LEAST_JUMP_M
    leaps = np.concatenate([[True], is_leap[is_edge], [True]])  # at each end of each run
    return np.asarray(is_zero & (leaps[:-1] & leaps[1:])[np.append(0, np.cumsum(is_edge))])


def _excursions(draft: RouteDraft) -> Flags:
    """A few fixes between a jump and the jump back, and a lone first fix."""
    steps, ground = _steps_of(draft), _ground_of(draft)
    (jumps,) = np.nonzero(_jumps(steps))
    strays = np.zeros(len(ground), np.bool_)
    for out, back in pairwise(jumps):
        away_s = np.inf if draft.time_s is None else draft.time_s[back] - draft.time_s[out + 1]
        is_brief = back - out <= _MOST_STRAY_SAMPLES or away_s <= _MOST_STRAY_S
        returns = np.linalg.norm(ground[back + 1] - ground[out]) < min(steps.metres[[out, back]]) / 2
        if is_brief and returns and not strays[out]:
            strays[out + 1 : back + 1] = True
    if len(jumps) and jumps[0] == 0 and not strays[1] and len(ground) >= _LEAST_LOG:
        strays[0] = True
    return strays


def _without(draft: RouteDraft, left_out: Flags, why: str, notes: list[str]) -> RouteDraft:
    if not left_out.any():
        return draft
    edges = np.flatnonzero(np.diff(left_out, prepend=False, append=False)).reshape(-1, 2)
    runs = [
        " to ".join(dict.fromkeys([_place(draft, first), _place(draft, end - 1)]))
        for first, end in edges[:_MOST_NAMED]
    ]
    runs += [""] * (len(edges) - len(runs))
    notes.append(f"{_file(draft)}: left out {left_out.sum():,} of its rows, {why}: {some(runs, _MOST_NAMED)}")
    return draft.taking(np.flatnonzero(~left_out))


def _place(draft: RouteDraft, sample: int) -> str:
    return draft.where(int(sample)).rpartition(", ")[2]


def _file(draft: RouteDraft) -> str:
    return Path(draft.where(0).rpartition(", ")[0]).name


def _refuse_mixed_sources(draft: RouteDraft, steps: _Steps, repeats: Flags) -> None:
    """Sources whose rows alternate make one route that zigzags, with no time or far too little for each
    turn."""
    moves = np.diff(_ground_of(draft), axis=0)
    turns = (moves[:-1] * moves[1:]).sum(axis=1) < steps.metres[:-1] * steps.metres[1:] / 2
    is_abrupt = repeats | ((steps.pace > _SURE_JUMP_M_S) & (steps.metres > _LEAST_JUMP_M))
    if (
        is_abrupt.sum() >= max(3, len(is_abrupt) / 3)
        and turns.mean() > 1 / 3
        and len(moves) >= _LEAST_LOG - 1
    ):
        doubt = Doubt(
            f"{draft.where(int(is_abrupt.argmax()) + 1)}: {is_abrupt.sum():,} of its "
            f"{len(moves) + 1:,} rows leap to and fro, "
            "as if they were of several sources. Name the column that tells those apart, as "
            'columns.source = "..."',
            Choice("verbatim", True, "they are one source's teleports"),
        )
        doubt.key = "columns.source"  # the likelier way, though only the user knows the header
        raise doubt


def _spread_stamps(draft: RouteDraft, notes: list[str]) -> RouteDraft:
    """Samples of a clock that is coarser than its log share their tick. Any other repeat is a teleport."""
    if draft.time_s is None or len(draft.time_s) < 2:
        return draft
    steps, seconds = _steps_of(draft), np.diff(draft.time_s)
    repeats = (seconds == 0) & (steps.metres > 0) & ~steps.cuts
    _refuse_mixed_sources(draft, steps, repeats)
    ticking = (seconds > 0) & ~steps.cuts
    if not (repeats.any() and ticking.any()) or len(seconds) < _LEAST_LOG - 3:
        return draft
    tick_s = seconds[ticking].min()
    if tick_s > _COARSEST_TICK_S and repeats.mean() <= 0.5:
        return draft
    shares = repeats & (steps.metres <= _LONGEST_STEP * np.percentile(steps.metres[ticking], 90))
    if not shares.any():
        return draft
    stamp, earlier = np.append(0, np.cumsum(seconds != 0)), np.append(0, np.cumsum(shares))
    within = earlier - earlier[np.searchsorted(stamp, stamp)]
    counts = np.bincount(stamp[1:], shares, stamp[-1] + 1)[stamp] + 1
    notes.append(f"{_file(draft)}: samples that share a stamp are spread over its tick")
    # The last tick may be cut short, so its samples are as close as the one before's.
    counts[stamp == stamp[-1]] = max(counts[-1], counts[stamp == stamp[-1] - 1][0])
    return replace(draft, time_s=draft.time_s + tick_s * within / counts)


def _with_heights(draft: RouteDraft, notes: list[str]) -> RouteDraft:
    lacks = np.isnan(draft.position[:, 2])
    if lacks.all() or not lacks.any():
        return draft
    position = draft.position.copy()
    position[:, 2] = np.interp(np.arange(len(lacks)), np.flatnonzero(~lacks), position[~lacks, 2])
    notes.append(f"{_file(draft)}: {lacks.sum():,} of its samples have no height; interpolated")
    return replace(draft, position=position)


def cleaned(draft: RouteDraft, verbatim: bool, notes: list[str]) -> RouteDraft:
    """Its `cuts` then hold every teleport that takes time in the file."""
    has_no_fix = np.isnan(draft.position[:, 0] + draft.position[:, 1])
    if has_no_fix.all():
        raise InputError(f"{draft.where(0)}: expected a position, in this row or a later one")
    draft = _with_heights(_without(draft, has_no_fix, "which have no position", notes), notes)
    if draft.time_s is not None:
        falls = (np.diff(draft.time_s) < 0) & (True if draft.cuts is None else ~draft.cuts)
        for step in np.flatnonzero(falls)[:1]:
            raise InputError(
                f"{draft.where(step + 1)}: time runs backwards by "
                f"{-np.diff(draft.time_s)[step]:g} s; expected it never "
                "to fall. If a table holds several sources, name their column with columns.source",
                "columns.source",
            )
    if verbatim or draft.is_planned or len(draft.position) < 2:
        return draft
    draft = _without(draft, _zero_rows(draft), "which are all zeros", notes)
    draft = _spread_stamps(draft, notes)
    draft = _without(draft, _excursions(draft), "as stray fixes", notes)
    steps = _steps_of(draft)
    if (jumps := _jumps(steps)).any():
        notes.append(
            f"{_file(draft)}: a jump is played as a teleport ({jumps.sum():,} on one route); "
            f"the first ends at "
            f"{_place(draft, int(jumps.argmax()) + 1)} (verbatim)"
        )
        return replace(draft, cuts=steps.cuts | jumps)
    return draft
