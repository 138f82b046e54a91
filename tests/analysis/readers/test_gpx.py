import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError

STEP_M = 11.13195  # 0.0001 degrees along the equator


def point(step, second=None, elevation=None, tag="trkpt"):
    inner = "" if elevation is None else f"<ele>{elevation}</ele>"
    if second is not None:
        inner += f"<time>{np.datetime64('2024-01-01T00:00:00') + np.timedelta64(second, 's')}Z</time>"
    return f'<{tag} lat="0" lon="{step / 10000:.4f}">{inner}</{tag}>\n'


def track(*segments, name="walk"):
    return (
        f"<trk><name>{name}</name>"
        + "".join(f"<trkseg>{''.join(run)}</trkseg>" for run in segments)
        + "</trk>"
    )


def gpx(*parts):
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">\n{"".join(parts)}</gpx>'


def test_gaps_and_jumps_are_teleports(files):
    samples = [(0, 0), (1, 1), (2, 2), (3, 3600), (4, 3601), (900, 3602), (901, 3603)]
    route = files.route(gpx(track([point(*sample) for sample in samples])))
    assert route.time_s.tolist() == [0, 1, 2, 2, 3, 3, 4]
    assert files.noted("the first ends at line 5") and files.noted("the first ends at line 7")


def test_tracks_play_in_order_unless_one_is_picked(files):
    text = gpx(track([point(0, 50), point(1, 52)], []), track([point(5, 0), point(6, 3)], name="ride"))
    assert files.route(text).time_s.tolist() == [0, 2, 2, 5]
    assert files.route(text, source="ride").time_s.tolist() == [0, 3]
    with pytest.raises(InputError, match="did you mean ride"):
        files.route(text, source="rid")


def test_a_route_with_no_times_goes_at_a_speed(files):
    text = gpx(point(9, tag="wpt"), "<rte>", point(0, tag="rtept"), point(1, tag="rtept"), "</rte>")
    assert files.route(text, speed_m_s=2).time_s == pytest.approx([0, STEP_M / 2])
    assert files.route(text).time_s == pytest.approx([0, STEP_M / 10])
    assert files.noted("assumed 10 m/s") and files.noted("leaves out <wpt>")


def test_elevations_keep_to_the_ground_unless_the_world_has_them(files):
    text = gpx(track([point(0, 0, 400), point(1, 1), point(2, 2, 410)]))
    assert files.route(text, world=files.objects("lon,lat\n0,0\n")).position[:, 2].tolist() == [0, 0, 0]
    hills = files.objects("lon,lat,z\n0,0,395\n")
    assert files.route(text, world=hills).position[:, 2].tolist() == [400, 405, 410]


@pytest.mark.parametrize(("second", "message"), [(None, "expected a time"), (4, "time runs backwards")])
def test_faulty_times_are_refused_unless_there_is_a_speed(files, second, message):
    text = gpx(track([point(0, 5), point(1, second)]))
    with pytest.raises(InputError, match=f"line 3: {message}"):
        files.route(text)
    assert files.route(text, speed_m_s=1).time_s == pytest.approx([0, STEP_M])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (gpx(), {}, "has no points"),
        (gpx("<trk>"), {}, "expected GPX.*line 2"),
        (gpx(track([point(0).replace('lat="0"', 'lat="95"')])), {}, "line 2: expected lat from -90 to 90"),
        (gpx(track([point(0)])), {"up": "y"}, "`up` does not apply"),
    ],
)
def test_refusals(files, text, keys, message):
    with pytest.raises(InputError, match=message):
        files.route(text, **keys)


@settings(deadline=None, max_examples=30)
@given(st.lists(st.lists(st.integers(0, 179), min_size=1, max_size=4), min_size=1, max_size=4))
def test_only_travel_within_segments_takes_time(files, segments):
    # No step reaches the 2 km from which it could be a jump.
    route = files.route(gpx(track(*(map(point, steps) for steps in segments))), speed_m_s=1)
    assert len(route.time_s) == sum(map(len, segments))
    assert route.time_s[-1] == pytest.approx(STEP_M * sum(abs(np.diff(steps)).sum() for steps in segments))


def test_a_gap_in_a_short_track_and_a_jump_with_no_times(files):
    assert files.route(gpx(track([point(0, 0), point(1, 10), point(1000, 7210)]))).time_s.tolist() == [
        0,
        10,
        10,
    ]
    route = files.route(gpx(track([point(step) for step in (0, 1, 1000, 1001)])), speed_m_s=STEP_M)
    assert route.time_s == pytest.approx([0, 1, 1, 2])
