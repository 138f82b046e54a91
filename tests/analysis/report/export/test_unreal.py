import configparser
import math

import pytest

import wayfar
from wayfar.report.export.unreal import to_unreal
from wayfar.studies.tuning.expressible import inexpressible


def partitioned(changes=None):
    return wayfar.load("city", changes, policy="world-partition")


def variables(text):
    ini = configparser.ConfigParser()
    ini.optionxform = str
    ini.read_string(text)
    assert ini.sections() == ["ConsoleVariables"]
    return dict(ini["ConsoleVariables"])


def test_the_engines_own_policy_is_carried_whole():
    scenario = partitioned()
    text = to_unreal(scenario)
    assert inexpressible(scenario.policy) == {}
    assert "cannot express" not in text
    assert "Cell Size: 25600\n;   Loading Range: 76800" in text
    assert "Cell Size: 51200\n;   Loading Range: 204800\n;   Parent Layer: main_HLOD1" in text
    assert variables(text) == {
        "wp.Runtime.MaxLoadingStreamingCells": "4",
        "s.LevelStreamingActorsUpdateTimeLimit": "5",
        "s.LevelStreamingComponentsRegistrationGranularity": "10",
        "s.UnregisterComponentsTimeLimit": "1",
        "s.LevelStreamingComponentsUnregistrationGranularity": "5",
        "wp.Runtime.UpdateStreaming.LocationQuantization": "400",
        "wp.Runtime.HLOD.WarmupNumFrames": "5",
    }


def test_limits_blocking_repeats_and_sources_are_written_out():
    changes = {
        "policy.budget": {"max_loads": math.inf, "activate_ms": 0, "block_ratio": 0.25},
        "policy.grids.main.range_cells": 1,
        "policy.grids.main.proxies.far.count": 2,
        "policy.sources.player.sector_deg": 120,
    }
    text = to_unreal(partitioned(changes))
    assert variables(text)["wp.Runtime.MaxLoadingStreamingCells"] == "1000000"
    assert variables(text)["s.LevelStreamingActorsUpdateTimeLimit"] == "0.001"
    assert variables(text)["wp.Runtime.BlockOnSlowStreamingRatio"] == "0.25"
    for line in ("Slow Streaming: True", "Range: 102400", "Range: 800000", "Sector Angle: 120"):
        assert line in text


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("policy.grids.main.hysteresis_m", 8),
        ("policy.grids.main.range_m", math.inf),
        ("policy.grids.main.proxies.far.preload_m", 8),
        ("policy.budget.memory_mb", 900),
        ("policy.origin.threshold_m", 2048),
        ("policy.sources.player.rounding_m", 1),
        ("policy.view_angle_weight", 0.9),
        ("policy.max_sources", 1),
        ("policy.adaptive", {}),
        ("policy.plugins", {"mine": {"weight": 1}}),
    ],
)
def test_what_is_not_carried_is_named(key, value):
    scenario = partitioned({key: value})
    assert [*inexpressible(scenario.policy)] == [key]
    assert f";   {key}: " in to_unreal(scenario)


def test_a_name_cannot_start_a_setting():
    scenario = partitioned({'policy.grids."a\\nr.Evil=1"': {"cell_size_m": 64, "range_m": 64}})
    assert variables(to_unreal(scenario)) == variables(to_unreal(partitioned()))
