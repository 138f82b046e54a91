"""A study's results, and their files: results.csv for spreadsheets, and results.h5 to draw from."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import quote

import h5py
import numpy as np

from wayfar.native.metrics import metric_named
from wayfar.output import write_csv
from wayfar.results.gates import DEFAULT_GATES
from wayfar.results.record import editing, opened
from wayfar.text import is_number, value_text

FORMAT_VERSION = 1
RESULTS_FILE, CSV_FILE, BEST_FILE, RUNS_FOLDER = "results.h5", "results.csv", "best.toml", "runs"
NOTE_MARK = "# Note: "  # in best.toml, so that what was assumed reaches its export
KINDS = ("compare", "sweep", "tune")
Row = dict[str, Any]  # by column; a run that failed has no metrics


@dataclass(frozen=True)
class Study:
    kind: str  # one of KINDS
    keys: list[str]  # those varied
    metrics: list[str]  # all that any run has
    aims: list[str]  # the metrics of the Pareto front
    notes: list[str]
    rows: list[Row]
    details: dict[str, Any] = field(default_factory=dict)  # the kind's own, as JSON can hold it

    @property
    def columns(self) -> list[str]:
        first = dict.fromkeys([*self.keys, "scenario", "seed", *self.metrics])
        return [*first | dict.fromkeys(name for row in self.rows for name in row)]

    def distinct(self, column: str) -> list[Any]:
        return [*{value_text(row.get(column)): row.get(column) for row in self.rows}.values()]


def record_path(folder: Path, row_index: int) -> Path:
    return folder / RUNS_FOLDER / f"{row_index + 1}.h5"


def _cell(value: Any) -> Any:
    return value if is_number(value) else value_text(value)


def _stored(values: list[Any]) -> Any:
    if all(isinstance(value, bool) for value in values):
        return np.array(values)
    if all(isinstance(value, int) and abs(value) < 2**63 for value in values):
        return np.array(values, np.int64)
    if all(value is None or is_number(value) for value in values):
        return np.array(values, float)
    texts = [value_text(value).replace("\0", " ").encode(errors="replace") for value in values]
    return np.array(texts, h5py.string_dtype())


def write_results(study: Study, folder: Path) -> None:
    columns = study.columns
    rows = [row | {"notes": " | ".join(row["notes"])} for row in study.rows]
    write_csv(folder / CSV_FILE, columns, ([_cell(row.get(name)) for name in columns] for row in rows))
    with editing(folder / RESULTS_FILE) as file:
        for name in columns:
            values = _stored([row.get(name) for row in rows])
            dataset = file.create_dataset(f"rows/{quote(name, safe='')}", data=values, track_times=False)
            dataset.attrs["unit"] = metric_named(name).unit if name in study.metrics else ""
        file.attrs["study"] = json.dumps(
            {name: value for name, value in vars(study).items() if name != "rows"}
        )
        file.attrs["columns"] = json.dumps(columns)
        file.attrs["format_version"] = FORMAT_VERSION


def _read(file: Any) -> Study:
    columns = {}
    for name in json.loads(file.attrs["columns"]):
        dataset = file["rows"][quote(name, safe="")]
        columns[name] = (dataset.asstr() if dataset.dtype == object else dataset)[:].tolist()
    rows = [
        {
            name: value
            for name, value in zip(columns, values, strict=True)
            if not (isinstance(value, float) and math.isnan(value))
        }
        for values in zip(*columns.values(), strict=True)
    ]
    study = Study(rows=rows, **json.loads(file.attrs["study"]))
    if study.kind not in KINDS:
        raise ValueError(study.kind)
    return study


def read_results(path: Path) -> Study:
    with opened(path, FORMAT_VERSION, "the whole results of compare, sweep or tune") as file:
        return _read(file)


@dataclass(frozen=True)
class Design:
    """One point in one scenario, over its seeds."""

    number: int  # of its first row, from 1
    values: dict[str, Any]
    rows: list[Row]

    @property
    def failed(self) -> bool:
        return any(row["error"] for row in self.rows)

    @property
    def gates(self) -> str:
        """It passes only if every seed does."""
        verdicts = {row["gates"] for row in self.rows}
        return "fail" if "fail" in verdicts else max(verdicts)

    @property
    def says_nothing(self) -> bool:
        """It missed the world or gave up a wait, so its figures look better than they are."""
        return any(DEFAULT_GATES.keys() & row["failed_gates"].split() for row in self.rows)

    @property
    def pareto(self) -> bool:
        return bool(self.rows[0]["pareto"])

    def mean(self, metric: str) -> float:
        # Only a stage's cause can be absent, on a platform that lacks the stage.
        return fmean(row.get(metric, 0) for row in self.rows)


def designs(study: Study, scenario: str) -> list[Design]:
    found: dict[tuple[str, ...], Design] = {}
    for number, row in enumerate(study.rows, 1):
        if row["scenario"] == scenario:
            values = {key: row.get(key) for key in study.keys}
            found.setdefault(tuple(map(value_text, values.values())), Design(number, values, [])).rows.append(
                row
            )
    return [*found.values()]
