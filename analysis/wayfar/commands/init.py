"""wayfar init"""

import json
import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import tell
from wayfar.commands.options import Json, Settings
from wayfar.errors import InputError


def init(
    world: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An object table, tile manifest, GeoJSON file or Unreal log."),
    ] = None,
    route: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A table, GPX, GeoJSON, Unreal capture or BugItGo list; else a tour."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="SCENARIO", help="The file to write.")] = Path("scenario.toml"),
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Write a first scenario from the files that you have.

    Keys for reading them go under world.objects and sources.player, as in --set world.objects.up=y.
    """
    from wayfar.named_files import replacing
    from wayfar.report.text import printable
    from wayfar.scenario.trees import parse_settings
    from wayfar.starter.document import relocate, scenario_document
    from wayfar.starter.drafting import draft_scenario

    if os.path.lexists(out):
        raise InputError(f"{out}: it exists already, and init never overwrites; choose another --out")
    starter = draft_scenario(world, route, parse_settings(settings or []), str(out))
    relocate(starter.tree, out.parent)
    heading = [
        "Written by wayfar init. Replace each assumed value with your game's own.",
        *(f"Found {line}." for line in starter.found),
    ]
    text = scenario_document(starter.tree, starter.comments, heading)
    try:
        content = text.encode()
    except UnicodeEncodeError:
        raise InputError("expected file names and values in UTF-8, which is all that TOML can hold") from None
    with replacing(out) as file:
        file.write_bytes(content)

    for note in starter.notes:
        tell(note)
    if as_json:
        said = {"found": starter.found, "assumed": starter.assumed, "notes": starter.notes}
        print(json.dumps({"scenario": str(out), **said}, indent=2))
        return
    lines = [*(f"Found {line}" for line in starter.found), *(f"Assumed {line}" for line in starter.assumed)]
    print(*map(printable, [*lines, f"Wrote {out}. Next: wayfar run {shlex.quote(str(out))}"]), sep="\n")
