"""Times loads of many sizes through the live platform, and fits each stage's keys to them."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import tomlkit
from numpy.typing import NDArray

from wayfar._native import ffi
from wayfar.native.live import DECOMPRESS, READ, CellFiles, Spans
from wayfar.schema.platform import Platform, Stage

Stages = dict[str, dict[str, float]]
SAMPLES = [{"bytes": int(size)} for size in np.geomspace(16e3, 16e6, 46)]
_ROUNDS = 9
_MOST_DECOMPRESS_LANES = 4
# The preset gives the main thread's costs, which only an engine's profiler can measure.
_PRESET, _PRESET_BASE_SHARE = "hdd", 0.8
_HEADER = f"""\
# Measured by wayfar calibrate: reads past the page cache, and zlib. Rates count unpacked bytes.
# Assumed, from the {_PRESET} preset: the cell overhead, and every main-thread cost.
"""


def _timed(files: CellFiles, platform: Platform, progress: Callable[[float], None]) -> list[Any]:
    """Each round asks for all the samples at once, as a loading screen does, beside a busy main thread."""
    spans, result, order = Spans(), ffi.new("sim_result *"), np.random.default_rng(0)
    live = files.platform(platform, 0, spans.recorder)
    try:
        live.poll(live.self, result)
        for done in range(_ROUNDS):
            for index in order.permutation(len(SAMPLES)):
                live.submit(live.self, [SAMPLES[index] | {"stages": 0b11}])
            while len(spans.rows) < (done + 1) * len(SAMPLES) * len(platform.stages):
                live.end_frame(live.self, round(platform.period_ms * 1e6))
                while live.poll(live.self, result):
                    pass
                files.check()
            progress((done + 1) / _ROUNDS)
    finally:
        live.destroy(live.self)
    return spans.rows


def fit_stage(sizes: NDArray[Any], times_ms: NDArray[Any]) -> dict[str, float]:
    """The line through the mean of the smaller half of the loads and that of the larger.

    A queue drains at the mean time, which slow outliers lift well above the median.
    """
    mb = sizes / 1e6
    small = mb < np.median(mb)
    ms_per_mb = (times_ms[~small].mean() - times_ms[small].mean()) / (mb[~small].mean() - mb[small].mean())
    # Noise must not make either key negative.
    ms_per_mb = np.clip(ms_per_mb, 1e-6, times_ms.mean() / mb.mean())
    fixed_ms = abs(round(times_ms.mean() - ms_per_mb * mb.mean(), 6))
    # The model's draw is even, so half of its times lie within half of the jitter.
    jitter = 2 * np.median(abs(times_ms / (fixed_ms + ms_per_mb * mb) - 1))
    values = {"fixed_ms": fixed_ms, "mb_per_s": 1e3 / ms_per_mb, "jitter": min(jitter, 1)}
    return {key: float(f"{value:.3g}") for key, value in values.items()}


def measure_stages(files: CellFiles, progress: Callable[[float], None] = lambda share: None) -> Stages:
    """`files` are the `SAMPLES`, written."""
    spare_cores = len(os.sched_getaffinity(0)) - 1
    lanes = {READ: 1, DECOMPRESS: min(max(spare_cores, 1), _MOST_DECOMPRESS_LANES)}
    stages = {name: Stage(lanes=count) for name, count in lanes.items()}
    rows = _timed(files, Platform(base_share=_PRESET_BASE_SHARE, stages=stages), progress)
    stage, sizes, times_ms = np.array(
        [(row.stage, row.bytes, 1e3 * (row.end_s - row.start_s)) for row in rows]
    ).T
    return {
        name: {"lanes": count} | fit_stage(sizes[stage == index], times_ms[stage == index])
        for index, (name, count) in enumerate(lanes.items())
    }


def platform_text(stages: Stages) -> str:
    return _HEADER + tomlkit.dumps({"preset": _PRESET, "stages": stages})
