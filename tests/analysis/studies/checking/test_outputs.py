from pathlib import Path
from xml.etree import ElementTree

import pytest
from in_process import HOUSES, wayfar, write_street
from markdown_it import MarkdownIt

import wayfar as api
from wayfar.native.metrics import flattened, metric_named
from wayfar.studies.checking.places import worst_place

HOSTILE = "<b>|*a* _b_ [c](d) `e` ]]> &amp; @team \x1b[31m"


def test_vary_makes_a_case_of_each_combination():
    street = write_street("peak_memory_mb = { max = 7 }")
    axes = "--vary=policy.grids.main.range_m=220,440", "--vary=platform=ideal,nvme"
    done = wayfar("check", street, *axes, "--json", status=1).json
    assert (done["passed"], done["failed"]) == (2, 2)
    assert [case["name"] for case in done["cases"] if case["passed"]] == [
        f"street platform={name} policy.grids.main.range_m=220" for name in ("ideal", "nvme")
    ]


def test_the_share_that_routes_came_near():
    street = write_street("hitches = { max = 0 }", [*HOUSES, "sky,0,0,0,32000,1"])
    routes = "sources.player.path=[[0,50],[1000,50]],[[1900,50],[1900,70]]"
    done = wayfar("check", street, "--json", vary=routes).json
    assert [case["near_share"] for case in done["cases"]] == [13 / 20, 4 / 20]
    assert done["together"][0]["near_share"] == 17 / 20
    out = wayfar("check", street, vary=routes).out
    assert "near 65% of the world" in out and "near 85% of it" in out


@pytest.mark.parametrize(("size_m", "share"), [(1000, 4 / 100), ("inf", None)])
def test_terrain_is_measured_by_its_cells(size_m, share):
    changes = {
        "world": f"{{ objects.enabled = false, terrain = {{ bytes_per_m2 = 1, size_m = {size_m} }} }}",
        "sources.player.path": "[[0, 0]]",
        "duration_s": 0.1,
        "policy.grids.main.range_m": 10,
    }
    done = wayfar("check", write_street("hitches = { max = 0 }"), "--json", set=changes)
    assert done.json["cases"][0]["near_share"] == share


def test_junit_and_markdown_keep_names_as_text():
    gates = "new_pops = { max = 0 }\nhitches = { max = 0 }"
    wayfar("check", write_street(gates), "--update", baseline="b.json")
    street = write_street(gates, [*HOUSES, f"{HOSTILE},850,50,30,60,1"])
    done = wayfar("check", street, baseline="b.json", junit="ci/j.xml", markdown="m.md", status=1)
    shown = HOSTILE.replace("\x1b", " ")
    assert shown in done.out

    root = ElementTree.parse("ci/j.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("4", "1")
    assert shown in root.find("testsuite/testcase[@name='new_pops']/failure").text

    html = MarkdownIt().enable("table").render(Path("m.md").read_text())
    page = ElementTree.fromstring(f"<body>{html}</body>")
    assert [cell.text for cell in page.iterfind(".//tbody/tr/td[1]")] == [
        "new_pops",
        "hitches",
        "timeouts",
        "near_share",
    ]
    assert shown in page.find(".//li/strong").tail.replace("\u2060", "")
    assert "@team" not in html


def test_reports_are_written_again():
    street = write_street("hitches = { max = 0 }")
    wayfar("check", street, junit="j.xml", markdown="m.md")
    wayfar("check", street, junit="j.xml", markdown="m.md", set={"gates.loads.max": 1}, status=1)
    assert ElementTree.parse("j.xml").getroot().get("failures") == "1"


@pytest.mark.parametrize("option", ["junit", "markdown"])
def test_a_report_never_replaces_another_file(option):
    street = write_street("hitches = { max = 0 }")
    before = street.read_text()
    assert "will not overwrite" in wayfar("check", street, status=2, **{option: street}).err
    assert street.read_text() == before
    assert (
        "different files" in wayfar("check", street, "--update", baseline="x", status=2, **{option: "x"}).err
    )


def test_every_metric_that_can_grow_worse_has_a_place():
    changes = {
        "platform": {"stages": {"read": {"fixed_ms": 900}}, "main": {"activate_cell_ms": 90}},
        "policy.origin": {"threshold_m": 300, "quantum_m": 100},
        "policy.grids.main.range_m": 60,
    }
    record = api.run(api.load(write_street(), changes))
    values = flattened(record.summary)
    grown = [name for name, value in values.items() if value and metric_named(name).worse > 0]
    assert len(grown) > 20
    assert [name for name in grown if not worst_place(record, name, None)] == []
