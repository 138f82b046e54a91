"""Plays a scenario into a record. C writes the tables, and this adds what describes them."""

import errno
import json
import os
from dataclasses import replace
from pathlib import Path

import h5py

from wayfar._native import ffi, lib
from wayfar.metrics import Summary
from wayfar.record import FORMAT_VERSION, RECORD_FILE, Record, read_record
from wayfar.scenario.writing import scenario_text
from wayfar.simulation.grids import grid_names
from wayfar.simulation.playing import Options, Setup, play

SUMMARY_FILE = "summary.json"
RUN_FILES = (RECORD_FILE, SUMMARY_FILE)


def _play_into(path: Path, setup: Setup, options: Options) -> Summary:
    unwritable = OSError(errno.EIO, "the record cannot be written; is the disk full?", str(path))
    record = lib.sim_record_create(os.fsencode(path))
    if not record:
        raise unwritable

    def progress(share: float) -> None:
        if lib.sim_record_failed(record):
            raise unwritable
        if options.progress:
            options.progress(share)

    try:
        summary = play(
            setup,
            replace(options, progress=progress),
            ffi.new("sim_recorder *", lib.sim_record_recorder(record)),
        )
    finally:
        whole = lib.sim_record_close(record)
    if not whole:
        raise unwritable
    return summary


def record_run(setup: Setup, path: Path, options: Options | None = None) -> Summary:
    summary = _play_into(path, setup, options or Options())
    with h5py.File(path, "r+") as file:
        file.attrs["scenario"] = scenario_text(setup.scenario)
        file.attrs["summary"] = json.dumps(summary)
        # An interior's grid follows the open world's, at its action's index.
        file.attrs["grids"] = json.dumps([*grid_names(setup.scenario, setup.world), *setup.actions])
        file.attrs["stages"] = json.dumps([*setup.scenario.platform.stages])
        file.attrs["actions"] = json.dumps([*setup.actions])
        file.attrs["notes"] = json.dumps(setup.notes)
        # Last, so that a record which was cut short does not read as whole.
        file.attrs["format_version"] = FORMAT_VERSION
    return summary


def write_run(setup: Setup, folder: Path, options: Options | None = None) -> Record:
    summary = record_run(setup, folder / RECORD_FILE, options)
    (folder / SUMMARY_FILE).write_text(json.dumps(summary, indent=2) + "\n")
    return read_record(folder / RECORD_FILE)
