"""A run's report."""

from pathlib import Path

from wayfar.advice import advise
from wayfar.gates import number
from wayfar.metrics import BY_CAUSE, EVERY_METRIC, readable
from wayfar.plots.cell_states import cell_states
from wayfar.plots.frame_time import frame_time
from wayfar.plots.gnuplot import draw
from wayfar.plots.measured import measured
from wayfar.plots.memory import memory
from wayfar.plots.pop_in import pop_in
from wayfar.plots.precision import precision
from wayfar.plots.route_map import route_maps
from wayfar.plots.streaming import streaming
from wayfar.report.page import Block, Bullets, Code, Page, Section, Table, Tiles, write_page
from wayfar.report.recorded import Recorded
from wayfar.report.run_summary import assumed_bytes, headlines, subtitle, title, unjudged_reason
from wayfar.report.text import Value
from wayfar.report.worst import latest_cells, worst_hitches, worst_popping

_CAUSES = {
    "range": "The policy had not asked for the cell",
    "queue": "The cell waited for its turn to load",
    "activation": "The cell was loaded, and waited for the main thread",
    "swap": "The cell was ready, and waited for its siblings or a veto",
    "memory": "The cell found no room under the cap",
    "retry": "The cell's load had failed",
}


def _gates(run: Recorded) -> Table:
    verdicts, unjudged = run.judgement.verdicts, run.judgement.unjudged
    rows = [
        [one.metric, number(one.value), one.expected, "pass" if one.passed else "FAIL"] for one in verdicts
    ]
    rows += [[gate, "", "", unjudged_reason(run, gate)] for gate in unjudged]
    marks = ["good" if verdict.passed else "bad" for verdict in verdicts] + [""] * len(unjudged)
    return Table(["Gate", "Value", "Expected", "Verdict"], rows, marks=marks)


def _causes(run: Recorded) -> Table:
    total = run.summary["missing_object_s"]
    rows: list[list[Value]] = [
        [
            cause,
            value,
            round(100 * value / total, 1),
            _CAUSES.get(cause, "The load was in this stage, or in line for it"),
        ]
        for cause, value in sorted(run.summary[BY_CAUSE].items(), key=lambda item: -item[1])
        if value and total
    ]
    return Table(["Cause", "Object s", "%", "Meaning"], rows, "Why objects were missing")


def _levels(run: Recorded) -> Table:
    history, events = run.history, run.events
    grids = run.policy_grid(events["grid"])
    rows: list[list[Value]] = []
    for grid, (name, levels) in enumerate(run.levels.items()):
        for index, level in enumerate(levels):
            here = (grids == grid) & (events["level"] == index)
            counts = [int((here & kind).sum()) for kind in (history.of("load"), history.reloads)]
            read_mb = events["bytes"][here & history.of("loaded")].sum() / 1e6
            rows.append([name, index, level.width_m, level.range_m, level.error_m, *counts, read_mb])
    header = ["Grid", "Level", "Cell (m)", "Range (m)", "Error (m)", "Loads", "Reloads", "Read (MB)"]
    return Table(header, rows, "By level")


def _assumptions(run: Recorded) -> Bullets:
    items = [assumed_bytes(run)]
    proxies = [proxy for grid in run.scenario.policy.grids.values() for proxy in grid.proxies.values()]
    if any(proxy.bytes_ratio is None for proxy in proxies):
        items.append("A proxy level with no bytes_ratio has its bytes estimated from its error.")
    return Bullets([*items, *run.record.notes])


def write_run_report(run: Recorded, folder: Path) -> None:
    """Writes the plots and the page in `folder`, which `output.staged` gave."""
    figures = [
        plot(run) for plot in (frame_time, streaming, memory, pop_in, precision, cell_states, measured)
    ]
    drawn = {one.name: one for one in draw([f for f in [*figures, *route_maps(run)] if f.panels], folder)}

    def section(heading: str, *blocks: Block | None, folded: bool = False) -> Section:
        filled = [block for block in blocks if block and (not isinstance(block, Table) or block.rows)]
        return Section(heading, filled, folded)

    metrics: list[list[Value]] = [
        [metric.name, run.summary[metric.name], metric.unit, metric.meaning]
        for metric in EVERY_METRIC.values()
        if metric.name in run.summary
    ]
    sections = [
        section(
            "Summary",
            Tiles([(label, readable(value), "") for label, value, _ in headlines(run)]),
            *(
                block
                for advice in advise(run)
                for block in (advice.finding, advice.flags and Code(advice.flags))
            ),
            _gates(run),
        ),
        section("Assumptions", _assumptions(run)),
        section("Map", drawn["map"], drawn.get("map_side"), drawn["cells"]),
        section("Hitches", drawn["frame_time"], worst_hitches(run)),
        section("Pop-in", drawn["pop_in"], _causes(run), worst_popping(run)),
        section("Loading", drawn["streaming"], latest_cells(run), _levels(run)),
        section("Memory", drawn["memory"]),
        section("Precision", drawn["precision"]),
        section("Measured", drawn.get("measured")),
        section("All metrics", Table(["Metric", "Value", "Unit", "Meaning"], metrics), folded=True),
        section("Scenario", Code(run.record.scenario), folded=True),
    ]
    write_page(Page(title(run), subtitle(run), sections), folder)
