"""What a tuned policy must meet, in every scenario."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wayfar.errors import InputError
from wayfar.studies.worker import Outcome

# Loading nothing has no pops, and blocking has no missing objects, so by default these may not get worse.
GUARDED = ("missing_object_s", "unready_s", "stall_s")
_FORM = re.compile(
    r"\s*(.+?)\s*([<>]=)\s*(start|[-+]?(?:inf|\d+(?:_\d+)*(?:\.\d*)?(?:[eE][-+]?\d+)?|\.\d+))\s*"
)


@dataclass(frozen=True)
class Miss:
    metric: str
    value: float
    bound: float
    text: str

    @property
    def excess(self) -> float:
        """As a share of the bound, so that misses in different units can be added."""
        return min(max(abs(self.value - self.bound) / max(min(abs(self.bound), 1e300), 1), 1e-9), 1e9)


@dataclass(frozen=True)
class Requirement:
    metric: str
    at_most: bool
    bound: float | None  # None: what the starting policy gives under the same conditions

    def __str__(self) -> str:
        bound = "start" if self.bound is None else f"{self.bound:.10g}"
        return f"{self.metric}{'<=' if self.at_most else '>='}{bound}"

    def miss(self, metrics: Mapping[str, float], start: Mapping[str, float]) -> Miss | None:
        if self.metric not in metrics:
            raise InputError(f"--require {self}: this scenario has no {self.metric}")
        value, bound = metrics[self.metric], start[self.metric] if self.bound is None else self.bound
        if value <= bound if self.at_most else value >= bound:
            return None
        whose = "the start's " if self.bound is None else ""
        text = f"{self.metric} is {value:,.6g}, {'above' if self.at_most else 'below'} {whose}{bound:,.6g}"
        return Miss(self.metric, value, bound, text)


def misses_of(requirements: Sequence[Requirement], outcome: Outcome, start: Outcome) -> list[Miss]:
    """The scenario's gates are requirements too."""
    if not (outcome.metrics and start.metrics):
        return []
    misses = [miss for each in requirements if (miss := each.miss(outcome.metrics, start.metrics))]
    return misses + [
        Miss(verdict.metric, verdict.value, verdict.broken, f"the gate fails: {verdict}")
        for verdict in outcome.verdicts
        if verdict.broken is not None
    ]


def parse_requirements(texts: Sequence[str]) -> list[Requirement]:
    """With a guard for each of GUARDED that no text puts a ceiling on."""
    requirements = []
    for text in texts:
        if not (match := _FORM.fullmatch(text)):
            raise InputError(
                f"--require {text}: expected METRIC<=X or METRIC>=X in quotes, with X a number or start"
            )
        requirements.append(
            Requirement(match[1], match[2] == "<=", None if match[3] == "start" else float(match[3]))
        )
    capped = {requirement.metric for requirement in requirements if requirement.at_most}
    return requirements + [Requirement(metric, True, None) for metric in GUARDED if metric not in capped]
