"""Keys that say how to read a world's or a route's file."""

from typing import Annotated, Literal

from pydantic import Field

from wayfar.schema.base import Bytes, FilePath, Flag, Length, Number, Speed, Table, Whole

MAX_COMPONENTS = 1_000_000
Longitude = Annotated[Number, Field(ge=-360, le=360)]
Latitude = Annotated[Number, Field(ge=-90, le=90)]


class InputFile(Table):
    file: FilePath | None = None
    """The file to read."""
    up: Literal["z", "y", "x", "-z", "-y", "-x"] = "z"
    """The file's up axis. It changes places with z; a minus sign means that it points down."""
    unit: Literal["m", "cm", "mm", "km", "ft"] = "m"
    """The file's unit of length, where its headers state none."""
    columns: dict[str, str] = Field(default={})
    """The file's name for each column, such as `{ x = "PosX" }`; "" leaves a column unread."""


class KindCosts(Table):
    bytes: Bytes | None = None
    """The bytes of each object of this kind."""
    components: Annotated[Whole, Field(ge=0, le=MAX_COMPONENTS)] | None = None
    """The components of each object of this kind."""
    visual_size_m: Length | None = None
    """The size by which pop-in is judged; 0 for what is never seen."""
    asset_bytes: Bytes | None = None
    """The bytes of an asset that all objects of this kind share."""
    hlod: Flag | None = None
    """If false, objects of this kind have no proxy."""


class ObjectFile(InputFile):
    default_size_m: Length = 2
    """The size of an object that has none."""
    default_bytes: Bytes = 200_000
    """The bytes of an object, or an asset, that has none."""
    center_deg: tuple[Longitude, Latitude] | None = None
    """The [longitude, latitude] of a geographic world's x = y = 0; by default the middle of its bounds."""
    costs_file: FilePath | None = None
    """A table, joined by `name` or `kind`, of the bytes, components and assets that `file` lacks."""
    kinds: dict[str, KindCosts] = Field(default={})
    """By kind, what neither `file` nor `costs_file` gives."""


class RouteFile(InputFile):
    speed_m_s: Speed | None = None
    """The speed along `path`, along a file with no times, and of each leg that names none."""
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d"] = "s"
    """The file's unit of time, where its header states none."""
    source: str | Whole | None = None
    """The one to take from a file of many: a value of its `source` column, or a GPX track's name."""
