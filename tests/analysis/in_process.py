"""The command line without a new interpreter, and a small street to run it on."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pytest

from wayfar.commands.main import main


@dataclass(frozen=True)
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def wayfar(*arguments, status=0, **options):
    """`set={"a.b": 1}` is `--set a.b=1`, `out="x"` is `--out x`. A `status` of None takes any."""
    words = [*arguments, *(f"--set={key}={value}" for key, value in options.pop("set", {}).items())]
    words += [f"--{name}={value}" for name, value in options.items()]
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", ["wayfar", *map(str, words)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    assert status in (None, stop.value.code), out.getvalue() + err.getvalue()
    return Done(stop.value.code, out.getvalue(), err.getvalue())


# One house of 1 MB and 10 m in each cell of 100 m, along 2 km of the x axis.
HOUSES = [f"house{index},{100 * index + 50},50,5,10,1000000" for index in range(20)]
STREET = """
[world.objects]
file = "street.csv"
[sources.player]
path = [[0, 50, 2], [1000, 50, 2]]
speed_m_s = 100
[platform]
preset = "ideal"
fps = 20
[policy.grids.main]
cell_size_m = 100
range_m = 220
"""


def write_street(gates="", rows=HOUSES, folder=Path()):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "street.csv").write_text("\n".join(["name,x,y,z,size,bytes", *rows]) + "\n")
    (folder / "street.toml").write_text(f"{STREET}[gates]\n{gates}\n")
    return folder / "street.toml"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
