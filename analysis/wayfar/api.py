"""The Python API."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from wayfar.output import FROM_A_RECORD, scratch, staged
from wayfar.plugins.base import Plugin
from wayfar.record import Record, read_record
from wayfar.scenario.loading import Draft
from wayfar.schema.scenario import Scenario
from wayfar.simulation.playing import Options
from wayfar.simulation.recording import RUN_FILES, write_run
from wayfar.simulation.simulator import Simulator


def load(
    scenario: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    policy: str | PathLike[str] | None = None,
    platform: str | PathLike[str] | None = None,
    plugins: Iterable[str | PathLike[str] | type[Plugin]] = (),
) -> Scenario:
    """Reads a scenario file, a record or a shipped example, and sets values by their dotted keys.

    `policy` and `platform` name a preset or a file that replaces that whole section. `plugins` are files of
    code or subclasses of Plugin, which join the policy.
    """
    return (
        Draft.read(scenario, policy=policy, platform=platform)
        .with_plugins([plugins] if isinstance(plugins, str | PathLike | type) else plugins)
        .changed(overrides or {})
        .resolve()
    )


def run(
    scenario: Scenario | str | PathLike[str], out: str | PathLike[str] | None = None, *, floor: bool = False
) -> Record:
    """Runs a scenario. With `out`, that folder also gets run.h5 and summary.json. `floor` adds floor_mb."""
    scenario = scenario if isinstance(scenario, Scenario) else load(scenario)
    with staged(Path(out), RUN_FILES, FROM_A_RECORD) if out else scratch() as folder:
        return read_record(
            write_run(Simulator().prepare(scenario), folder, Options(floor=floor), Path(out or ""))
        )


def open(path: str | PathLike[str]) -> Record:
    """Reads a run.h5, or the one in a folder."""
    return read_record(Path(path))
