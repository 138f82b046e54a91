"""Arguments and options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wayfar.scenario.loading import Draft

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
NoReport = Annotated[bool, typer.Option("--no-report", help="Keep the results, but draw nothing.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]


def draft_of(
    scenario: str,
    settings: list[str] | None,
    policy: str | None = None,
    platform: str | None = None,
    plugins: list[Path] | None = None,
) -> "Draft":
    from wayfar.scenario.loading import Draft
    from wayfar.scenario.trees import parse_settings

    draft = Draft.read(scenario, policy=policy, platform=platform).with_plugins(plugins or [])
    return draft.changed(parse_settings(settings or []))
