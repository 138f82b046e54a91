"""Plays a scenario live."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from wayfar.errors import naming
from wayfar.live.machine import REAL_STAGES, CellFiles, Spans, as_live
from wayfar.schema.platform import Stage
from wayfar.schema.scenario import Scenario
from wayfar.simulation.playing import Options, Setup, play


def _with_stages(scenario: Scenario, stages: dict[str, Stage]) -> Scenario:
    return scenario.model_copy(update={"platform": scenario.platform.model_copy(update={"stages": stages})})


def live_setup(setup: Setup) -> Setup:
    with naming(setup.scenario.origin):
        stages = as_live(setup.scenario.platform).stages
    note = "This run is live: the read and decompress stages take their real time, not the scenario's."
    if slept := [name for name in stages if name not in REAL_STAGES]:
        note += f" These sleep for the scenario's time: {', '.join(slept)}."
    return replace(setup, scenario=_with_stages(setup.scenario, stages), notes=[*setup.notes, note])


def foreseen_reads(setup: Setup) -> list[Any]:
    """The spans of a rehearsal with instant stages, which asks for nearly all that a slower run can."""
    stages = setup.scenario.platform.stages
    instant = {name: Stage(common=stage.common) for name, stage in stages.items()}
    spans = Spans()
    play(replace(setup, scenario=_with_stages(setup.scenario, instant)), recorder=spans.recorder)
    real = {[*stages].index(name) for name in REAL_STAGES}
    return [row for row in spans.rows if row.stage in real]


def live_options(files: CellFiles, progress: Callable[[float], None] = lambda share: None) -> Options:
    def checked(share: float) -> None:
        files.check()
        progress(share)

    return Options(
        checked,
        platform=lambda scenario, recorder: files.platform(scenario.platform, scenario.seed, recorder),
    )
