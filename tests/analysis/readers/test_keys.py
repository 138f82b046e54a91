"""Each key that says how to read a file changes what is read."""

import numpy as np
import pytest

# Each engine's yaw when it looks along the file's +x and then along its other ground axis, and its pitch for
# looking 30 degrees up.
ENGINES = {
    "Unreal": ({"up": "z", "yaw": "x_to_y", "pitch": "up"}, (0, 90), 30),
    "Unity": ({"up": "y", "yaw": "z_to_x", "pitch": "down"}, (90, 0), 330),
    "Godot": ({"up": "y", "yaw": "-z_to_-x", "pitch": "up"}, (-90, 180), 30),
    "Minecraft": ({"up": "y", "yaw": "z_to_-x", "pitch": "down"}, (-90, 0), -30),
}


@pytest.mark.parametrize("unit", ["deg", "rad"])
@pytest.mark.parametrize("is_stated", [True, False])
@pytest.mark.parametrize("engine", ENGINES)
def test_a_camera_that_looks_where_it_goes_does_so_in_every_convention(files, engine, is_stated, unit):
    keys, yaws, pitch = ENGINES[engine]
    scale, header = (np.pi / 180 if unit == "rad" else 1), "x,y,z" if keys["up"] == "z" else "x,z,y"
    rows = [
        f"{t},{10 * min(t, 5)},{10 * max(t - 5, 0)},2,{yaws[t >= 5] * scale},{pitch * scale}"
        for t in range(11)
    ]
    stated = keys | {"angle_unit": unit} if is_stated else {"up": keys["up"]}
    route = files.route("\n".join([f"t,{header},yaw,pitch", *rows]), **stated)
    assert np.exp(1j * np.radians(route.yaw_deg[[0, -1]])) == pytest.approx([1, 1j])
    assert route.pitch_deg[0] == pytest.approx(30)


@pytest.mark.parametrize(
    ("heights", "z", "on_ground"),
    [("given", [7, 9], False), ("from_lowest", [0, 2], False), ("ground", [0, 0], True)],
)
def test_heights(files, heights, z, on_ground):
    route = files.route("t,x,y,z\n0,0,0,7\n1,5,0,9\n", heights=heights)
    assert (route.position[:, 2].tolist(), route.on_ground) == (z, on_ground)


def test_tile_size(files):
    tiles = "x,y\n0,0\n1,0\n"
    assert files.objects(tiles, tile_size=50).high[:, 0].tolist() == [50, 100]
    assert files.objects(tiles, tile_size=0).high[:, 0].tolist() == [1, 2]


def test_table(files):
    lists = {"a": [{"x": 1, "y": 2}], "b": {"c": [{"x": 1, "y": 2}, {"x": 9, "y": 2}]}}
    assert [len(files.objects(lists, table=name).low) for name in ("a", "b.c")] == [1, 2]


def test_decimal(files):
    assert [files.objects("x;y;size\n1,234;0;0\n", decimal=mark).low[0, 0] for mark in ".,"] == [1234, 1.234]


def test_a_stray_fix_is_left_out_unless_verbatim(files):
    text = "t,x,y\n" + "".join(f"{t},{t},{5000 * (t == 6)}\n" for t in range(12))
    assert files.route(text).position[:, 1].max() == 0 and files.noted("line 8")
    assert files.route(text, verbatim=True).position[:, 1].max() == 5000


@pytest.mark.parametrize(
    ("tags", "bottom", "top"),
    [
        ({"height": "12 m"}, 0, 12),
        ({"height": "7'4\""}, 0, 2.2352),
        ({"height": "40 ft", "min_height": "3"}, 3, 12.192),
        ({"building:levels": "4", "roof:levels": "1", "building:min_level": "2"}, 6, 15),
        ({"building:levels": "2;3"}, 0, 9),
        ({"height": "tall"}, 0, 2),
    ],
)
def test_heights_as_openstreetmap_tags_them(files, tags, bottom, top):
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1e-4, 0], [1e-4, 1e-4], [0, 0]]]}
    table = files.objects({"type": "Feature", "geometry": square, "properties": tags})
    assert (table.low[0, 2], table.high[0, 2]) == pytest.approx((bottom, top))
