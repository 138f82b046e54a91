"""Real files are read right, or refused with a way through."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from in_process import wayfar

from wayfar.readers.inputs import read_routes
from wayfar.schema.inputs import RouteFile

BARE = """
[platform]
preset = "ideal"
fps = 10
[policy.grids.main]
cell_size_m = 128
range_m = 256
"""
STANDING = "[sources.player]\npath = [[0, 0, 2], [10, 0, 2]]\nspeed_m_s = 10"
ROUTE = "sources.player.file"


def bare(world=None, route=None):
    text = f'[world.objects]\nfile = "{world}"' if world else "[world.terrain]\nbytes_per_m2 = 1"
    text += "\n" + (f'[sources.player]\nfile = "{route}"' if route else STANDING)
    Path("bare.toml").write_text(text + BARE)
    return "bare.toml"


def run(scenario, **options):
    return wayfar("run", scenario, "--no-report", "--json", **options).json


def ways(message):
    """The settings that a refusal suggests."""
    return [
        {key: value} for key, value in re.findall(r"(?:set|or) ([\w.]+) = (\"[^\"]*\"|{.*?}|[\w.]+)", message)
    ]


def refusal(scenario):
    return wayfar("run", scenario, "--no-report", status=2).err


@pytest.mark.parametrize(
    ("file", "keys", "found", "note"),
    [
        ("many-parts.geojson", {}, "16 objects, 0 always loaded", ""),
        ("untidy-heights.geojson", {}, "2 objects", "2;3"),
        ("projected.geojson", {}, "1 object, .* over 30 x 19.9 x", ""),
        ("index-tiles.json", {}, "12 objects, .* over 400 x 300 x", "count tiles"),
        ("keyed-tiles.json", {"world.objects.up": "y"}, "4 objects, .* over 800 x 800 x", "count tiles"),
        ("keyed-tiles.json", {}, "4 objects, .* over 800 x 800 x", "count tiles"),
        ("two-lists.json", {}, r"2 objects, .* over 280 x 140 x[\s\S]*up = y", ""),
        ("utf16.csv", {}, "2 objects, 0 always loaded: 6 MB", ""),
        ("grouped.tsv", {}, "2 objects, 0 always loaded: 0.248 MB", ""),
        ("commented.csv", {}, "1 object,", ""),
    ],
)
def test_worlds(file, keys, found, note):
    done = wayfar("init", world=file, set=keys)
    assert re.search(f"Found {found}", done.out) and note in done.err
    assert run("scenario.toml", set={"duration_s": 1})["peak_memory_mb"] > 0


def test_grouped_digits_are_never_read_as_a_fraction():
    grouped, _ = ways(refusal(bare("grouped.tsv")))
    assert "0.248 MB" in wayfar("init", world="grouped.tsv", set=grouped).out


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("tileset.json", None, "3D Tiles"),
        (
            "a.gltf",
            '{"asset": {"version": "2.0"}, "accessors": [{"min": [0, 0, 0], "max": [1, 1, 1]}]}',
            "glTF",
        ),
        ("a.glb", "glTF\x02\0\0\0", "glTF"),
        (
            "dump.csv",
            "time,name,x,y,z\n" + "".join(f"{t},car,{t},0,0\n" for t in range(9)),
            "looks like a route",
        ),
    ],
)
def test_what_is_no_world_is_refused_by_its_name(file, content, words):
    if content:
        Path(file).write_text(content)
    assert words in wayfar("init", world=file, status=2).err


def test_mixed_units_are_refused_until_the_unit_is_stated():
    world = {"world.objects.file": "mixed-units.csv"}
    centimetres, _ = ways(wayfar("check", "town.toml", set=world, status=2).err)
    assert run("town.toml", set=world | centimetres)["unready_s"] == pytest.approx(5.55)


@pytest.mark.parametrize(
    ("file", "keys", "found", "note"),
    [
        ("paused.csv", {"sources.player.up": "y"}, "147 m", r"all zeros: line \d+ to line \d+"),
        ("paused.csv", {}, "147 m", "all zeros"),
        ("timestamp-ms.csv", {"sources.player.up": "y"}, "500 m in 10 s", ""),
        ("afternoon.csv", {}, "50 m in 5 s", ""),
        ("route.json", {}, "12 m in 4 s", ""),
        ("spaced-time.gpx", {}, ".* in 10 s", ""),
        ("timed-route.gpx", {}, ".* in 10 s", ""),
        ("prefixed.gpx", {}, r"\d+", ""),
        ("collection.geojson", {}, r"\d+", ""),
        ("some-heights.geojson", {}, "143 m", ""),
        ("drone-down.tsv", {}, r"[\s\S]*up = -z", ""),
    ],
)
def test_routes(file, keys, found, note):
    done = wayfar("init", route=file, set=keys)
    assert re.search(f"Found a route of {found}", done.out) and re.search(note, done.err)
    assert run("scenario.toml", set={"platform.fps": 10})["loads"] > 0


def test_a_wrap_is_a_teleport_unless_played_verbatim():
    summary = run("wrap.toml")
    assert summary["loads"] == 24 and "teleport" in summary["notes"][0]
    assert run("wrap.toml", set={"sources.p.verbatim": "true"})["loads"] == 168


def test_samples_within_a_second_are_no_teleports():
    assert not any("teleport" in note for note in run(bare(route="same-second.gpx"))["notes"])
    routes, _ = read_routes({"player": RouteFile(file="same-second.gpx")}, None)
    assert (np.diff(routes["player"].time_s) > 0).all()


def test_a_yaw_is_taken_from_the_axis_that_the_route_shows():
    assert run("yaw.toml")["pops"] == 1


@pytest.mark.parametrize("route", ["altitude.csv", "pitch-only.csv"])
def test_a_height_or_a_pitch_is_not_dropped(route):
    assert (run("pops.toml")["pops"], run("pops.toml", set={ROUTE: route})["pops"]) == (3, 0)


def test_a_z_that_points_down_is_refused_until_up_is_stated():
    down, _ = ways(refusal(scenario := bare(route="drone-down.tsv")))
    assert down == {"sources.player.up": '"-z"'} and run(scenario, set=down)["loads"] > 0


def test_a_hilly_track_keeps_to_a_flat_town():
    (case,) = wayfar("check", "uphill.toml", "--json", status=1).json["cases"]
    assert case["summary"]["unready_s"] == pytest.approx(4.2, abs=0.2)


def test_a_table_with_no_header_is_read_by_the_columns_that_the_message_suggests():
    (columns,) = ways(refusal(bare(route="no-header.txt")))
    assert tomllib.loads("c = " + columns["sources.player.columns"])["c"] == {"t": 1, "x": 2, "y": 3, "z": 4}
    assert "10 m in 5 s" in wayfar("init", route="no-header.txt", set=columns).out


TWO = '{"a": [{"x": 1, "y": 2}], "b": [{"x": 1, "y": 2}, {"x": 9, "y": 2}]}'
LATTICE = "tile_x,tile_y\n0,0\n0,1\n1,0\n1,1\n"
ZIGZAG = "t,x,y\n" + "".join(f"{t},{t},0\n{t},{t},500\n" for t in range(4))
TURNING = "t,x,y,z,yaw\n" + "".join(f"{t},0,0,2,{t / 3}\n" for t in range(9))


@pytest.mark.parametrize(
    ("role", "content"),
    [
        ("world", TWO),
        ("world", LATTICE),
        ("world", "x;y\n1,234;5\n"),
        ("world", "x,x,y\n1,2,3\n"),
        ("world", "x,north,z\n1,2,3\n"),
        ("world", "x,y,size (furlongs)\n1,2,3\n"),
        ("world", "x (cm),y (cm),size\n1,2,3\n"),
        ("world", "x,y,size\n0,0,1000\n90000,0,300\n0,70000,2000\n"),
        ("world", "x,y,z\n0,0,0\n900,0,0\n0,0,700\n"),
        ("world", '[{"x": 1, "y": 2, "file": "absent.bundle"}]'),
        ("world", "t,x,y\n" + "".join(f"{t},{t},0\n" for t in range(9))),
        ("world", "1 2 3\n4 5 6\n"),
        ("route", ZIGZAG),
        ("route", TURNING),
        ("route", "t,x,y\n0,0,0\n10,9000,0\n"),
        ("route", "t,x,y,z\n0,0,2,0\n100,900,2,900\n"),
        ("route", "t,x,y\n" + "".join(f"{t * 100},{t},0\n" for t in range(30))),
    ],
    ids=lambda value: value[:24],
)
def test_each_way_that_a_refusal_suggests_leads_through(role, content):
    Path("input.txt").write_text(content)
    offered = ways(message := refusal(scenario := bare(**{role: "input.txt"})))
    assert offered, message
    for settings in offered:
        short = {"duration_s": 1}
        # One answer may leave another key open, but never the same one.
        while (done := wayfar("run", scenario, "--no-report", set=settings | short, status=None)).status:
            further = ways(done.err)
            assert further and not further[0].keys() & settings.keys(), done.err
            settings |= further[0]
