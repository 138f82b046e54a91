"""A report: one self-contained HTML file of sections. All text is escaped, so blocks take no markup.

page = Page("city", "a line under the title", [Section("Memory", ["A sentence.", table, drawing])])
write_page(page, folder)
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from wayfar.plots.gnuplot import Drawing
from wayfar.report.text import Value, numeric_columns, shown

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    caption: str = ""
    marks: Sequence[str] = ()  # for each row: "good", "bad" or ""


@dataclass(frozen=True)
class Tiles:
    """Headline figures, each a label, a value and a mark as in Table."""

    tiles: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


Block = str | Table | Tiles | Bullets | Code | Drawing  # a str is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]  # with none, the section is left out
    folded: bool = False


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]


def _inlined(drawing: Drawing) -> Markup:
    """Every SVG of gnuplot's has the same ids, so each gets its drawing's name before them."""
    root = ElementTree.fromstring(drawing.svg)
    for element in root.iter():
        # HTML knows SVG's names without namespaces.
        element.tag = element.tag.rpartition("}")[2]
        for key, value in element.items():
            if key == "id":
                element.set(key, f"{drawing.name}-{value}")
            elif key.endswith("href"):
                del element.attrib[key]
                element.set("href", value.replace("#", f"#{drawing.name}-", 1))
            elif "url(#" in value:
                element.set(key, value.replace("url(#", f"url(#{drawing.name}-"))
        # These would show as tooltips, such as "gnuplot_plot_1".
        if len(element):
            element[:] = [child for child in element if not child.tag.endswith(("}title", "}desc"))]
    root.attrib |= {"role": "img", "aria-label": drawing.title}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def page_html(page: Page) -> str:
    environment = Environment(
        loader=PackageLoader("wayfar.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "inlined": _inlined,
        "kind": lambda block: type(block).__name__,
        "numeric_columns": numeric_columns,
        "shown": shown,
    }
    return environment.get_template("page.html").render(page=page)


def write_page(page: Page, folder: Path) -> None:
    """Writes report.html in `folder`, which `output.staged` gave."""
    (folder / REPORT_FILE).write_text(page_html(page), encoding="utf-8", errors="replace")
