"""wayfar export"""

import enum
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wayfar.commands.options import Json, Settings, draft_of
from wayfar.errors import InputError
from wayfar.output import EXPORTS, staged
from wayfar.scenario.shipped import shipped

if TYPE_CHECKING:
    from wayfar.schema.scenario import Scenario

_EARTH_RADIUS_M = 6_371_000


class Format(enum.StrEnum):
    perfetto = "perfetto"
    csv = "csv"
    gif = "gif"
    unreal = "unreal"


_FILES = {**EXPORTS, "unreal": "unreal.ini"}


def _around_policy(name: str, settings: list[str] | None) -> "Scenario":
    """The least scenario that a policy is valid in."""
    from wayfar.scenario.loading import Draft
    from wayfar.scenario.trees import parse_settings

    bare = Draft(name, {}).with_section("platform", "ideal").with_section("policy", name)
    changes = parse_settings(settings or [])
    policy = bare.changed(changes).expanded().get("policy")
    tables = (
        {key: value for key, value in policy.items() if isinstance(value, dict)}
        if isinstance(policy, dict)
        else {}
    )
    grids = [grid for grid in tables.get("grids", {}).values() if isinstance(grid, dict)]
    radius_m = _EARTH_RADIUS_M if any(grid.get("space") == "sphere" for grid in grids) else 0
    rest = {
        "world": {"terrain": {"bytes_per_m2": 1, "planet_radius_m": radius_m}},
        "sources": {
            source: {"path": [[0, 0]], "speed_m_s": 1} for source in ["player", *tables.get("sources", {})]
        },
    }
    return Draft(name, bare.tree | rest).changed(changes).resolve()


def _unreal_text(name: str, settings: list[str] | None) -> str:
    from wayfar.export.unreal import to_unreal
    from wayfar.readers.inputs import read_objects
    from wayfar.record import read_record
    from wayfar.studies.results import NOTE_MARK

    preset = name in shipped("policy") and not Path(name).is_file()
    if preset or "world" not in draft_of(name, None).tree:
        lines = [] if preset else Path(name).read_text(encoding="utf-8-sig").splitlines()
        notes = [line.removeprefix(NOTE_MARK) for line in lines if line.startswith(NOTE_MARK)]
        return to_unreal(_around_policy(name, settings), notes)
    scenario = draft_of(name, settings).resolve()
    objects = scenario.world.objects
    if Path(name).suffix == ".h5":
        return to_unreal(scenario, read_record(Path(name)).notes)
    return to_unreal(scenario, read_objects(objects).notes if objects and objects.file else [])


def _export_run(name: str, to: Format, settings: list[str] | None, out: Path | None) -> Path:
    from wayfar import api
    from wayfar.export.animation import write_animation
    from wayfar.export.frames import write_frames
    from wayfar.export.perfetto import write_trace
    from wayfar.report.recorded import Recorded

    if Path(name).suffix == ".h5" and not settings:
        record, out = api.open(name), out or Path(name).parent
    else:
        draft = draft_of(name, settings)
        # Not out/NAME, which may hold the record of another run.
        record, out = api.run(draft.resolve()), out or Path("out", f"{draft.name}-export")
    write = {Format.perfetto: write_trace, Format.csv: write_frames, Format.gif: write_animation}[to]
    with staged(out, [_FILES[to]]) as stage:
        write(Recorded(record, name), stage / _FILES[to])
    return out / _FILES[to]


def export(
    name: Annotated[
        str,
        typer.Argument(
            metavar="INPUT",
            help="A record or its folder, or a scenario to run. For unreal, also a policy file or preset.",
        ),
    ],
    to: Annotated[
        Format, typer.Option("--to", help="A trace, the frames, an animation, or engine settings.")
    ],
    settings: Settings = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FOLDER", help="By default beside the record; unreal's text is printed."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run, or a policy, in another tool's format."""
    from wayfar.record import RECORD_FILE

    if Path(name, RECORD_FILE).is_file():
        name = str(Path(name, RECORD_FILE))
    elif Path(name).is_dir() and name not in shipped("example") | shipped("policy"):
        raise InputError(f"{name}: expected a folder that holds one run's {RECORD_FILE}")
    if to != Format.unreal:
        file = _export_run(name, to, settings, out)
    elif out is None:
        text = _unreal_text(name, settings)
        print(json.dumps({"text": text}) if as_json else text.removesuffix("\n"))
        return
    else:
        text, file = _unreal_text(name, settings), out / _FILES[to]
        with staged(out) as stage:
            (stage / file.name).write_text(text, encoding="utf-8")
    print(json.dumps({"file": str(file)}) if as_json else file)
