"""Keys, values, metrics and scenarios as people read them, and the command that repeats a run."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wayfar.loading import SECTIONS
from wayfar.native.metrics import metric_named
from wayfar.native.plugins import PluginFile
from wayfar.text import toml_text


def _shortened(names: Sequence[str], shorts: Sequence[str]) -> list[str]:
    uses = Counter(shorts)
    return [short if uses[short] == 1 else name for name, short in zip(names, shorts, strict=True)]


def short_keys(keys: Sequence[str]) -> list[str]:
    """The last part of each, or the last two, where that tells it from the rest."""
    pairs = _shortened(keys, [".".join(key.split(".")[-2:]) for key in keys])
    return _shortened(pairs, [key.removesuffix(".preset").rpartition(".")[2] for key in keys])


def short_names(files: Sequence[str]) -> list[str]:
    """The stem of each, where that tells it from the rest. One that is given twice gets a number."""
    names = _shortened(files, [Path(file).stem for file in files])
    return [
        f"{name} ({names[:at].count(name) + 1})" if name in names[:at] else name
        for at, name in enumerate(names)
    ]


def metric_label(name: str) -> str:
    """Names end in their unit, so only a cause needs one added."""
    return f"{name} ({metric_named(name).unit})" if "." in name else name


def _from_here(value: Any) -> Any:
    """A report travels, and an absolute path would name its user."""
    return os.path.relpath(value) if isinstance(value, str) and value.startswith(os.sep) else value


def repeat_command(scenario: str, values: Mapping[str, Any], plugins: Iterable[PluginFile] = ()) -> str:
    words = ["wayfar", "run", _from_here(scenario)]
    words += [word for file in plugins for word in ("--plugin", _from_here(file.path))]
    for key, value in zip(values, map(_from_here, values.values()), strict=True):
        words += [f"--{key}", str(value)] if key in SECTIONS else ["--set", f"{key}={toml_text(value)}"]
    return shlex.join(words)
