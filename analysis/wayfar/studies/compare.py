"""Runs policies on the same world, routes and seeds, and says how they differ from the first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import numpy as np
import tomlkit

from wayfar.errors import InputError, naming
from wayfar.loading import Draft
from wayfar.native.metrics import metric_named
from wayfar.native.plugins import plugins_of
from wayfar.results.study import Study, record_path
from wayfar.studies.labels import short_names
from wayfar.studies.running.runner import Job, Progress, Runner
from wayfar.studies.sweep import DEFAULT_AIMS, Label, seeded, study_of
from wayfar.studies.vary import Point, points

CURRENT = "current"  # as a policy's name: the scenario's own
CLAIRVOYANT = "clairvoyant"
CONFIDENCE = 0.95


def t_quantile(freedom: int) -> float:
    """Student's t for CONFIDENCE, two-sided."""
    # With t = sqrt(freedom) tan(a), the density of a is cos(a)^(freedom - 1), on a finite interval.
    edges = np.linspace(0, math.pi / 2, 100_001)
    shares = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * shares[-1], shares, edges[1:]))


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float | None  # half the confidence interval; None with one seed
    verdict: str


def difference(metric: str, base: Sequence[float], other: Sequence[float]) -> Difference:
    """Paired by seed, so that what a seed does to both policies cancels."""
    changes = [after - before for before, after in zip(base, other, strict=True)]
    mean, count = fmean(changes), len(changes)
    margin = t_quantile(count - 1) * stdev(changes) / math.sqrt(count) if count > 1 else None
    if abs(mean) <= (margin or 0):
        return Difference(mean, margin, "same" if margin is None else "no clear difference")
    if worse := metric_named(metric).worse:
        return Difference(mean, margin, "worse" if mean * worse > 0 else "better")
    return Difference(mean, margin, "higher" if mean > 0 else "lower")


def _choosing(draft: Draft, policy: str) -> Point:
    """A plug-in's name stands for the scenario's own policy with that plug-in."""
    if any(file.name == policy for file in draft.plugins):
        return {f"policy.plugins.{tomlkit.key(policy).as_string()}": {}}
    return {} if policy == CURRENT else {"policy": policy}


def compare(
    draft: Draft,
    fixed: Point,
    policies: Sequence[str],
    runner: Runner,
    records: Path,
    seeds: int,
    yardsticks: bool,
    progress: Progress,
) -> Study:
    """`fixed` is set over every policy. `records` gets the record of each one's first seed."""
    if yardsticks and CLAIRVOYANT not in policies:
        policies = [*policies, CLAIRVOYANT]
    if len(policies) < 2:
        raise InputError(f"expected --policy at least twice; the scenario's own is named {CURRENT}")
    points({"--policy": [*policies]}, seeds)
    jobs: list[Job] = []
    labels: list[Label] = []
    for name, policy in zip(short_names(policies), policies, strict=True):
        values = _choosing(draft, policy) | fixed
        with naming(f"--policy {policy}"):
            used = plugins_of(draft.at(values).resolve())
        for offset, each in enumerate(seeded(draft, values, seeds)):
            record = None if offset else record_path(records, len(jobs))
            jobs.append(Job(draft, each, record=record, floor=yardsticks))
            labels.append(({"policy": name}, draft.name, used))
    for idle in set(draft.plugins).difference(*(used for _, _, used in labels)):
        raise InputError(f"--plugin {idle.path}: no policy uses it; add --policy {idle.name}")
    return study_of("compare", jobs, labels, runner.run(jobs, progress), DEFAULT_AIMS)
