"""A plug-in's file, which travels with a scenario to wherever it runs, and its parameters."""

from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from wayfar.errors import InputError, suggest
from wayfar.plugins.base import Plugin

if TYPE_CHECKING:
    from wayfar.plugins.in_c import CPlugin
    from wayfar.plugins.in_python import PythonPlugin


@dataclass(frozen=True)
class PluginFile:
    path: str
    code: bytes = field(repr=False)
    given: type[Plugin] | None = None  # a class that the API was given in place of a file

    @classmethod
    def read(cls, path: "str | PathLike[str] | type[Plugin]") -> Self:
        if isinstance(path, type) and issubclass(path, Plugin):
            return cls(path.__name__, b"", path)
        if not isinstance(path, str | PathLike):
            raise InputError(f"expected a plug-in's file, or a subclass of wayfar.Plugin, not {path!r:.60}")
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    @property
    def name(self) -> str:
        return Path(self.path).stem


@cache
def loaded(file: PluginFile) -> "CPlugin | PythonPlugin":
    from wayfar.plugins.in_c import CPlugin
    from wayfar.plugins.in_python import PythonPlugin

    if file.given or file.path.endswith(".py"):
        return PythonPlugin(file.path, file.given or file.code)
    return CPlugin(file.path, file.code)


def with_defaults(
    given: dict[str, dict[str, float]], files: tuple[PluginFile, ...]
) -> dict[str, dict[str, float]]:
    """Checks and completes the parameters of those plug-ins whose files are at hand."""
    complete = dict(given)
    for file in (file for file in files if file.name in given):
        defaults = loaded(file).defaults
        for key in given[file.name].keys() - defaults.keys():
            raise InputError(f"policy.plugins.{file.name}.{key}: unknown key; {suggest(key, defaults)}")
        complete[file.name] = defaults | given[file.name]
    return complete


def files_for(names: list[str], files: tuple[PluginFile, ...]) -> list[PluginFile]:
    at_hand = {file.name: file for file in files}
    for name in names:
        if name not in at_hand:
            raise InputError(
                f"policy.plugins.{name}: a scenario never loads code; name the plug-in's file with --plugin"
            )
    return [at_hand[name] for name in names]
