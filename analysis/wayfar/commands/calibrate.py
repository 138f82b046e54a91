"""wayfar calibrate"""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import progress_bar, tell
from wayfar.commands.options import Json, Out
from wayfar.errors import InputError

PLATFORM_FILE = "platform.toml"


def calibrate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder on the disk to measure.")],
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Measure this machine's storage and decompression, and write a platform file."""
    from wayfar.live.calibration import SAMPLES, measure_stages, platform_text
    from wayfar.live.machine import cell_files
    from wayfar.output import staged

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder on the disk to measure, but this is a file")
    folder.mkdir(parents=True, exist_ok=True)
    out = out or Path("out", "calibration")
    with staged(out, [PLATFORM_FILE]) as stage, cell_files(folder, SAMPLES) as files:
        tell(files.notice)
        with progress_bar("cell files") as progress:
            files.write(progress)
        with progress_bar("timing") as progress:
            stages = measure_stages(files, progress)
        (stage / PLATFORM_FILE).write_text(platform_text(stages))
    if as_json:
        print(json.dumps({"stages": stages}, indent=2))
    else:
        print(platform_text(stages))
        print(f"Use it: wayfar run SCENARIO --platform {shlex.quote(str(out / PLATFORM_FILE))}")
