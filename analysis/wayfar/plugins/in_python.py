"""Runs a Python class behind the core's hooks."""

import linecache
import sys
import traceback
from collections.abc import Callable
from functools import cache
from itertools import islice
from types import ModuleType
from typing import Any

import numpy as np

from wayfar._native import ffi, lib
from wayfar.errors import InputError
from wayfar.plugins.base import Plugin, Prediction, Sight
from wayfar.simulation.structs import Arena, view

_HOOKS = ("predict", "ranges", "rank", "evict")


class PluginError(InputError):
    """A plug-in raised an exception. The message holds its traceback."""


def _print_aside(*values: object, **options: Any) -> None:
    """Standard output is for results alone."""
    print(*values, **{"file": sys.stderr, **options})


@cache
def _dtype(c_type: Any) -> Any:
    if c_type is ffi.typeof("wf_vec3"):
        return np.dtype(("f8", 3))
    if c_type.kind == "primitive":
        return np.dtype({"_Bool": "bool"}.get(c_type.cname, c_type.cname.removesuffix("_t")))
    names, layout = zip(*c_type.fields, strict=True)
    formats, offsets = [_dtype(field.type) for field in layout], [field.offset for field in layout]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": ffi.sizeof(c_type)})


def _array(address: Any, count: int) -> Any:
    return view(address, count, _dtype(ffi.typeof(address).item))


class PythonPlugin:
    def __init__(self, path: str, code: bytes | type[Plugin]) -> None:
        self._path = path
        classes = self._classes_in(code) if isinstance(code, bytes) else [code]
        if len(classes) != 1 or not any(hasattr(classes[0], hook) for hook in _HOOKS):
            raise InputError(
                f"{path}: expected one subclass of wayfar.Plugin, with any of {', '.join(_HOOKS)}"
            )
        self._class = classes[0]
        public = {name: getattr(self._class, name) for name in dir(self._class) if not name.startswith("_")}
        self.defaults = {
            name: float(value) for name, value in public.items() if isinstance(value, int | float)
        }

    def _classes_in(self, code: bytes) -> list[type[Plugin]]:
        path = self._path
        # The file may be on another machine, and a traceback should still show its lines.
        linecache.cache[path] = (len(code), None, code.decode(errors="replace").splitlines(True), path)
        module = sys.modules[f"wayfar plug-in {path}"] = ModuleType(f"wayfar plug-in {path}")
        vars(module).update(__file__=path, print=_print_aside)
        self._guarded(lambda: exec(compile(code, path, "exec"), vars(module)))
        return [
            value
            for value in vars(module).values()
            if isinstance(value, type) and issubclass(value, Plugin) and value.__module__ == module.__name__
        ]

    def _error(self, error: BaseException, where: str = "") -> BaseException:
        if isinstance(error, KeyboardInterrupt):
            return error
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(("wayfar.", "cffi")):
            frames = frames.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
        return PluginError(f"{self._path}: the plug-in failed{where}\n{text}")

    def _guarded(self, call: Callable[[], Any]) -> None:
        try:
            call()
        except (Exception, SystemExit) as error:
            raise self._error(error) from None

    def create(
        self, values: dict[str, float], sight: Any, arena: Arena, failures: list[BaseException]
    ) -> Any:
        """An exception cannot cross C, so it goes into `failures`, and the hooks fall silent."""
        instance: Any = self._class.__new__(self._class)
        whole = {
            name: int(value)
            for name, value in values.items()
            if isinstance(getattr(instance, name), int) and value.is_integer()
        }
        vars(instance).update(
            values | whole, sight=Sight(sight.seen_from, sight.full_within_m, sight.distance_m)
        )
        self._guarded(instance.__init__)

        def predict(now_s: float, viewers: Any, count: int, predictions: Any, room: int) -> int:
            made = [
                Prediction(*each)
                for each in islice(instance.predict(now_s, _array(viewers, count)) or (), room)
            ]
            predictions[0 : len(made)] = [
                (tuple(each.position), each.lead_s, each.viewer, bool(each.shows)) for each in made
            ]
            return len(made)

        def on_cells(hook: str) -> Callable[[Any, int], None]:
            def call(cells: Any, count: int) -> None:
                batch = _array(cells, count)
                if (result := getattr(instance, hook)(batch)) is not None and result is not batch:
                    batch["range_m" if hook == "ranges" else "score"] = result

            return call

        def callback(hook: str, c_type: Any) -> Any:
            call: Any = predict if hook == "predict" else on_cells(hook)
            silent = 0 if hook == "predict" else None
            return ffi.callback(
                c_type,
                lambda user, *arguments: silent if failures else call(*arguments),
                onerror=lambda kind, error, frames: failures.append(
                    self._error(error.with_traceback(frames), f" in {hook}, or in what it returned")
                ),
            )

        hooks = {
            hook: arena.keep(callback(hook, field.type))
            for hook, field in ffi.typeof("wf_policy").fields
            if hook in _HOOKS and hasattr(instance, hook)
        }
        return {"version": lib.WF_POLICY_VERSION, **hooks}
