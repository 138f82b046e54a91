"""wayfar inspect"""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from wayfar.commands.console import tell
from wayfar.commands.options import Json, PlatformName, Plugins, PolicyName, ScenarioName, Settings, draft_of


def inspect(
    scenario: ScenarioName,
    cells_file: Annotated[
        Path | None, typer.Option("--cells", metavar="FILE", help="Write each object's cell as CSV.")
    ] = None,
    cell_sizes: Annotated[
        list[float] | None,
        typer.Option(
            "--cell-size",
            metavar="METRES",
            help="Compare with this size for the first grid, not with half and double. Repeatable.",
        ),
    ] = None,
    policy: PolicyName = None,
    platform: PlatformName = None,
    settings: Settings = None,
    plugins: Plugins = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write a report, with a map and a histogram.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Audit a world and its cells, without playing its routes."""
    from wayfar.audit.cells import cell_weights
    from wayfar.audit.cells_file import HEADER, write_cells
    from wayfar.audit.objects import addresses_of
    from wayfar.audit.survey import survey
    from wayfar.errors import InputError
    from wayfar.named_files import refuse_foreign
    from wayfar.output import DRAWINGS, staged
    from wayfar.report.audit import audit_sections, sections_text, write_audit
    from wayfar.report.page import REPORT_FILE
    from wayfar.schema.base import MAX_COORDINATE_M
    from wayfar.simulation.simulator import Simulator

    if not all(1e-3 <= size <= MAX_COORDINATE_M for size in cell_sizes or []):
        raise InputError(f"--cell-size: expected metres, from 0.001 to {MAX_COORDINATE_M:g}")
    if cells_file:
        refuse_foreign(cells_file, ",".join(HEADER) + "\n")
    draft = draft_of(scenario, settings, policy, platform, plugins)
    setup = Simulator().prepare(draft.resolve())
    for note in setup.notes:
        tell(note)
    # A run's record in the same folder is not made stale by an audit.
    with staged(out, [REPORT_FILE], DRAWINGS) if out else nullcontext() as folder:
        cells, addresses = cell_weights(setup), addresses_of(setup.world, setup.grids)
        found = survey(setup, cells, addresses, cell_sizes or [])
        if folder:
            write_audit(draft.name, setup, cells, found, folder)
    if cells_file:
        write_cells(cells_file, setup, addresses)
    print(json.dumps(found, indent=2) if as_json else sections_text(audit_sections(found)))
    if out:
        tell(f"report: {out / REPORT_FILE}")
    elif not as_json:
        tell("add --out FOLDER for a report with a map and a histogram")
