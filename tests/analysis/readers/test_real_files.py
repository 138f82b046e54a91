"""Files that other people made, against the counts and extents published with them."""

import numpy as np
import pytest

from wayfar.errors import InputError
from wayfar.readers.inputs import read_objects, read_routes
from wayfar.readers.model import LoggedGrid
from wayfar.schema.inputs import ObjectFile, RouteFile


def world(path, **keys):
    return read_objects(ObjectFile(file=str(path), **keys))


def routes(path, **keys):
    return read_routes({"player": RouteFile(file=str(path), **keys)}, None)[0]


def refused(read, paths):
    messages = {}
    for path in paths:
        try:
            read(path)
        except InputError as error:
            messages[path.stem] = str(error)
    return messages


@pytest.mark.parametrize(
    ("name", "count", "extent_km"),
    [("sendai/buildings.csv", 160_355, [13.1, 11.9]), ("moosburg/buildings.geojson", 6980, [10.3, 6.7])],
)
def test_towns(data, name, count, extent_km):
    table = world(data / name)
    assert len(table.low) == count
    assert (table.high.max(axis=0) - table.low.min(axis=0))[:2] / 1000 == pytest.approx(extent_km, abs=0.05)


def test_the_lap_lies_on_its_track(data):
    track, lap = world(data / "kart/objects.csv", up="y"), routes(data / "kart/lap.csv", up="y")["player"]
    assert (len(track.low), len(lap.time_s), round(lap.time_s[-1])) == (1795, 2070, 130)
    assert (lap.position >= track.low.min(axis=0)).all() and (lap.position <= track.high.max(axis=0)).all()


@pytest.mark.parametrize(
    ("name", "keys", "samples", "seconds", "km"),
    [
        ("sendai/drive.csv", {}, 510, 464, 11.6),
        ("routes/nagoya-car.csv", {"columns": {"t": "GPS TOW"}}, 5701, 1140, 4.4),
        ("routes/airsim-drone.txt", {"up": "-z", "time_unit": "ms"}, 158, 235, 2.3),
    ],
)
def test_recorded_routes(data, name, keys, samples, seconds, km):
    route = routes(data / name, **keys)["player"]
    length_m = np.linalg.norm(np.diff(route.position, axis=0), axis=1).sum()
    assert (len(route.time_s), round(route.time_s[-1]), round(length_m / 1000, 1)) == (samples, seconds, km)
    assert np.median(route.position[:, 2]) >= 0


def test_buses(data):
    trips = routes(data / "routes/liverpool-buses.csv", columns={"source": "trip_id"})
    waiting_at_first = len(trips) - 1
    assert (len(trips), sum(len(trip.time_s) for trip in trips.values())) == (16, 1533 + waiting_at_first)


@pytest.mark.parametrize(("name", "count"), [("broken-paths", 40), ("beach-racer", 39)])
def test_unreal_logs(data, name, count):
    table = world(data / f"unreal/{name}.log")
    assert (len(table.low), table.log.grids) == (count, {"MainGrid": LoggedGrid(128, 256)})
    assert (table.high - table.low)[~table.always_loaded].max() < 100


def test_format_samples(data):
    messages = refused(world, (data / "formats/geojson").iterdir())
    messages |= refused(routes, (data / "formats/gpx").iterdir())
    causes = {
        "nullgeometry": "no geometry",
        "issue82": "not on Earth",
        "first_and_last_elevation": "backwards",
    }
    assert messages.keys() == causes.keys()
    assert all(cause in messages[name] for name, cause in causes.items())
