import json

import numpy as np
import pytest
from drawing import command
from running import PLAIN, draft

from wayfar.native.live import SAMPLES, fit_stage

SIZES = np.repeat([sample["bytes"] for sample in SAMPLES], 2000)


def test_the_fit_recovers_a_stage_of_the_model():
    draws = np.random.default_rng(1).uniform(0.7, 1.3, len(SIZES))
    fitted = fit_stage(SIZES, (8 + SIZES / 50e3) * draws)
    assert fitted == pytest.approx({"fixed_ms": 8, "mb_per_s": 50, "jitter": 0.3}, rel=0.02)


def test_rare_slow_loads_count_towards_the_rate():
    slowed = np.where(np.arange(len(SIZES)) % 10, 1, 11)
    assert fit_stage(SIZES, SIZES / 100e3 * slowed)["mb_per_s"] == pytest.approx(50)


@pytest.mark.parametrize("power", [-1, 0, 2])
def test_times_that_fit_no_line_still_give_valid_keys(power):
    fitted = fit_stage(SIZES, (SIZES / 1e6) ** power)
    draft(PLAIN, {"platform.stages.read": fitted}).resolve()


def test_calibrate_writes_a_platform_and_leaves_the_measured_folder_empty(tmp_path):
    result = command("calibrate", tmp_path / "disk", "--out", tmp_path / "out", "--json")
    assert "writing 46 cell files, about" in result.stderr
    assert not [*(tmp_path / "disk").iterdir()]
    platform = draft(PLAIN).at({"platform": tmp_path / "out/platform.toml"}).resolve().platform
    printed = json.loads(result.stdout)["stages"]
    assert [*printed] == [*platform.stages] == ["read", "decompress"]
    for name, keys in printed.items():
        assert keys.items() <= platform.stages[name].model_dump().items()
    assert platform.main.activate_cell_ms > 0
