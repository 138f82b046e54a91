import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError

HEADER = "EVENTS,View/PosY,FrameTime,View/PosX,View/PosZ,FrameTime,View/ForwardX,View/ForwardY,View/ForwardZ"
FRAMES = ',0,10,0,0,99,0,0,0\n"Load,200,20,100,300,99,0,1,0\n,200,40,500,300,99,1,0,1,2,1000\n'
CLOSING = (
    f'{HEADER},LevelStreaming/NumLevelsLoading,PhysicalUsedMB\n[HasHeaderRowAtEnd],1,[commandline]," -a="b"\n'
)


def test_a_whole_capture(files):
    route = files.route(f"{HEADER}\n{FRAMES}{CLOSING}")
    assert route.time_s.tolist() == [0, 0.01, 0.03]
    assert route.position.tolist() == [[1, 2, 3], [1, 2, 3], [5, 2, 3]]
    assert (route.yaw_deg.tolist(), route.pitch_deg.tolist()) == ([90, 90, 0], [0, 0, 45])
    assert route.measured["frame_ms"].tolist() == [10, 20, 40]
    assert route.measured["levels_loading"].tolist() == [0, 0, 2]
    assert route.measured["memory_mb"] == pytest.approx([0, 0, 1048.576])
    assert files.noted("1 frames have no camera position")


def test_a_capture_cut_by_a_crash(files):
    assert len(files.route(f"{HEADER}\n{FRAMES},200,16,50").time_s) == 3
    assert files.noted("left out line 5")


def test_a_capture_that_a_spreadsheet_saved(files):
    route = files.route('Run 3\nFrameTime,EVENTS,View/PosX,View/PosY,View/PosZ\n8,"a,b","1,250.5",0,0\n')
    assert route.position.tolist() == [[12.505, 0, 0]]


def test_a_spreadsheets_totals_are_no_frame(files):
    with pytest.raises(InputError, match="line 4: this is a row of totals"):
        files.route("EVENTS,FrameTime,View/PosX,View/PosY,View/PosZ\n,8,1,0,0\n,9,2,0,0\nTotal,17,,,\n")


def test_a_table_with_like_headers_is_no_capture(files):
    assert files.route("t,x,y,FrameTime,Events\n0,100,0,16,\n").position.tolist() == [[100, 0, 0]]


def test_bookmarks(files):
    text = "# tour\nBugItGo 0 0 200 350 90 0\n\nthe gate\nLog: BUGITGO 3000 4000 200 5 -45 0 // north\n"
    route = files.route(text, speed_m_s=25)
    assert (route.time_s.tolist(), route.position.tolist()) == ([0, 2], [[0, 0, 2], [30, 40, 2]])
    assert (route.yaw_deg.tolist(), route.pitch_deg.tolist()) == ([90, -45], [-10, 5])
    assert files.noted("left out line 4")
    assert files.route(text + "bugitgo 0 0 0\n").yaw_deg is None
    assert files.noted("only some bookmarks have a rotation")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("EVENTS,FrameTime\n,16\n", "line 1: this capture has no View/PosX"),
        (f"{HEADER}\n", "line 1: expected frames"),
        (f"{HEADER}\n{FRAMES.replace(',20,', ',-20,')}{CLOSING}", "line 3: FrameTime is '-20'"),
        (f"{HEADER}\n{FRAMES}{CLOSING}{FRAMES}", "line 7: expected no frames after"),
        (f"{HEADER}\n{FRAMES}{HEADER}\n", "line 4: found 11 cells"),
        ("BugItGo 0 0 0\nBugItGo 1 2\n", "line 2: found '1 2'; expected BugItGo X Y Z"),
        ("BugItGo 0 0 nan\n", "line 1: found '0 0 nan'"),
    ],
)
def test_refusals(files, text, message):
    with pytest.raises(InputError, match=message):
        files.route(text)


places = st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 3), min_size=1, max_size=5)


@settings(deadline=None, max_examples=30)
@given(places, st.permutations(range(4)))
def test_captured_positions_come_back_in_any_column_order(files, points, order):
    rows = [("View/PosX", "View/PosY", "View/PosZ", "FrameTime"), *((*point, 250) for point in points)]
    route = files.route(
        "EVENTS" + "".join("".join(f",{row[index]}" for index in order) + "\n" for row in rows), verbatim=True
    )
    assert route.position.tolist() == (np.array(points) / 100).tolist()
    assert route.time_s.tolist() == [frame / 4 for frame in range(len(points))]


@settings(deadline=None, max_examples=30)
@given(places)
def test_bookmarks_are_passed_at_the_speed(files, points):
    route = files.route("".join("BugItGo {} {} {}\n".format(*point) for point in points), speed_m_s=4)
    assert route.position.tolist() == (np.array(points) / 100).tolist()
    assert np.diff(route.time_s) == pytest.approx(
        np.linalg.norm(np.diff(points, axis=0), axis=1) / 400, abs=1e-9
    )


def test_the_engines_reply_is_no_bookmark(files):
    assert len(files.route("BugItGo 0 0 2\nLog: BugItGo to: X=0 Y=0 Z=2\nBugItGo 100 0 2\n").time_s) == 2
