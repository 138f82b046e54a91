"""Chooses tune's trials. Optuna's sampler ranges widely, and every other trial steps from the best so far."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from wayfar.studies.running.runner import Progress
from wayfar.studies.tuning.ranges import Choice, Range
from wayfar.studies.tuning.trials import Trial, best_of, front_of
from wayfar.studies.vary import Point

# Fixed, so that the search is the same for any number of jobs.
BATCH = 8
_REACHES = (0.03, 0.08, 0.2)  # of a step, as shares of a range
_KEYS_PER_STEP = 2  # on average, besides the one that always moves


def _distribution(span: Range) -> BaseDistribution:
    if isinstance(span, Choice):
        return CategoricalDistribution(range(len(span.values)))
    return FloatDistribution(0, 1)


def _encoded(span: Range, value: Any) -> float:
    return span.values.index(value) if isinstance(span, Choice) else min(max(span.share(value), 0), 1)


def _decoded(span: Range, code: Any) -> Any:
    return span.values[code] if isinstance(span, Choice) else span.at(code)


def _step(origin: Point, ranges: Mapping[str, Range], draws: random.Random) -> Point:
    """Good policies lie along the edge of the requirements, which wide draws seldom hit."""
    reach, chosen = draws.choice(_REACHES), draws.choice([*ranges])
    return {
        key: span.near(origin[key], reach, draws)
        if key == chosen or draws.random() < _KEYS_PER_STEP / len(ranges)
        else origin[key]
        for key, span in ranges.items()
    }


def search(
    attempt: Callable[[list[Point]], list[Trial]],
    ranges: Mapping[str, Range],
    first: Point,
    aims: Sequence[str],
    count: int,
    seed: int,
    progress: Progress,
) -> list[Trial]:
    """A longer search begins with the trials of a shorter one, so resuming is replaying."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, multivariate=True, constant_liar=True)
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * len(aims))
    distributions = {key: _distribution(span) for key, span in ranges.items()}
    draws = random.Random(seed)
    trials: list[Trial] = []
    while len(trials) < count:
        origins = (
            [trial.values for trial in front_of(trials, aims) or [best_of(trials, aims)]]
            if trials
            else [first]
        )
        asked, points = [], []
        for number in range(len(trials), min(len(trials) + BATCH, count)):
            point = None if number % 2 else _step(draws.choice(origins), ranges, draws) if number else first
            if point:
                study.enqueue_trial({key: _encoded(span, point[key]) for key, span in ranges.items()})
            asked.append(study.ask(distributions))
            points.append(
                point or {key: _decoded(span, asked[-1].params[key]) for key, span in ranges.items()}
            )
        for question, trial in zip(asked, attempt(points), strict=True):
            question.set_constraint("excess", trial.excess)
            study.tell(question, trial.scores(aims))
            trials.append(trial)
        progress(len(trials) / count)
    return trials
