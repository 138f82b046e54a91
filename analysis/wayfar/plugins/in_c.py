"""Loads a policy from a shared library."""

import ctypes
import tempfile
from pathlib import Path
from typing import Any

from wayfar._native import ffi, lib
from wayfar.errors import InputError
from wayfar.simulation.structs import Arena


class CPlugin:
    def __init__(self, path: str, code: bytes) -> None:
        # From a copy, since the file may be on another machine, or be rebuilt while it is in use.
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, Path(path).name)
            copy.write_bytes(code)
            try:
                self._library = ctypes.CDLL(str(copy))
                address = ctypes.addressof(ctypes.c_char.in_dll(self._library, "wayfar_plugin"))
            except (OSError, ValueError) as error:
                reason = str(error).removeprefix(f"{copy}: ")
                raise InputError(
                    f"{path}: expected a .py file, or a shared library that defines wayfar_plugin ({reason})"
                ) from None
        self._plugin = plugin = ffi.cast("wf_plugin *", address)
        if plugin.version != lib.WF_POLICY_VERSION or not plugin.create:
            raise InputError(
                f"{path}: expected `create`, and version {lib.WF_POLICY_VERSION}, not {plugin.version}"
            )
        parameters = (plugin.parameters[index] for index in range(plugin.parameter_count))
        self.defaults = {ffi.string(each.name).decode(): each.default_value for each in parameters}

    def create(
        self, values: dict[str, float], sight: Any, arena: Arena, failures: list[BaseException]
    ) -> Any:
        policy = self._plugin.create(
            arena.array("double", [values[name] for name in self.defaults]), arena.array("wf_sight", [sight])
        )
        if self._plugin.destroy:
            arena.keep(ffi.gc(policy.user, self._plugin.destroy))
        return policy
