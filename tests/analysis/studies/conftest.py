import csv
import shlex
from pathlib import Path

import in_process
import pytest

TOWN = """
[world.objects]
file = "town.csv"

[sources.player]
file = "drive.csv"

[platform]
preset = "hdd"

[policy.grids.main]
cell_size_m = 100
range_m = 300

[view]
distance_m = 400

[gates]
peak_memory_mb = { max = 25 }
"""


@pytest.fixture
def town(tmp_path, monkeypatch):
    """A square kilometre of 400 houses of assumed bytes, and a drive through it, in the current folder."""
    houses = "".join(
        f"{x},{y},0,{2 + (x + 3 * y) % 7}\n" for x in range(0, 1000, 50) for y in range(0, 1000, 50)
    )
    (tmp_path / "town.csv").write_text("x,y,z,size\n" + houses)
    (tmp_path / "drive.csv").write_text("t,x,y,z\n0,100,200,2\n15,700,200,2\n25,700,600,2\n")
    (tmp_path / "town.toml").write_text(TOWN)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def wayfar():
    """Runs a command line, as a shell would split it."""
    return lambda line: in_process.wayfar(*shlex.split(line.removeprefix("wayfar ")), status=None)


@pytest.fixture
def rows_in():
    return lambda folder: [*csv.DictReader(Path(folder, "results.csv").read_text().splitlines())]


@pytest.fixture
def files_in():
    """The content of each visible file under a folder."""
    return lambda folder: {
        name: path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and not (name := str(path.relative_to(folder))).startswith(".")
    }
