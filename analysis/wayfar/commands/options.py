"""Arguments and options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from wayfar.loading import Draft

ScenarioName = Annotated[
    str, typer.Argument(metavar="SCENARIO", help="A scenario file, or a shipped example's name.")
]
ScenarioNames = Annotated[
    list[str], typer.Argument(metavar="SCENARIO", help="Scenario files, or shipped examples' names.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted key to a TOML value. Repeatable."),
]
PolicyName = Annotated[
    str | None, typer.Option("--policy", metavar="NAME|FILE", help="Replace the whole policy.")
]
PlatformName = Annotated[
    str | None, typer.Option("--platform", metavar="NAME|FILE", help="Replace the whole platform.")
]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="FOLDER", help="Where the results go; by default under out/.")
]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin",
        metavar="FILE",
        help="Load a policy's code, from a .py file or a shared library. Repeatable.",
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", min=1, max=4096, help="Runs at once; by default one for each usable processor."
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
]
Seeds = Annotated[
    int,
    typer.Option("--seeds", metavar="N", min=1, help="Run with this many seeds, from the scenario's own up."),
]
NoReport = Annotated[bool, typer.Option("--no-report", help="Keep the results, but draw nothing.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]


def fixed_values(settings: list[str] | None, **sections: str | None) -> dict[str, Any]:
    """--policy, --platform and --set as one point, which also gives the command that repeats a run."""
    from wayfar.schema.trees import parse_settings

    return {name: preset for name, preset in sections.items() if preset} | parse_settings(settings or [])


def draft_of(
    scenario: str,
    settings: list[str] | None = None,
    policy: str | None = None,
    platform: str | None = None,
    plugins: list[Path] | None = None,
    joined: bool = True,
) -> "Draft":
    from wayfar.loading import Draft

    draft = Draft.read(scenario).at(fixed_values(None, policy=policy, platform=platform))
    return draft.with_plugins(plugins or [], joined=joined).changed(fixed_values(settings))
