import json
from collections import deque

import h5py
import numpy as np
import pytest
from running import CASES

import wayfar
from wayfar.record import editing
from wayfar.schema.platform import MainThread, Stage
from wayfar.simulation.structs import fields


def test_run_and_open_return_the_same(tmp_path):
    result = wayfar.run(
        wayfar.load(CASES / "thrash.toml", {"policy.grids.main.range_m": np.int64(250)}), tmp_path
    )
    again = wayfar.open(tmp_path / "run.h5")
    assert result.summary == again.summary
    assert result.summary | {"notes": []} == json.loads((tmp_path / "summary.json").read_text())
    assert len(again.frames["frame_ms"]) == result.summary["frames"]
    assert (again.events["kind"] == "load").sum() == result.summary["loads"] == 26


def test_a_run_repeats_from_its_record_bit_for_bit(tmp_path):
    wayfar.run(wayfar.load("world-partition"), tmp_path / "first")
    wayfar.run(wayfar.load(tmp_path / "first/run.h5"), tmp_path / "second")
    assert (tmp_path / "first/run.h5").read_bytes() == (tmp_path / "second/run.h5").read_bytes()


def test_every_column_is_chunked_and_has_a_unit(tmp_path):
    wayfar.run(wayfar.load(CASES / "field.toml"), tmp_path)
    with h5py.File(tmp_path / "run.h5") as file:
        assert file.attrs["format_version"] == 3
        assert {"load", "loaded", "cancel", "fail", "show", "hide", "unload"} < h5py.check_enum_dtype(
            file["events/kind"].dtype
        ).keys()
        for column in [*file["frames"].values(), *file["events"].values()]:
            assert column.ndim == 1 and column.chunks and column.attrs["unit"]


def test_a_field_that_c_or_the_schema_lacks_is_caught():
    assert fields("sim_main", MainThread(collect_ms=2))["collect_ms"] == 2
    with pytest.raises(TypeError, match=r"differ in \['common'\]"):
        fields("sim_stage", Stage())
    with pytest.raises(TypeError, match=r"differ in \['lanes'\]"):
        fields("sim_stage", Stage(), ["common", "lanes"])


def test_a_files_bytes_do_not_depend_on_when_python_lets_go_of_a_dataset(tmp_path):
    def written(name, kept):
        with editing(tmp_path / name) as file:
            for column in "xyz":
                kept.append(file.create_dataset(column, data=range(5000), compression=1, track_times=False))
        return (tmp_path / name).read_bytes()

    assert written("held.h5", []) == written("dropped.h5", deque(maxlen=0))
