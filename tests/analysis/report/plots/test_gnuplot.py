import numpy as np
import pytest
from drawing import HOSTILE, svg_texts
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfar.errors import InputError
from wayfar.report.plots.gnuplot import Figure, render
from wayfar.report.plots.series import extremes, peaks, stretches
from wayfar.text import printable, round_up


def everywhere(text):
    figure = Figure("test", text)
    figure.panel(text, text, text).line([0, 1], [0, 1], text).level(0.5, text).label(0.5, 0.5, text).tics(
        "x", [(0.5, text)]
    )
    return svg_texts(render(figure).svg)


def test_a_hostile_name_is_shown_and_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, shown = everywhere(HOSTILE), printable(HOSTILE).replace("]]>", "]] >")
    assert texts.count(shown) == 7
    assert f"{shown[:45]}..." in texts
    assert not [*tmp_path.iterdir()]


def test_a_long_tic_is_cut_between_letters():
    assert f"ab{'仙' * 14}..." in everywhere(f"ab{'仙' * 30}")


@settings(max_examples=15, deadline=None)
@given(st.text(st.characters() | st.sampled_from("\"'`\n\\%<>&]@$"), max_size=12))
def test_any_name_gives_a_whole_picture(text):
    assert any(shown.startswith("name") for shown in everywhere(f"name{text}"))


def test_without_gnuplot_the_error_names_the_package(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="gnuplot-nox"):
        everywhere("name")


def test_reduction_keeps_every_pixels_extremes():
    y = np.random.default_rng(1).normal(size=100_000)
    x, kept = extremes(np.arange(len(y)), y, 100)
    assert len(x) <= 202
    assert (np.diff(x) > 0).all()
    assert {*y.reshape(100, -1).max(axis=1), *y.reshape(100, -1).min(axis=1)} <= {*kept}


def test_reduction_keeps_gaps():
    y = np.where(np.arange(10_000) // 1000 == 4, np.nan, 1)
    x, kept = extremes(np.arange(len(y)), y, 50)
    assert {*(x[np.isnan(kept)] // 1000)} == {4}


def test_peaks_stretches_and_rounding():
    assert peaks(np.arange(6), np.array([1, 5, 2, 0, 0, 3]), 2).tolist() == [1, 5]
    assert [ends.tolist() for ends in stretches(np.array([1, 1, 0, 1], np.uint8))] == [[0, 3], [1, 3]]
    assert [round_up(value) for value in (0.1234, 4000, 991)] == [0.13, 4000, 1000]
