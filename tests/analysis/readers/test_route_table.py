import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError

FLEET = "t,x,y,source\n10,1,0,bus\n14,5,0,tram\n12,2,0,bus\n15,6,0,tram\n"


def timed(*times, header="t"):
    return f"{header},x,y\n" + "".join(f'"{time}",0,0\n' for time in times)


def test_a_game_s_own_log(files):
    text = "Time,X,Y,Z,Yaw,Pitch (rad)\n5,100,200,300,90,0\n7,0,0,0,0,6\n"
    route = files.route(text, up="y", unit="cm", yaw="x_to_z", pitch="up")
    assert route.time_s.tolist() == [0, 2]
    assert route.position.tolist() == [[1, 3, 2], [0, 0, 0]]
    assert route.yaw_deg.tolist() == [90, 0]
    assert route.pitch_deg == pytest.approx([0, -16.2253], abs=1e-4)


def test_compass_bearings(files):
    route = files.route("t,x,y,bearing\n0,0,0,0\n1,0,0,90\n", columns={"compass_deg": "bearing"})
    assert route.yaw_deg.tolist() == [90, 0]


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (timed(1726962106112, 1726962196112), "ms"),
        (timed(1726962106112, 1726962196112), None),
        (timed(0, 90e6), "us"),
        (timed(0, 90e9), "ns"),
        (timed(1, 2.5), "min"),
        (timed(0, 0.025), "h"),
        (timed(45000.5, 45000.5 + 90 / 86400), "d"),
        (timed(0, 90000, header="Time (ms)"), "s"),
        (timed("2024-02-29 23:59:00", "2024-03-01T00:00:30.000"), "s"),
        (timed("2024-03-31T01:59:00+01:00", "2024-03-31T03:00:30+02:00"), "s"),
        (timed("31.01.2024 23:59:00", "01.02.2024 00:00:30"), "s"),
        (timed("1/2/2024 11:59:00 AM", "1/2/2024 12:00:30 PM"), "s"),
        (timed("9:59:00", "10:00:30"), "s"),
        (timed("00:10.5", "01:40.5"), "s"),
    ],
)
def test_ways_to_write_ninety_seconds(files, text, unit):
    assert files.route(text, time_unit=unit).time_s == pytest.approx([0, 90])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (timed(0, 2, 1.5), "line 4: time runs backwards by 0.5 s"),
        (FLEET + "11,0,0,bus\n", "line 6: time runs backwards"),
        (FLEET + "20,0,0,\n", "line 6: source is empty"),
        (timed(0, 2e7), "line 3: .* expected at most 1e.07 s"),
        (timed(45000.5, 45000.51), "line 2: .* a spreadsheet's dates"),
        (timed("01/02/2024 23:59:00", "02/02/2024 00:01:00"), "line 3: .* day and month could be either"),
        (timed("2024-01-01 10:00:00", "soon"), "line 3: t is 'soon'"),
        (timed("12:30", "12:31"), "line 2: t is '12:30'"),
        ("frame,x,y\n0,0,0\n", 'line 1: expected the columns .* columns = { t = "..." }'),
    ],
)
def test_refusals_name_the_line_and_cause(files, text, message):
    with pytest.raises(InputError, match=message):
        files.routes(text)


def test_speed_times_only_a_file_without_times(files):
    assert files.route("x,y,z\n0,0,0\n3,0,4\n", speed_m_s=2).time_s.tolist() == [0, 2.5]
    assert files.route(timed(0, 7), speed_m_s=2).time_s.tolist() == [0, 7]
    assert files.noted("speed_m_s is not used")


def test_all_sources_stay_in_step(files):
    routes = files.routes(FLEET)
    assert {name: route.time_s.tolist() for name, route in routes.items()} == {
        "player": [0, 2],
        "player.tram": [0, 4, 5],
    }
    assert routes["player.tram"].position[:, 0].tolist() == [5, 5, 6]


def test_one_source_by_key_or_by_name(files):
    for route in (files.route(FLEET, source="tram"), files.route(FLEET, name="tram")):
        assert (route.time_s.tolist(), route.position[:, 0].tolist()) == ([0, 1], [5, 6])
    assert files.route(FLEET.replace("tram", "14"), source=14).position[0, 0] == 5
    with pytest.raises(InputError, match="did you mean tram"):
        files.route(FLEET, source="trams")


def test_geographic_files_share_the_world_s_frame(files):
    world = files.objects("lon,lat,size\n179.99,0,0\n-179.99,0,0\n")
    route = files.route("t,Longitude,Latitude,z\n0,180,0,5\n100,-179.99,0.01,5\n", world=world)
    # A hundredth of a degree at the equator of WGS 84.
    assert world.low[:, 0] == pytest.approx([-1113.195, 1113.195], abs=0.01)
    assert route.position.ravel() == pytest.approx([0, 0, 5, 1113.195, 1105.743, 5], abs=0.01)


def test_a_geographic_route_in_a_plain_world_is_centred(files):
    route = files.route("t,lon,lat\n0,10,0\n1,10.02,0\n", world=files.objects("x,y\n0,0\n"))
    assert route.position[:, 0] == pytest.approx([-1113.195, 1113.195], abs=0.01)
    assert files.noted("the world has no longitude and latitude")


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.floats(0, 1e7), st.floats(-1e10, 1e10), st.sampled_from("abc")), max_size=8))
def test_every_sample_reaches_its_source_exactly(files, samples):
    samples = [(0.0, 0.0, source) for source in "abc"] + sorted(samples)
    rows = "".join(f"{t!r},{x!r},0,{source}\n" for t, x, source in samples)
    routes = files.routes(f"t,x,y,source\n{rows}", verbatim=True)
    for source, route in zip("abc", routes.values(), strict=True):
        expected = [(t, x) for t, x, owner in samples if owner == source]
        assert list(zip(route.time_s, route.position[:, 0], strict=True)) == expected


@pytest.mark.parametrize(
    "times",
    [
        ("23:59:59", "00:00:00.5"),
        ("14.03.2024 12:59:55,5", "14.03.2024 12:59:57,0"),
        ("2024.03.14-12.59.59:000", "2024.03.14-13.00.00:500"),
    ],
)
def test_more_spellings_of_time(files, times):
    assert files.route("t;x;y\n{};0;0\n{};1;0\n".format(*times)).time_s.tolist() == [0, 1.5]


def test_sources_under_another_header_are_refused(files):
    rows = "".join(f"{t},{t},0,a\n{t},{t},500,b\n" for t in range(4))
    with pytest.raises(InputError, match=r"several sources.*columns\.source"):
        files.route(f"t,x,y,player\n{rows}")
    files.routes(f"t,x,y,source\n{rows}", name="a")
    assert files.notes == ["input.txt: left out the source b, for want of a table under [sources]"]
