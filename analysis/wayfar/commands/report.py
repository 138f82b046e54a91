"""wayfar report"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.options import Json
from wayfar.errors import InputError


def _draw_run(path: Path, stage: Path) -> list[str]:
    from wayfar.record import read_record
    from wayfar.report.recorded import Recorded
    from wayfar.report.run_report import write_run_report

    record = read_record(path)
    write_run_report(Recorded(record, str(path)), stage)
    return record.notes


def _draw_study(results: Path, stage: Path) -> list[str]:
    from wayfar.report.study import outline_of, write_study_report
    from wayfar.studies.results import read_results

    study = read_results(results)
    write_study_report(study, outline_of(study, results.parent), stage)
    return study.notes


# For each kind of record, by its file's name: what draws its plots and report into a staged folder,
# and returns its notes.
_DRAWERS: dict[str, Callable[[Path, Path], list[str]]] = {"run.h5": _draw_run, "results.h5": _draw_study}


def report(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A folder of results, or the record in it.")
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FOLDER", help="Where to draw; by default beside the record."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Draw the plots and the report again, from the record alone."""
    from wayfar.output import DRAWINGS, staged
    from wayfar.report.page import REPORT_FILE

    records = [path for path in [folder, *(folder / name for name in _DRAWERS)] if path.is_file()]
    record = max(records, key=lambda path: path.stat().st_mtime, default=None)
    if record is None:
        raise InputError(f"{folder}: expected a folder that holds {' or '.join(_DRAWERS)}")
    out = out or record.parent
    with staged(out, [REPORT_FILE], DRAWINGS) as stage:
        notes = _DRAWERS.get(record.name, _draw_run)(record, stage)
    print(
        json.dumps({"report": str(out / REPORT_FILE), "notes": notes})
        if as_json
        else f"Report: {out / REPORT_FILE}"
    )
