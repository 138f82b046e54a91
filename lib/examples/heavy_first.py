"""A plug-in that starts heavy cells early, and gives light ones a shorter range.

wayfar sweep city --plugin heavy_first.py --vary policy.plugins.heavy_first.light_range_share=0.5,0.75,1
"""

from typing import Any

import numpy as np

import wayfar


class HeavyFirst(wayfar.Plugin):
    heavy_mb = 4.0
    light_range_share = 0.75
    head_start_m_per_mb = 10.0

    def ranges(self, cells: Any) -> None:
        light = (cells["cell"]["level"] == 0) & (cells["bytes"] < self.heavy_mb * 1e6)
        shorter_m = np.maximum(cells["range_m"] * self.light_range_share, self.sight.full_within_m)
        cells["range_m"] = np.where(light, shorter_m, cells["range_m"])

    def rank(self, cells: Any) -> None:
        cells["score"] -= self.head_start_m_per_mb * cells["bytes"] / 1e6

    def evict(self, cells: Any) -> None:
        # A head start is for loading only: at the cap, the farthest goes first.
        cells["score"] = np.where(cells["wanted"], cells["distance_m"], cells["idle_s"])
