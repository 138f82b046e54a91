"""Judges values for a policy by the worst of several scenarios."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wayfar.metrics import metric_named
from wayfar.scenario.loading import Draft
from wayfar.scenario.trees import Tree
from wayfar.studies.front import on_front
from wayfar.studies.labels import short_names
from wayfar.studies.requirements import Miss, Requirement, misses_of
from wayfar.studies.runner import Job, Runner
from wayfar.studies.vary import Point
from wayfar.studies.worker import Outcome

_FAILED = 1e18  # further from the requirements than any run that ended


def with_policy(draft: Draft, policy: Tree) -> Draft:
    return replace(draft, tree=draft.tree | {"policy": policy})


@dataclass(frozen=True)
class Trial:
    values: Point
    outcomes: list[Outcome]  # for each scenario
    misses: list[Miss]

    @property
    def error(self) -> str:
        return next((outcome.error for outcome in self.outcomes if outcome.error), "")

    @property
    def excess(self) -> float:
        return _FAILED if self.error else sum(miss.excess for miss in self.misses)

    @property
    def meets(self) -> bool:
        return not self.error and not self.misses

    @property
    def faults(self) -> list[str]:
        return [self.error] if self.error else [miss.text for miss in self.misses]

    @property
    def metrics(self) -> dict[str, float]:
        """The worst over the scenarios, of each metric that all of them have."""
        runs = [outcome.metrics for outcome in self.outcomes]
        return {
            name: (min if metric_named(name).worse < 0 else max)(run[name] for run in runs)
            for name in runs[0]
            if all(name in run for run in runs)
        }

    def scores(self, aims: Sequence[str]) -> list[float]:
        return [max(outcome.metrics.get(aim, _FAILED) for outcome in self.outcomes) for aim in aims]


@dataclass(frozen=True)
class Bench:
    """The scenarios, each with the policy on which values are set, and what the starting policy gave."""

    drafts: list[Draft]
    start: list[Outcome]
    requirements: list[Requirement]
    runner: Runner

    @property
    def names(self) -> list[str]:
        return short_names([draft.origin for draft in self.drafts])

    def judged(self, values: Point, outcomes: list[Outcome]) -> Trial:
        misses = [
            replace(miss, text=f"{name}: {miss.text}") if len(outcomes) > 1 else miss
            for name, outcome, start in zip(self.names, outcomes, self.start, strict=True)
            for miss in misses_of(self.requirements, outcome, start)
        ]
        return Trial(values, outcomes, misses)

    def attempt(self, points: Sequence[Point]) -> list[Trial]:
        outcomes = iter(self.runner.run(Job(draft, point) for point in points for draft in self.drafts))
        return [self.judged(point, [next(outcomes) for _ in self.drafts]) for point in points]


def front_of(trials: Sequence[Trial], aims: Sequence[str]) -> list[Trial]:
    """Of those that meet the requirements, in order of the aims. Of equals, the leanest stands."""
    leanest = sorted(
        (trial for trial in trials if trial.meets), key=lambda trial: trial.scores(["peak_memory_mb"])
    )
    by_score = {tuple(trial.scores(aims)): trial for trial in reversed(leanest)}
    scores = sorted(by_score)
    return [by_score[score] for score, flag in zip(scores, on_front(scores), strict=True) if flag]


def best_of(trials: Sequence[Trial], aims: Sequence[str]) -> Trial:
    """Nearest to the front's ideal corner, with each aim scaled to its spread; or else the nearest miss."""
    if not (front := front_of(trials, aims)):
        return min(trials, key=lambda trial: (trial.excess, trial.scores(aims)))
    spreads = [
        (min(column), max(column)) for column in zip(*(trial.scores(aims) for trial in front), strict=True)
    ]
    return min(
        front,
        key=lambda trial: sum(
            ((score - low) / ((high - low) or 1)) ** 2
            for score, (low, high) in zip(trial.scores(aims), spreads, strict=True)
        ),
    )
