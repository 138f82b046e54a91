"""The list of commands."""

from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from wayfar.commands.files import export, init, inspect, report
from wayfar.commands.runs import calibrate, live, run
from wayfar.commands.studies import check, compare, sweep, tune
from wayfar.errors import InputError


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would keep the last of an option's values, and drop the others in silence."""
        given = Counter(self.make_parser(ctx).parse_args([*args])[2])
        for option, count in given.items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} is given {count} times; expected it once")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Simulate how a game world streams, and measure its hitches, pop-in, memory and precision.",
    epilog="Try: wayfar run city. Exit status: 0 done, 1 a gate or requirement failed, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, check, compare, sweep, tune, report, export, inspect, init, calibrate, live):
    # Given outright, a summary is wrapped and not cut off.
    app.command(cls=_Command, short_help=command.__doc__)(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wayfar {version('wayfar')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Those that come before a command."""
