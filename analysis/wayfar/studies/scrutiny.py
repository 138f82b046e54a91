"""Tries tune's winner where it was not tuned, and finds which of its keys matter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from wayfar.scenario.loading import Draft
from wayfar.studies.fresh_routes import FRESH_ROUTES
from wayfar.studies.runner import Job
from wayfar.studies.trials import Trial, with_policy
from wayfar.studies.tune import Tuning

_SLOWER = 0.8  # of storage's speed
_MUCH_ASSUMED = 0.2


@dataclass(frozen=True)
class Check:
    condition: str
    start: list[float]  # for each aim; empty if the run failed
    best: list[float]
    faults: list[str]  # none if the choice holds


@dataclass(frozen=True)
class Probe:
    """The winner with one key moved."""

    key: str
    value: Any
    scores: list[float]  # for each aim; empty if the run failed
    meets: bool


def _with_slower_storage(draft: Draft) -> Draft:
    stages = {
        name: {
            "fixed_ms": stage.fixed_ms / _SLOWER,
            "object_ms": stage.object_ms / _SLOWER,
            "mb_per_s": stage.mb_per_s * _SLOWER,
        }
        for name, stage in draft.resolve().platform.stages.items()
    }
    return draft.changed({"platform.stages": stages})


def _with_assumed_bytes(factor: float, draft: Draft) -> Draft:
    objects = draft.resolve().world.objects
    if not (objects and objects.file):
        return draft
    return draft.changed({"world.objects.default_bytes": round(objects.default_bytes * factor)})


def _conditions(tuning: Tuning) -> Iterator[tuple[str, Callable[[Draft], Draft], str | None]]:
    for route in FRESH_ROUTES:
        yield f"routes {route}", lambda draft: draft, route
    yield "storage 20% slower", _with_slower_storage, None
    if any(outcome.assumed_share > _MUCH_ASSUMED for outcome in tuning.start.outcomes):
        yield "assumed bytes halved", partial(_with_assumed_bytes, 0.5), None
        yield "assumed bytes doubled", partial(_with_assumed_bytes, 2), None


def _scores(trial: Trial, tuning: Tuning) -> list[float]:
    return [] if trial.error else trial.scores(tuning.aims)


def check_winner(tuning: Tuning) -> list[Check]:
    """The choice holds where it meets the requirements, and keeps whatever lead it had on the start."""
    checks = []
    leads = [
        new < old
        for new, old in zip(_scores(tuning.best, tuning), _scores(tuning.start, tuning), strict=True)
    ]
    for condition, change, route in _conditions(tuning):
        drafts = [change(draft) for draft in tuning.bench.drafts]
        outcomes = tuning.bench.runner.run(
            [Job(with_policy(draft, tuning.start_policy), route=route) for draft in drafts]
            + [Job(draft, tuning.best.values, route) for draft in drafts]
        )
        bench = replace(tuning.bench, start=outcomes[: len(drafts)])
        start, best = bench.judged({}, bench.start), bench.judged({}, outcomes[len(drafts) :])
        before, after = _scores(start, tuning), _scores(best, tuning)
        lost = [
            f"{aim} is {new:,.6g}, above the start's {old:,.6g}"
            for aim, led, old, new in zip(tuning.aims, leads, before, after, strict=False)
            if led and new > old
        ]
        faults = [start.error] if start.error else [*dict.fromkeys(best.faults + lost)]
        checks.append(Check(condition, before, after, faults))
    return checks


def probe_keys(tuning: Tuning) -> list[Probe]:
    """Moves each key alone to each end of its range. Unlike a fit to the trials, this is cause and effect."""
    moves = [(key, end) for key, span in tuning.ranges.items() for end in span.ends]
    trials = tuning.bench.attempt([tuning.best.values | {key: end} for key, end in moves])
    return [
        Probe(key, end, _scores(trial, tuning), trial.meets)
        for (key, end), trial in zip(moves, trials, strict=True)
    ]
