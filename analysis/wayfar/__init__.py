"""wayfar: a headless simulator and test harness for open-world streaming.

    result = wayfar.run(wayfar.load("city.toml", {"policy.grids.main.range_m": 512}))
    result.summary["pops"], result.frames["frame_ms"]

Only the names in `__all__` are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wayfar.api.runs import load, open, run
    from wayfar.errors import InputError
    from wayfar.native.plugins import Plugin, Prediction
    from wayfar.results.record import Record

__all__ = ["InputError", "Plugin", "Prediction", "Record", "load", "open", "run"]
_HOMES = {
    "InputError": "errors",
    "Plugin": "native.plugins",
    "Prediction": "native.plugins",
    "Record": "results.record",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the command line starts without NumPy.
    if name not in __all__:
        raise AttributeError(f"module 'wayfar' has no attribute {name!r}")
    return getattr(import_module(f"wayfar.{_HOMES.get(name, 'api.runs')}"), name)
