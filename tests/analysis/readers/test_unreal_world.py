from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError
from wayfar.readers.model import LoggedCell, LoggedGrid


def box(low=(-100, 0, 0), high=(100, 50, 300), valid="true"):
    low, high = ("(X={:.3f} Y={:.3f} Z={:.3f})".format(*corner) for corner in (low, high))
    return f"IsValid={valid}, Min={low}, Max={high}"


BOX, WIDE = box(), box(high=(9000, 9000, 9000))


def actor(name, native="StaticMeshActor", bounds=f"Bounds:{BOX}", base="", spatial=1, editor=0, grid="None"):
    return (
        f" |   |   |- Guid:{crc32(name.encode()):032X} BaseClass:{base} NativeClass:/Script/Engine.{native} "
        f"Name:{name} Label:Big rock EditorOnly:1 SpatiallyLoaded:{spatial} {bounds} RuntimeGrid:{grid} "
        f"EditorOnly:{editor} FolderPath:Old Name:things\n"
    )


def container(name, *actors, clusters=()):
    text = (
        f" |- [+] Container: /Game/{name}\n |   |- [+] ActorDescs:\n{''.join(actors)} |   |- [+] Clusters:\n"
    )
    return text + "".join(
        f" |   |- [+] [{index:3}]\n{''.join(group)}" for index, group in enumerate(clusters)
    )


def instance(name, transform="0,0,0|0,0,0|1,1,1"):
    return f" |   |-    Bounds: {WIDE}\n |   |- Transform: {transform}\n |   |- Container: /Game/{name}\n"


DIALECTS = {
    "5.0": instance("Map") + " |- ActorDescs:\n"
    f" |- Guid:{'A' * 32} Class:StaticMeshActor Name:Rock SpatiallyLoaded:true Bounds:{BOX}\n",
    "5.1": container("Map", actor("Rock")) + instance("Map"),
    "5.4": container("Map", actor("Rock", bounds=f"Bounds:(Editor:{WIDE} Runtime:{BOX})")),
    "5.5": container("Map", actor("Rock", bounds=f"EditorBounds:{WIDE} RuntimeBounds:{BOX}", spatial="true")),
    "dump": "LogWorldPartition: " + actor("Rock").lstrip(" |-"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(files, dialect):
    table = files.objects(DIALECTS[dialect])
    assert (table.low.tolist(), table.high.tolist()) == ([[-1, 0, 0]], [[1, 0.5, 3]])
    assert (table.name.names, table.kind.names) == (["Rock"], ["StaticMeshActor"])
    assert (table.always_loaded.tolist(), table.grid) == ([False], None)


def test_classes_flags_and_clusters(files):
    actors = [
        actor("Door", "Actor", base="/Game/BP_Door.BP_Door_C", grid="Main:Near"),
        actor("Trap", "TriggerBox"),
        actor("Grass", "InstancedFoliageActor"),
        actor("Sky", spatial=0),
        actor("Rules", "Info", bounds="Bounds:" + box(valid="false")),
        actor("Far", "WorldPartitionHLOD"),
        actor("Guide", editor=1),
    ]
    text = container("Map", *actors, clusters=[actors[:2], *([one] for one in actors[2:])])
    table = files.objects(text)
    assert files.texts(table.name) == ["Door", "Trap", "Grass", "Sky", "Rules"]
    assert (files.texts(table.kind)[0], files.texts(table.grid)[:2]) == ("BP_Door_C", ["Main:Near", None])
    assert table.cluster.codes.tolist() == [0, 0, -1, -1, -1]
    assert table.always_loaded.tolist() == [False, False, False, True, True]
    assert table.by_center.tolist() == [False, False, True, False, False]
    np.testing.assert_equal(table.visual_size, [np.nan, 0, 2, np.nan, 0])
    assert files.noted("1 HLOD proxies") and files.noted("1 editor-only") and files.noted("Rules")
    assert files.objects(text, kinds={"InstancedFoliageActor": {"visual_size_m": 9}}).visual_size[2] == 9


@pytest.mark.parametrize(
    ("transform", "low", "high"),
    [
        ("1000,0,0|0,90,0|2,1,1", [9.5, -2, 0], [10, 2, 3]),
        ("0,0,0|90,0,0|1,1,1", [-3, 0, -1], [0, 0.5, 1]),
        ("0,0,0|0,0,90|1,1,1", [-1, 0, -0.5], [1, 3, 0]),
        ("0,0,0|90,90,0|1,1,-1", [-0.5, 0, -1], [0, 3, 1]),
    ],
)
def test_each_instance_of_a_container_is_placed(files, transform, low, high):
    walls = [actor("Wall"), actor("Roof")]
    text = container("Map", actor("Rock")) + container("Hut", *walls, clusters=[walls])
    table = files.objects(text + instance("Map") + instance("Hut", transform) + instance("Hut"))
    assert files.texts(table.name) == ["Rock", "Wall#1", "Roof#1", "Wall#2", "Roof#2"]
    assert table.cluster.codes.tolist() == [-1, 0, 0, 1, 1]
    assert (table.low[1].tolist(), table.high[1].tolist(), table.low[3].tolist()) == (low, high, [-1, 0, 0])


@pytest.mark.parametrize(
    ("name", "z"),
    [
        ("Main_Grid_L1_X-1_Y2", None),
        ("My_Map_Main_Grid_L1_X-1_Y2 (A1B2)", None),
        ("My_Map_Main_Grid_-1_2_3_1 (A1B2)", 3),
        ("My_Map_Main_Grid_L1_X-1_Y2_Z3 (A1B2)", 3),
    ],
)
def test_logged_grids_and_cells(files, name, z):
    member = " |- Actor Path: /Game/My_Map.My_Map:PersistentLevel.{}\n".format
    table = files.objects(
        container("My_Map", actor("Sky"), actor("Rock"))
        + f"My_Map - Persistent Level\n{member('Sky')}"
        + "My_Map - Runtime Spatial Hash - Streaming Grid - Main_Grid\n"
        + " Cell Size: 25600\n Loading Range: 76800.00\n"
        + f" |- [+] Content of Cell {name}\n |- Cell Bounds: {WIDE}\n{member('Rock')}"
    )
    assert table.log.grids == {"Main_Grid": LoggedGrid(256, 768)}
    assert table.log.cells == {1: LoggedCell("Main_Grid", 1, -1, 2, z)}


@pytest.mark.parametrize(
    "line",
    [
        actor("Rock")[:30],
        actor("Rock")[:220],
        actor("Rock").replace("X=100.000", "X=nan"),
        actor("Rock", bounds="Bounds:" + box(low=(200, 0, 0))),
        actor("Rock", spatial="perhaps"),
    ],
    ids=range(5),
)
def test_an_odd_actor_costs_a_note_and_not_the_file(files, line):
    table = files.objects(container("Map", actor("Tree"), line))
    assert files.texts(table.name)[0] == "Tree" and not table.always_loaded[0]
    assert files.noted("line 4") or files.noted("always loaded: Rock")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (instance("Map", "0,0,0|0,0,0"), "line 4: .* expected 9 numbers"),
        (actor("Rock", editor=1), "found 0 actors"),
    ],
)
def test_refusals(files, line, message):
    with pytest.raises(InputError, match=message):
        files.objects(container("Map", line))


def test_a_log_fixes_its_own_axes_and_unit(files):
    assert files.objects(DIALECTS["5.1"], unit="cm").high[0, 2] == 3
    with pytest.raises(InputError, match="`up` does not apply"):
        files.objects(DIALECTS["5.1"], up="y")


@settings(deadline=None, max_examples=30)
@given(
    st.lists(st.floats(-360, 360), min_size=3, max_size=3),
    st.lists(st.integers(-(10**6), 10**6), min_size=3, max_size=3),
)
def test_turning_a_container_keeps_distances_from_its_origin(files, rotation, place):
    text = container("Map", actor("Pin", bounds="Bounds:" + box(place, place)))
    table = files.objects(text + instance("Map", "0,0,0|{},{},{}|1,1,1".format(*rotation)))
    assert np.linalg.norm(table.low[0]) == pytest.approx(np.linalg.norm(place) / 100)
