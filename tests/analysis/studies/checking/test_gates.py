import pytest
from in_process import wayfar, write_street

from wayfar.results.gates import judge
from wayfar.schema.gates import Gate


@pytest.mark.parametrize(
    ("metric", "keys", "before", "passing", "failing"),
    [
        ("pops", {"regress_pct": 5}, 100, [0, 105], [106]),
        ("pops", {"regress_pct": 5}, 0, [0], [1]),
        ("pops", {"regress_abs": 2}, 100, [102], [103]),
        ("pops", {"regress_pct": 5, "regress_abs": 2}, 10, [12], [13]),
        ("pops", {"regress_pct": 5, "regress_abs": 2}, 100, [105], [106]),
        ("pops", {"regress_pct": 5, "min": 50, "max": 101}, 100, [50, 101], [49, 102]),
        ("cache_hits", {"regress_pct": 5}, 100, [95, 999], [94]),
        ("frames", {"regress_pct": 5}, 100, [95, 105], [94, 106]),
        ("read_mb", {"regress_pct": 0}, 0.3, [0.1 + 0.2], [0.300001]),
    ],
)
def test_regressions(metric, keys, before, passing, failing):
    for value in passing + failing:
        (verdict,) = judge({metric: Gate(**keys)}, {metric: value}, {metric: before}).verdicts
        assert verdict.passed == (value in passing)


def test_a_plain_summary_is_judged_by_limits_alone():
    gates = {"pops": Gate(regress_pct=0), "new_pops": Gate(max=0), "loads": Gate(max=1, regress_abs=9)}
    judgement = judge(gates, {"pops": 5, "loads": 2})
    (verdict,) = judgement.verdicts
    assert judgement.unjudged == [*gates]
    assert (verdict.metric, verdict.passed, verdict.expected) == ("loads", False, "at most 1")


@pytest.mark.parametrize(
    ("gates", "words"),
    [
        ("", "nothing to check"),
        ("pops = {}", "expected a number"),
        ("popz = { max = 1 }", "did you mean pops"),
        (
            "pops = { regress_pct = 1 }\nnew_pops = { max = 0 }",
            "Record it: wayfar check street.toml --update",
        ),
        ("pops = { regress_pct = -1 }", "gates.pops.regress_pct"),
        ("pops = { regress_abs = nan }", "gates.pops.regress_abs"),
        ("pops = { max = 1, above_px = 3 }", "above_px has no effect"),
        ("new_pops = { regress_pct = 3 }", "regress_pct has no effect"),
    ],
)
def test_what_cannot_be_judged_is_an_error(gates, words):
    assert words in wayfar("check", write_street(gates), status=2).err
