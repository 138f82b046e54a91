"""Plays a case again under other draws of the storage's jitter and failures, to tell those from a change."""

import numpy as np
from numpy.typing import NDArray

from wayfar._native import ffi, lib
from wayfar.metrics import Summary
from wayfar.simulation.definition import model_platform
from wayfar.simulation.playing import Options, Setup, play

# An object that pops in half of all draws is in none of these, and later in all, once in 65,000 times.
_SEEDS = range(1, 9)


def other_seeds(setup: Setup, first: int | None = None) -> list[int]:
    """None if the storage draws nothing."""
    if not any(stage.jitter or stage.failure_rate for stage in setup.scenario.platform.stages.values()):
        return []
    return [seed for seed in dict.fromkeys([first, *_SEEDS]) if seed not in (None, setup.scenario.seed)]


def redrawn(setup: Setup, seed: int) -> tuple[Summary, NDArray[np.float32]]:
    """With the largest pop of the terrain, and then of each object. The world and routes stay as they are."""
    scenario = setup.scenario.model_copy(update={"seed": seed})
    largest_px = np.zeros(setup.world.native.count + 1, np.float32)
    recorder = ffi.new("sim_recorder *", lib.sim_pop_recorder(ffi.from_buffer("float[]", largest_px)))
    return play(
        setup, Options(platform=lambda _, spans: model_platform(scenario, spans)), recorder
    ), largest_px
