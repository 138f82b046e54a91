"""From what is stored: its report again, and exports in other tools' formats."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from wayfar.api import runs
from wayfar.api.answers import Answer
from wayfar.errors import InputError
from wayfar.loading import Draft
from wayfar.output import DRAWINGS, EXPORTS, staged
from wayfar.readers.inputs import read_objects
from wayfar.report.export.perfetto import write_trace
from wayfar.report.export.unreal import to_unreal
from wayfar.report.page import REPORT_FILE
from wayfar.report.plots.cell_states import write_animation
from wayfar.report.run import write_run_report
from wayfar.report.studies import page_of, write_study_report
from wayfar.results.record import RECORD_FILE, read_record
from wayfar.results.recorded import Recorded
from wayfar.results.study import NOTE_MARK, RESULTS_FILE, read_results
from wayfar.schema.documents import table_in
from wayfar.schema.scenario import Scenario
from wayfar.schema.trees import shipped

_EARTH_RADIUS_M = 6_371_000


def report(folder: Path, out: Path | None) -> Answer:
    stored = [path for path in (folder, folder / RECORD_FILE, folder / RESULTS_FILE) if path.is_file()]
    if not (path := max(stored, key=lambda path: path.stat().st_mtime, default=None)):
        raise InputError(f"{folder}: expected a folder that holds {RECORD_FILE} or {RESULTS_FILE}")
    file = (out or path.parent) / REPORT_FILE
    with staged(file.parent, [REPORT_FILE], DRAWINGS) as stage:
        if path.name == RESULTS_FILE:
            notes = (study := read_results(path)).notes
            write_study_report(study, page_of(study, path.parent), stage)
        else:
            notes = (record := read_record(path)).notes
            write_run_report(Recorded(record, str(path)), stage)
    return Answer({"report": str(file), "notes": notes}, f"Report: {file}")


def _write_frames(run: Recorded, path: Path) -> None:
    # Every value is a number, so none can be taken for a formula.
    pd.DataFrame({"time_s": run.time_s} | run.frames).to_csv(path, index_label="frame")


def _around_policy(name: str, settings: Mapping[str, Any]) -> Scenario:
    """The least scenario that a policy is valid in."""
    bare = Draft(name, {}).at({"platform": "ideal", "policy": name})
    policy = bare.changed(settings).expanded().get("policy")
    grids = table_in(policy, "grids")
    radius_m = _EARTH_RADIUS_M * any(table_in(grids, grid).get("space") == "sphere" for grid in grids)
    sources = {
        source: {"path": [[0, 0]], "speed_m_s": 1} for source in ["player", *table_in(policy, "sources")]
    }
    rest = {"world": {"terrain": {"bytes_per_m2": 1, "planet_radius_m": radius_m}}, "sources": sources}
    return Draft(name, bare.tree | rest).changed(settings).resolve()


def _unreal_text(name: str, settings: Mapping[str, Any]) -> str:
    preset = name in shipped("policy") and not Path(name).is_file()
    if preset or "world" not in Draft.read(name).tree:
        lines = [] if preset else Path(name).read_text(encoding="utf-8-sig").splitlines()
        notes = [line.removeprefix(NOTE_MARK) for line in lines if line.startswith(NOTE_MARK)]
        return to_unreal(_around_policy(name, settings), notes)
    objects = (scenario := runs.load(name, settings)).world.objects
    if Path(name).suffix == ".h5":
        return to_unreal(scenario, read_record(Path(name)).notes)
    return to_unreal(scenario, read_objects(objects).notes if objects and objects.file else [])


def export(name: str, to: str, settings: Mapping[str, Any], out: Path | None) -> Answer:
    if Path(name, RECORD_FILE).is_file():
        name = str(Path(name, RECORD_FILE))
    elif Path(name).is_dir() and name not in shipped("example") | shipped("policy"):
        raise InputError(f"{name}: expected a folder that holds one run's {RECORD_FILE}")
    if to == "unreal":
        text = _unreal_text(name, settings)
        if not out:
            return Answer({"text": text}, text.removesuffix("\n"))
        with staged(out) as stage:
            (stage / (file := out / "unreal.ini").name).write_text(text, encoding="utf-8")
    else:
        is_stored = Path(name).suffix == ".h5" and not settings
        record = runs.open(name) if is_stored else runs.run(runs.load(name, settings))
        # Not out/NAME, which may hold the record of another run.
        file = (
            out or (Path(name).parent if is_stored else Path("out", f"{Path(name).stem}-export"))
        ) / EXPORTS[to]
        write = {"perfetto": write_trace, "csv": _write_frames, "gif": write_animation}[to]
        with staged(file.parent, [file.name]) as stage:
            write(Recorded(record, name), stage / file.name)
    return Answer({"file": str(file)}, str(file))
