"""Keys of `[actions.NAME]`: what happens at a route time."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wayfar.schema.base import Flag, Length, Point, Seconds, Table


class Timed(Table):
    at_s: Seconds
    """The route time."""


class Lasting(Timed):
    duration_s: Seconds = 0
    """It is undone this much later; 0 is never."""


class OnGrids(Timed):
    grids: list[str] | None = None
    """By default all."""


class Screen(Timed):
    """Waits behind a loading screen."""

    kind: Literal["screen"]


class Cut(Lasting):
    """The camera cuts away."""

    kind: Literal["cut"]
    to: Point
    """Where it stands meanwhile."""


class SwitchLayer(Lasting):
    """Switches a data layer."""

    kind: Literal["layer"]
    layer: str
    """A value of the objects' `data_layer` column."""
    on: Flag
    """Whether it streams."""


class SwitchSource(Lasting):
    """Switches a source's streaming."""

    kind: Literal["source"]
    source: str
    """Its name."""
    on: Flag
    """Whether it streams."""


class StopOrStart(Lasting, OnGrids):
    """While a grid is stopped, none of its cells is wanted."""

    kind: Literal["stop", "start"]


class Reset(OnGrids):
    """Releases every cell, and loads again those that are wanted."""

    kind: Literal["reset"]


class Edit(OnGrids):
    """The cells that touch a box load again, while their old content shows."""

    kind: Literal["edit"]
    low: Point
    """The box's least corner."""
    high: Point
    """Its greatest corner."""
    rebuild_proxies: Flag = True
    """If not, the proxies over the box stay outdated until they unload."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(low > high for low, high in zip(self.low, self.high, strict=True)):
            raise ValueError("expected low to be at most high on each axis")
        return self


class Veto(Lasting, OnGrids):
    """The host holds back the cells around a point."""

    kind: Literal["veto"]
    around: Point
    """The point."""
    radius_m: Length
    """How far around."""
    showing: Flag = True
    """They may not show."""
    hiding: Flag = True
    """They may not hide."""


class Ask(OnGrids):
    """Records a `ready` or `not_ready` event: does all full detail around a point show?"""

    kind: Literal["ask"]
    around: Point
    """The point."""
    radius_m: Length
    """How far around."""


Action = Annotated[
    Screen | Cut | SwitchLayer | SwitchSource | StopOrStart | Reset | Edit | Veto | Ask,
    Field(discriminator="kind"),
]
