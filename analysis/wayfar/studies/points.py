"""A study's points: from --vary, and back to short labels and the command that repeats one.

KEY=A,B,C           TOML values or bare names
KEY=100..500:100    a linear range, with its step
KEY=64..512:x2      a doubling range, or any other factor
"""

import itertools
import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from wayfar.errors import InputError, naming
from wayfar.loading import SECTIONS
from wayfar.native.metrics import metric_named
from wayfar.native.plugins import PluginFile
from wayfar.schema.trees import parse_value, split_key
from wayfar.text import toml_text

MAX_RUNS = 100_000
Axes = dict[str, list[Any]]
Point = dict[str, Any]

_NUMBER = r"\s*([-+]?\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d{1,2})?)\s*"
RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::\s*(x?){_NUMBER})?")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|.""", re.DOTALL)


def _items(text: str) -> list[str]:
    """Splits at the commas that are outside quotes and brackets."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    return items


def _stepped(low: Decimal, high: Decimal, step: Decimal, multiplies: bool) -> Iterator[int | float]:
    # In decimal, so that 0.1..0.3:0.1 ends on 0.3 exactly.
    if low > high:
        raise InputError("expected LOW to be at most HIGH")
    if multiplies and (low <= 0 or step <= 1):
        raise InputError("expected LOW above 0 and a factor above 1")
    if step <= 0:
        raise InputError("expected a step above 0")
    refuse_too_many(int(((high / low).ln() / step.ln() if multiplies else (high - low) / step) + 1))
    for index in itertools.count():
        value = low * step**index if multiplies else low + step * index
        if value > high:
            return
        yield int(value) if value == int(value) else float(value)


def parse_values(text: str) -> list[Any]:
    values: list[Any] = []
    for item in _items(text):
        if not item.strip():
            raise InputError("expected a value before and after each comma" if text else "expected values")
        if not (match := RANGE.fullmatch(item)):
            values.append(parse_value(item))
        elif match[4] is None:
            raise InputError(f"expected a step, as in {item}:10, or a factor, as in {item}:x2")
        else:
            values += _stepped(Decimal(match[1]), Decimal(match[2]), Decimal(match[4]), bool(match[3]))
    return list({repr(value): value for value in values}.values())


def split_specs(specs: Sequence[str]) -> dict[str, str]:
    """The text after each key of --vary."""
    texts: dict[str, str] = {}
    for spec in specs:
        key, equals, text = spec.partition("=")
        with naming(f"--vary {spec}"):
            if not equals:
                raise InputError("expected KEY=VALUES")
            if split_key(key) in map(split_key, texts):
                raise InputError("this key is already varied")
        texts[key.strip()] = text
    return texts


def parse_vary(specs: Sequence[str]) -> Axes:
    """Each key's values, in the order given and without repeats."""
    axes: Axes = {}
    for key, text in split_specs(specs).items():
        with naming(f"--vary {key}={text}"):
            axes[key] = parse_values(text)
    return axes


def refuse_clash(axes: Axes, fixed: Point) -> None:
    if clash := axes.keys() & fixed.keys():
        raise InputError(f"{min(clash)} is both set and varied; expected one or the other")


def refuse_too_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs; expected at most {MAX_RUNS:,}")


def points(axes: Axes, runs_each: int = 1) -> list[Point]:
    """Every combination, with the last key changing fastest. With no axes that is one empty point.

    `runs_each` is the scenarios times the seeds, which count towards the limit.
    """
    factors = [f"{key} ({len(values):,})" for key, values in axes.items()]
    with naming(" x ".join(factors + [f"scenarios and --seeds ({runs_each:,})"] * (runs_each > 1))):
        refuse_too_many(runs_each * math.prod(map(len, axes.values())))
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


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
