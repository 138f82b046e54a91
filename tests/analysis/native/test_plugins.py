import subprocess
import textwrap

import pytest
from running import PLAIN, ROOT, draft, events, summary

import wayfar
from wayfar.errors import InputError
from wayfar.native.playing import Options, play
from wayfar.native.simulator import Simulator

EXAMPLES = ROOT / "lib/examples"
DISK = {"platform.stages.read.fixed_ms": 200, "policy.budget.max_loads": 2, "view.distance_m": 110}


@pytest.fixture(scope="module")
def lookahead(tmp_path_factory):
    library = tmp_path_factory.mktemp("plugin") / "lookahead.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{ROOT}/lib/include", EXAMPLES / "lookahead.c", "-o", library],
        check=True,
    )
    return library


@pytest.fixture
def plugin(tmp_path):
    def write(body):
        header = "import numpy as np\nimport wayfar\nclass Mine(wayfar.Plugin):\n"
        (tmp_path / "mine.py").write_text(header + textwrap.indent(textwrap.dedent(body), "    "))
        return tmp_path / "mine.py"

    return write


def with_plugin(file, *changes, base=PLAIN):
    scenario = draft(base, *changes).with_plugins([file]).resolve()
    return play(Simulator().prepare(scenario), Options(validate=True))


def test_a_c_plugin_predicts_and_its_parameters_are_keys(lookahead):
    idle = with_plugin(lookahead, DISK, {"policy.plugins.lookahead": {"lead_s": 0, "behind_factor": 1}})
    assert idle == summary(PLAIN, DISK)
    assert with_plugin(lookahead, DISK)["missing_object_s"] < idle["missing_object_s"] / 10


def test_python_predicts_as_c_does(lookahead, plugin):
    twin = plugin("""
        def predict(self, now_s, viewers):
            for index, ahead in enumerate(viewers["position"] + 2 * viewers["velocity"]):
                yield wayfar.Prediction(ahead, 2, index, shows=False)
    """)
    assert with_plugin(twin, DISK) == with_plugin(
        lookahead, DISK, {"policy.plugins.lookahead.behind_factor": 1}
    )


def test_the_python_example_sets_ranges():
    assert with_plugin(
        EXAMPLES / "heavy_first.py", {"policy.plugins.heavy_first.light_range_share": 0.5}
    ) == summary(PLAIN, {"policy.grids.main.range_m": 60})


def test_rank_decides_the_order_and_is_called_in_batches(plugin):
    file = plugin("""
        def rank(self, cells):
            assert len(cells) == 9 or getattr(self, "begun", False)
            self.begun = True
            cells["score"] = -cells["center"][:, 0]
    """)
    result = wayfar.run(draft(PLAIN, DISK).with_plugins([file]).resolve())
    assert events(result, "load", "cell_x")[:9] == [1] * 3 + [0] * 3 + [-1] * 3


def test_evict_decides_what_stays(plugin):
    file = plugin('def evict(self, cells):\n    cells["score"] = cells["cell"]["y"]')
    result = wayfar.run(
        draft(PLAIN, {"policy.budget.memory_mb": 3, "duration_s": 0.1}).with_plugins([file]).resolve()
    )
    held = set(events(result, "loaded", "cell_x", "cell_y")) - set(
        events(result, "unload", "cell_x", "cell_y")
    )
    assert {y for x, y in held} == {-1}


def test_the_core_keeps_its_rules_whatever_a_plugin_returns(plugin):
    file = plugin("""
        def __init__(self):
            self.random = np.random.default_rng(1)
        def noise(self, count):
            return self.random.choice([np.nan, np.inf, -np.inf, -5, 0, 300, 1e300], count)
        def predict(self, now_s, viewers):
            return [(self.noise(3), -1, viewer, True) for viewer in range(-1, 3)] * 100
        def ranges(self, cells):
            cells["range_m"] = self.noise(len(cells))
        def rank(self, cells):
            cells["score"], cells["bytes"] = self.noise(len(cells)), 0
        evict = rank
    """)
    result = with_plugin(
        file, {"policy.budget.memory_mb": 40, "duration_s": 1, "start": "cold"}, base="quadtree"
    )
    assert 30 < result["peak_memory_mb"] <= 40


@pytest.mark.parametrize(
    "body", ["def rank(self, cells):\n    1 / 0", "def __init__(self):\n    1 / 0\nrank = None", "1 / 0"]
)
def test_an_exception_comes_with_its_own_traceback(plugin, body):
    with pytest.raises(InputError, match=r'(?s)mine\.py", line \d.*1 / 0.*ZeroDivisionError') as raised:
        with_plugin(plugin(body))
    assert "in_python.py" not in str(raised.value)


def test_a_scenario_or_a_record_never_loads_code(plugin, tmp_path):
    file = plugin("weight = 1\ndef rank(self, cells):\n    pass")
    first = wayfar.run(wayfar.load("radius", plugins=[file]), tmp_path)
    with pytest.raises(InputError, match="never loads code"):
        wayfar.run(wayfar.load(tmp_path / "run.h5"))
    assert "weight = 1" in first.scenario
    assert wayfar.run(wayfar.load(tmp_path / "run.h5", plugins=[file])).summary == first.summary


def test_bad_plugins_and_keys_are_named(lookahead, plugin, tmp_path):
    (tmp_path / "text.so").write_text("no library")
    with pytest.raises(InputError, match=r"text\.so: expected a \.py file, or a shared library"):
        with_plugin(tmp_path / "text.so")
    with pytest.raises(InputError, match="expected one subclass"):
        with_plugin(plugin("pass"))
    with pytest.raises(InputError, match=r"lookahead\.lead: unknown key; did you mean lead_s"):
        with_plugin(lookahead, {"policy.plugins.lookahead.lead": 1})


def test_a_hook_may_return_its_scores_and_whole_parameters_stay_whole(plugin):
    cold = DISK | {"start": "cold"}
    returning = with_plugin(
        plugin("n = 1\ndef rank(self, cells): return -cells['score'] * len(range(self.n))"), cold
    )
    assert returning == with_plugin(plugin("def rank(self, cells): cells['score'] *= -1"), cold)
    assert returning != summary(PLAIN, cold)


def test_a_plugin_prints_to_standard_error(plugin, capsys):
    with_plugin(plugin("def rank(self, cells): print('hello')"))
    printed = capsys.readouterr()
    assert "hello" in printed.err and not printed.out


def test_the_api_takes_a_class():
    class Short(wayfar.Plugin):
        range_m = 1.0

        def ranges(self, cells):
            return self.range_m

    def loads(range_m):
        keys = {"duration_s": 1, "policy.plugins.Short.range_m": range_m}
        return wayfar.run(wayfar.load("radius", keys, plugins=[Short])).summary["loads"]

    assert loads(1) < loads(1000)
    with pytest.raises(InputError, match="expected a plug-in's file, or a subclass"):
        wayfar.load("radius", plugins=[Short()])
