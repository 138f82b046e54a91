"""However a file is damaged, it gives sound columns or a message that names it."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError

WORLDS = {
    "table": 'name;x;y;size;bytes;asset;asset_bytes\n"a";1,5;2;3;4;oak;5\nb;6;7;;;;\n',
    "geojson": '{"type":"Feature","properties":{"height":3},'
    '"geometry":{"type":"Polygon","coordinates":[[[1,2],[3,4]]]}}',
    "manifest": '{"tiles":[{"name":"a","position":[1,2,3],"size":{"x":4,"y":5},"file":"input.txt"}]}',
    "log": "Container: /A\nActorDescs:\n[  0]\nGuid:1 Class:B Name:C SpatiallyLoaded:1 "
    "Bounds:IsValid=true, Min=(X=0 Y=0 Z=0), Max=(X=1 Y=1 Z=1)\nTransform: 0,0,0|0,0,0|1,1,1\nContainer: /A\n"
    "A - Streaming Grid - G\nCell Size: 1\nContent of Cell G_L0_X0_Y0\nPersistentLevel.C\n",
}
ROUTES = {
    "table": "t,lon,lat,yaw,source\n0,1,2,3,a\n4,5,6,7,b\n",
    "dates": "t,x,y\n13/01/2024 10:00:00,1,2\n13/01/2024 10:00:05,3,4\n",
    "clock": "t,x,y\n10:00:00,1,2\n10:00:05,3,4\n",
    "geojson": '{"type":"LineString","coordinates":[[1,2],[3,4,5]]}',
    "gpx": '<gpx><trk><trkseg><trkpt lat="1" lon="2"><ele>3</ele><time>2024-01-01T00:00:00Z</time></trkpt>'
    '<trkpt lat="4" lon="5"><time>2024-01-01T00:00:09Z</time></trkpt></trkseg></trk></gpx>',
    "capture": "EVENTS,FrameTime,View/PosX,View/PosY,View/PosZ\n,1,2,3,4\n,5,6,7,8\n[HasHeaderRowAtEnd],1\n",
    "bookmarks": "BugItGo 1 2 3 4 5 6\nBugItGo 7 8 9 0 1 2\n",
}
JUNK = ["", *'\n\0\t ,;:."-#[]{}<é9', "nan", "null", "true", "e308", "e999", "[]", "{}", "9" * 30]
edits = st.lists(
    st.tuples(st.integers(0, 400), st.integers(0, 6), st.sampled_from(JUNK)), min_size=1, max_size=3
)
thorough = settings(deadline=None, max_examples=int(os.environ.get("WAYFAR_DAMAGE_EXAMPLES", 60)))


def read_damaged(read, text, changes):
    for place, length, junk in changes:
        start = place % (len(text) + 1)
        text = text[:start] + junk + text[start + length :]
    try:
        return read(text)
    except InputError as error:
        assert "input.txt" in str(error)
        return None


@pytest.mark.parametrize("form", WORLDS)
@thorough
@given(changes=edits)
def test_worlds(files, form, changes):
    if table := read_damaged(files.objects, WORLDS[form], changes):
        assert np.isfinite([table.low, table.high]).all() and (table.low <= table.high).all()
        assert len(table.bytes) == len(table.low) > 0 and (table.bytes >= 0).all()


@pytest.mark.parametrize("form", ROUTES)
@thorough
@given(changes=edits)
def test_routes(files, form, changes):
    for route in (read_damaged(files.routes, ROUTES[form], changes) or {}).values():
        assert route.time_s[0] == 0 and (np.diff(route.time_s) >= 0).all()
        assert route.position.shape == (len(route.time_s), 3) and np.isfinite(route.position).all()


def test_the_undamaged_files_are_read(files):
    assert all(len(files.objects(text).low) for text in WORLDS.values())
    assert all(files.routes(text) for text in ROUTES.values())
