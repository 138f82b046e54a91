"""Keys of `[policy.grids.NAME]`."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from wayfar.schema.base import (
    Angle,
    CountLimit,
    Flag,
    Length,
    Limit,
    Number,
    Point,
    PositiveLimit,
    Share,
    Size,
    Table,
    Whole,
    refuse_unused,
)

MAX_LEVELS = 32
Depth = Annotated[Whole, Field(ge=0, le=30)]


class Bands(Table):
    range_m: Limit | None = None
    """A cell is wanted on screen within this. `inf` needs a bounded world."""
    range_cells: Annotated[Number, Field(ge=0, le=1e6)] = 0
    """Adds this many of the level's cell widths to the range."""
    preload_m: Length = 0
    """A cell is wanted in memory this much farther out."""
    hysteresis_m: Length = 0
    """A cell stays wanted this much farther out than it became so."""

    @model_validator(mode="after")
    def _has_range(self) -> Self:
        if self.range_m is None and not self.range_cells:
            raise ValueError("expected range_m")
        return self


class Proxy(Bands):
    cell_factor: Annotated[Whole, Field(ge=1, le=1024)] = 2
    """Times as wide as the level below: 1, 2, 4..., and at most 8 under `replace`."""
    error_m: Size
    """Its geometric error. It holds the objects that are larger than this."""
    bytes_ratio: Share | None = None
    """A measured share of its objects' bytes, in place of the one from `world.detail_m`."""
    count: Annotated[Whole, Field(ge=1, lt=MAX_LEVELS)] = 1
    """Repeats the level, doubling its cells, bands and error each time."""

    @model_validator(mode="after")
    def _doubles(self) -> Self:
        if self.cell_factor.bit_count() != 1:
            raise ValueError("expected cell_factor to be 1, 2, 4, 8...")
        return self


class Grid(Bands):
    space: Literal["plane", "volume", "sphere"] = "plane"
    """Squares, cubes, or the patches of a cube-sphere."""
    swap: Literal["overlay", "replace"] = "overlay"
    """Each cell by its own distance, or siblings together by their parent's, as in a quadtree."""
    placement: Literal["center", "contain"] = "center"
    """An object goes to the cell of its centre, or to the narrowest that holds all of it."""
    distance: Literal["nearest", "center", "content", "ring"] = "nearest"
    """To a cell's box, its centre or the box around its objects, or in whole cells."""
    cell_size_m: Annotated[Size, Field(ge=1e-3)]
    """Level 0's width. A sphere takes the nearest that divides its faces."""
    linger_s: Limit = 0
    """A loaded cell stays in memory this long after it was last wanted."""
    warmup_frames: Annotated[Whole, Field(ge=0, le=10**6)] = 0
    """A cell keeps showing this long after its proxy is ready."""
    position: Point = (0, 0, 0)
    """Of the grid's origin."""
    yaw_deg: Angle = 0
    """Turns the grid about z."""
    pitch_deg: Angle = 0
    """Raises its x axis. A grid that holds flat terrain cannot tilt."""
    roll_deg: Angle = 0
    """Turns it about its x axis."""
    min_depth: Depth | None = None
    """On a sphere: the last proxy repeats up to this depth (0 is a face), which is wanted everywhere."""
    max_depth: Depth = 30
    """On a sphere: level 0 is at most this many splits below a face, whatever `cell_size_m` asks."""
    terrain: Flag = False
    """This grid holds the terrain. By default the first with no filter does."""
    kinds: list[str] | None = None
    """A filter: takes objects of these kinds. An object's `grid` column goes before any filter."""
    min_size_m: Length = 0
    """A filter: takes objects of at least this size."""
    max_size_m: PositiveLimit = math.inf
    """A filter: takes objects below this size."""
    max_objects_per_cell: CountLimit = math.inf
    """A cell's smallest objects past this many are never loaded, and count as missing."""
    proxies: dict[str, Proxy] = Field(default={})

    @model_validator(mode="after")
    def _fits_its_space(self) -> Self:
        if self.space != "sphere":
            refuse_unused(self, ["min_depth", "max_depth"], "except on a sphere")
        else:
            refuse_unused(self, ["position", "placement"], "on a sphere")
            if self.distance in ("content", "ring"):
                raise ValueError('expected distance to be "nearest" or "center" on a sphere')
        if self.min_size_m >= self.max_size_m:
            raise ValueError("expected min_size_m to be below max_size_m")
        return self

    @model_validator(mode="after")
    def _levels_coarsen(self) -> Self:
        below = 0.0
        for name, proxy in self.proxies.items():
            if proxy.error_m < below:
                raise ValueError(
                    f"expected proxies.{name}.error_m to be at least the {below:g} of the level below"
                )
            if self.swap == "replace" and proxy.cell_factor > 8:
                raise ValueError(f"expected proxies.{name}.cell_factor to be at most 8 under replace")
            below = proxy.error_m * 2 ** (proxy.count - 1)
        if not self.proxies:
            refuse_unused(self, ["min_depth"], "without a proxy level")
        elif self.min_depth is not None:
            refuse_unused([*self.proxies.values()][-1], ["count"], "on the last proxy with min_depth")
        if sum(proxy.count for proxy in self.proxies.values()) >= MAX_LEVELS:
            raise ValueError(f"expected at most {MAX_LEVELS} levels")
        return self

    @property
    def has_filter(self) -> bool:
        return self.kinds is not None or self.min_size_m > 0 or self.max_size_m < math.inf
