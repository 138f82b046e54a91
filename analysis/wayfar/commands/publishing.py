"""What run and live do with a run: record it, draw it and print it."""

import shlex
from collections.abc import Callable
from pathlib import Path

from wayfar.errors import InputError


def publish_run(record_in: Callable[[Path], Path], out: Path, drawn: bool, as_json: bool) -> None:
    """`record_in` plays the run into the folder that it is given, and returns the record's path."""
    from wayfar.output import FROM_A_RECORD, staged
    from wayfar.record import RECORD_FILE, browsed
    from wayfar.report.page import REPORT_FILE
    from wayfar.report.recorded import Recorded
    from wayfar.report.run_report import write_run_report
    from wayfar.report.run_summary import terminal_text
    from wayfar.simulation.recording import RUN_FILES, summary_text

    undrawn = None
    with (
        staged(out, [*RUN_FILES, *[REPORT_FILE] * drawn], FROM_A_RECORD) as folder,
        browsed(record_in(folder)) as record,
    ):
        recorded = Recorded(record)
        text = summary_text(record.summary, record.notes) if as_json else terminal_text(recorded)
        try:
            if drawn:
                write_run_report(recorded, folder)
        except InputError as error:  # the run is worth keeping without its pictures
            undrawn = f"{error}. The run is recorded; to draw it later: wayfar report {shlex.quote(str(out))}"
    print(text)
    if undrawn:
        raise InputError(undrawn)
    if not as_json:
        print(f"\nReport: {out / REPORT_FILE}" if drawn else f"\nRecord: {out / RECORD_FILE}")
