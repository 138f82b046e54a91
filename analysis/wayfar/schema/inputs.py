"""Keys that say how to read a world's or a route's file."""

from typing import Literal

from wayfar.schema.base import Bytes, FilePath, Length, Speed, Table


class InputFile(Table):
    file: FilePath | None = None
    """The file to read."""
    up: Literal["z", "y"] = "z"
    """The file's up axis."""
    unit: Literal["m", "cm"] = "m"
    """The file's unit of length."""
    columns: dict[str, str] = {}
    """The file's name for each column, such as `{ x = "PosX" }`."""


class ObjectFile(InputFile):
    default_size_m: Length = 2
    """The size of an object that has none."""
    default_bytes: Bytes = 200_000
    """The bytes of an object that has none."""


class RouteFile(InputFile):
    speed_m_s: Speed | None = None
    """The speed along `path`, along a file with no times, and of each leg that names none."""
