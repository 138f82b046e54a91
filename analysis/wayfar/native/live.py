"""Plays a scenario on this machine's own clock, threads and cell files, to check the simulator by."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from wayfar._native import ffi, lib
from wayfar.errors import InputError, bad_key, naming
from wayfar.native.playing import Options, Setup, play
from wayfar.native.structs import fields
from wayfar.output import scratch
from wayfar.schema.platform import Platform, Stage
from wayfar.schema.scenario import Scenario
from wayfar.text import readable

REAL_STAGES = READ, DECOMPRESS = "read", "decompress"
_MOST_OF_FREE_SPACE = 0.9


def as_live(platform: Platform) -> Platform:
    """With both real stages, and no more lanes than can be threads."""
    names = [*platform.stages]
    if READ not in names:
        names.insert(0, READ)
    if DECOMPRESS not in names:
        names.insert(names.index(READ) + 1, DECOMPRESS)
    if len(names) > lib.SIM_MAX_STAGES:
        raise bad_key("platform.stages", f"expected at most {lib.SIM_MAX_STAGES}, with read and decompress")
    stages = {name: platform.stages.get(name, Stage()) for name in names}
    for name, stage in stages.items():
        stages[name] = stage.model_copy(update={"lanes": min(stage.lanes, lib.SIM_LIVE_MAX_LANES)})
    return platform.model_copy(update={"stages": stages})


class Spans:
    """A recorder that keeps only the spans."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._append = ffi.callback("void(void *, sim_table_id, const void *)", self._keep)
        self.recorder = ffi.new("sim_recorder *", {"append": self._append})

    def _keep(self, _: Any, table: int, row: Any) -> None:
        if table == lib.SIM_SPANS:
            self.rows.append(ffi.new("sim_span_row *", ffi.cast("sim_span_row *", row)[0])[0])


class CellFiles:
    def __init__(self, folder: Path, named: Path, spans: list[Any]) -> None:
        """A file in `folder` for each cell and size among the spans. Messages call the place `named`."""
        native = lib.sim_cell_files_create(os.fsencode(folder), spans, len(spans))
        self._native = ffi.gc(native, lib.sim_cell_files_destroy)
        self._named, self._error = named, ffi.new("int *")
        self.count: int = lib.sim_cell_files_count(native)
        self.disk_mb: float = lib.sim_cell_files_disk_bytes(native) / 1e6

    @property
    def notice(self) -> str:
        return (
            f"writing {self.count:,} cell files, about {readable(self.disk_mb)} MB, in {self._named}; "
            "they are removed afterwards"
        )

    def write(self, progress: Callable[[float], None]) -> None:
        for index in range(self.count):
            self._error[0] = lib.sim_cell_file_write(self._native, index)
            self.check()
            progress(index / self.count)

    def platform(self, platform: Platform, seed: int, recorder: Any) -> Any:
        """A sim_platform that loads these files, for a `platform` from `as_live`."""
        names = [*platform.stages]
        self._stages = ffi.new(
            "sim_stage[]", [fields("sim_stage", stage, ["common"]) for stage in platform.stages.values()]
        )
        definition = {
            "stages": self._stages,
            "stage_count": len(names),
            "read_stage": names.index(READ),
            "decompress_stage": names.index(DECOMPRESS),
            "files": self._native,
            "base_ms": platform.game_ms,
            "seed": seed,
            "recorder": recorder[0],
            "error": self._error,
        }
        return lib.sim_live_platform([definition])

    def check(self) -> None:
        if code := self._error[0]:
            raise InputError(
                f"{self._named}: cell files cannot be written and read here, past the page cache: "
                f"{os.strerror(code)}"
            )


@contextmanager
def cell_files(folder: Path, spans: list[Any]) -> Iterator[CellFiles]:
    """Not yet written, but known to fit. They are gone after the block."""
    if lib.sim_folder_is_in_memory(os.fsencode(folder)):
        raise InputError(
            f"{folder}: it is held in memory (tmpfs), so no disk would be measured; choose a folder on one"
        )
    with scratch(folder) as inner:
        files, free_mb = CellFiles(inner, folder, spans), shutil.disk_usage(inner).free / 1e6
        if files.disk_mb > _MOST_OF_FREE_SPACE * free_mb:
            raise InputError(
                f"{folder}: the cell files need about {readable(files.disk_mb)} MB, which is more than "
                f"{_MOST_OF_FREE_SPACE:.0%} of the {readable(free_mb)} MB that are free; choose another disk"
            )
        yield files


def _with_stages(scenario: Scenario, stages: dict[str, Stage]) -> Scenario:
    return scenario.model_copy(update={"platform": scenario.platform.model_copy(update={"stages": stages})})


def live_setup(setup: Setup) -> Setup:
    with naming(setup.scenario.origin):
        stages = as_live(setup.scenario.platform).stages
    note = "This run is live: the read and decompress stages take their real time, not the scenario's."
    if slept := [name for name in stages if name not in REAL_STAGES]:
        note += f" These sleep for the scenario's time: {', '.join(slept)}."
    return replace(setup, scenario=_with_stages(setup.scenario, stages), notes=[*setup.notes, note])


def foreseen_reads(setup: Setup) -> list[Any]:
    """The spans of a rehearsal with instant stages, which asks for nearly all that a slower run can."""
    stages = setup.scenario.platform.stages
    instant = {name: Stage(common=stage.common) for name, stage in stages.items()}
    spans = Spans()
    play(replace(setup, scenario=_with_stages(setup.scenario, instant)), recorder=spans.recorder)
    real = {[*stages].index(name) for name in REAL_STAGES}
    return [row for row in spans.rows if row.stage in real]


def live_options(files: CellFiles, progress: Callable[[float], None] = lambda share: None) -> Options:
    def checked(share: float) -> None:
        files.check()
        progress(share)

    return Options(
        checked,
        platform=lambda scenario, recorder: files.platform(scenario.platform, scenario.seed, recorder),
    )
