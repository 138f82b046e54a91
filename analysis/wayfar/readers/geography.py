"""Longitude and latitude as metres east and north of one place."""

import numpy as np
from numpy.typing import NDArray

from wayfar.readers.model import GeoFrame
from wayfar.schema.inputs import ObjectFile


def frame_around(degrees: NDArray[np.float64]) -> GeoFrame:
    """The frame at the middle of the points' bounds, which may span the 180th meridian."""
    lon, lat = degrees[:, 0], degrees[:, 1]
    lon = min((lon + 180) % 360 - 180, lon % 360, key=lambda turned: round(float(np.ptp(turned)), 6))
    return GeoFrame(float((lon.min() + lon.max()) / 2), float((lat.min() + lat.max()) / 2))


def frame_of(spec: ObjectFile, degrees: NDArray[np.float64]) -> GeoFrame:
    return GeoFrame(*spec.center_deg) if spec.center_deg else frame_around(degrees)


def to_metres(degrees: NDArray[np.float64], frame: GeoFrame) -> NDArray[np.float64]:
    """East, north and the height as given.

    The projection is azimuthal equidistant. Near its centre it is the tangent plane, but the ground stays at
    z = 0 however far it reaches, as the simulator's terrain does.
    """
    import pyproj

    projection = pyproj.Proj(proj="aeqd", lon_0=frame.lon, lat_0=frame.lat, ellps="WGS84")
    east, north = projection(degrees[:, 0].tolist(), degrees[:, 1].tolist())
    return np.column_stack([east, north, degrees[:, 2]])
