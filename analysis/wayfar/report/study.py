"""Draws the plots and the page of compare, sweep or tune."""

from pathlib import Path

from wayfar.plots.gnuplot import Figure, draw
from wayfar.report.compare import compare_outline
from wayfar.report.page import Bullets, Page, Section, write_page
from wayfar.report.study_parts import Outline
from wayfar.report.sweep import sweep_outline
from wayfar.report.tune import tune_outline
from wayfar.studies.results import Study


def outline_of(study: Study, records: Path) -> Outline:
    """`records` holds the study's runs."""
    if study.kind == "compare":
        return compare_outline(study, records)
    return sweep_outline(study) if study.kind == "sweep" else tune_outline(study)


def write_study_report(study: Study, outline: Outline, folder: Path) -> None:
    """`folder` is one that `output.staged` gave."""
    figures = [block for part in outline.parts for block in part.blocks if isinstance(block, Figure)]
    drawings = iter(draw(figures, folder))
    sections = [
        Section(
            part.title,
            [next(drawings) if isinstance(each, Figure) else each for each in part.blocks],
            part.folded,
        )
        for part in outline.parts
    ]
    notes = Section("What was assumed", [Bullets(study.notes)] * bool(study.notes))
    write_page(
        Page(outline.title, outline.subtitle, sorted([*sections, notes], key=lambda each: each.folded)),
        folder,
    )
