"""What the reports of compare, sweep and tune share. One outline serves the page and the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wayfar.plots.gnuplot import Figure
from wayfar.report.page import Block, Bullets, Code, Table
from wayfar.report.text import printable, text_table
from wayfar.studies.results import CSV_FILE, Study

HEADLINE_METRICS = ("peak_memory_mb", "missing_object_s", "pops", "hitches", "unready_s", "ready_s")
_MOST_FAILURES = 10


@dataclass(frozen=True)
class Part:
    title: str
    blocks: Sequence[Block | Figure]
    folded: bool = False  # on the page; and it is not printed


@dataclass(frozen=True)
class Outline:
    title: str
    subtitle: str
    parts: Sequence[Part]


def shown_metrics(study: Study) -> list[str]:
    return [*dict.fromkeys([*study.aims, *HEADLINE_METRICS])]


def trade_off_axes(study: Study) -> list[str]:
    """The first two aims, or one and a headline metric. Memory runs across, as in every other report."""
    return sorted(shown_metrics(study)[:2], key=lambda metric: metric != HEADLINE_METRICS[0])


def failures_part(study: Study) -> Part:
    rows: dict[str, list[int]] = {}
    for number, row in enumerate(study.rows, 1):
        if row["error"]:
            rows.setdefault(row["error"], []).append(number)
    errors = [
        f"row {first}{f' and {len(rest):,} more' * bool(rest)}: {error}"
        for error, (first, *rest) in rows.items()
    ]
    summary = f"{sum(map(len, rows.values())):,} of {len(study.rows):,} runs failed; see {CSV_FILE}."
    return Part("Failed runs", [summary, Bullets(errors[:_MOST_FAILURES])] if errors else [])


def _lines(block: Block | Figure) -> Iterator[str]:
    match block:
        case str():
            yield printable(block)
        case Table():
            yield text_table(block.rows, block.header)
        case Bullets():
            yield from (f"- {printable(item)}" for item in block.items)
        case Code():
            yield from (f"    {printable(line)}" for line in block.text.split("\n"))


def as_text(outline: Outline) -> str:
    texts = [
        "\n".join([printable(part.title), *lines])
        for part in outline.parts
        if not part.folded and (lines := [line for block in part.blocks for line in _lines(block)])
    ]
    return "\n\n".join([printable(f"{outline.title}: {outline.subtitle}"), *texts])
