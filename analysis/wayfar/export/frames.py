"""A run's frames as CSV."""

from pathlib import Path

from wayfar.report.recorded import Recorded


def write_frames(run: Recorded, path: Path) -> None:
    import pandas  # slow to import

    # Every value is a number, so none can be taken for a formula.
    pandas.DataFrame({"time_s": run.time_s} | run.frames).to_csv(path, index_label="frame")
