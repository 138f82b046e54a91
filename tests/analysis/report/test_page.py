import csv

from drawing import HOSTILE, Html

from wayfar.output import write_csv
from wayfar.report.page import Bullets, Code, Page, Section, Table, Tiles, page_html, text_table
from wayfar.report.plots.gnuplot import Figure, render


def drawing(name):
    figure = Figure(name, HOSTILE, HOSTILE)
    figure.panel().points([0, 1], [0, 1], HOSTILE)
    return render(figure)


def test_every_block_keeps_markup_as_text():
    table = Table([HOSTILE], [[HOSTILE]], HOSTILE, [HOSTILE])
    blocks = [HOSTILE, table, Tiles([(HOSTILE,) * 3]), Bullets([HOSTILE]), Code(HOSTILE), drawing("a")]
    html = Html(page_html(Page(HOSTILE, HOSTILE, [Section(HOSTILE, blocks)])))
    assert "script" not in html.tags
    assert html.text.count("<script>") == 16


def test_inlined_drawings_share_no_id_and_keep_their_links():
    html = Html(page_html(Page("", "", [Section("", [drawing("a"), drawing("b")])])))
    ids = [value for name, value in html.attributes if name == "id"]
    links = {value for name, value in html.attributes if name == "href"}
    assert len(ids) == len({*ids})
    assert {"#a-gpPt6", "#b-gpPt6"} <= links <= {f"#{name}" for name in ids}


def test_a_terminal_table_aligns_numbers_and_drops_control_characters():
    text = text_table([["a\n\x1b", 1234.5], ["b", 0.5]], ["name", "n"])
    assert text.splitlines() == ["name      n", "a     1,234", "b       0.5"]


def test_a_spreadsheet_runs_no_text_and_keeps_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["@a"], [[HOSTILE], ["\t-2+3"], [-2], ["plain"]])
    with (tmp_path / "a.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'@a", f"'{HOSTILE}", "'\t-2+3", "-2", "plain"]
