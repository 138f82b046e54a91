import numpy as np
import pytest

import wayfar
from wayfar.native.fresh_routes import FRESH_ROUTES, on_fresh_route
from wayfar.native.playing import play
from wayfar.native.simulator import Simulator

SMALL = {"world.objects.count": 500}


def camera(setup):
    return next(iter(setup.routes.values())).samples.copy()


@pytest.mark.parametrize("name", FRESH_ROUTES)
@pytest.mark.parametrize(("example", "values"), [("town.toml", {}), ("wilderness", SMALL), ("planet", {})])
def test_another_way_as_long_and_as_fast_in_the_same_world(town, example, values, name):
    simulator, scenario = Simulator(), wayfar.load(example, values)
    tuned_on = simulator.prepare(scenario)
    fresh = on_fresh_route(simulator.prepare(scenario), name)
    before, after = camera(tuned_on), camera(fresh)
    assert fresh.world is tuned_on.world
    assert not np.allclose(before["position"], after["position"])
    assert after["time_s"][[0, -1]] == pytest.approx(before["time_s"][[0, -1]])
    lengths = [np.linalg.norm(np.diff(each["position"], axis=0), axis=1).sum() for each in (before, after)]
    assert lengths[1] == pytest.approx(lengths[0])
    assert camera(simulator.prepare(scenario)).tobytes() == before.tobytes()


@pytest.mark.parametrize("name", FRESH_ROUTES)
def test_routes_stay_in_the_world(town, name):
    setup = on_fresh_route(Simulator().prepare(wayfar.load("town.toml")), name)
    ground = camera(setup)["position"][:, :2]
    assert (ground >= np.array(setup.bounds[0][:2]) - 1e-6).all()
    assert (ground <= np.array(setup.bounds[1][:2]) + 1e-6).all()


def test_a_still_viewer_moves(town):
    scenario = wayfar.load("city", SMALL | {"sources.player.path": [[0, 0, 2]], "duration_s": 1})
    moved = camera(on_fresh_route(Simulator().prepare(scenario), "turned left"))
    assert np.linalg.norm(moved["position"][0]) > 100


def test_a_screen_stays_with_its_teleport(town):
    legs = {
        "jump": {"kind": "teleport", "to": [100, 900, 2], "screen": True},
        "wait": {"kind": "hold", "duration_s": 5},
    }
    setup = on_fresh_route(
        Simulator().prepare(wayfar.load("town.toml", {"sources.player.legs": legs})), "reversed"
    )
    assert setup.actions["sources.player.legs.jump"]["at_s"] == 5
    assert play(setup)["unready_s"] == 0
