"""What the terminal and the report both say of a run."""

from functools import partial
from itertools import groupby
from pathlib import Path

from wayfar.advice import advise
from wayfar.gates import needs_baseline
from wayfar.metrics import flattened, readable
from wayfar.report.recorded import Recorded
from wayfar.report.text import counted, printable, text_table

# Each row of the short table: a label, a metric, and a pattern for a few words more.
_ROWS = (
    ("Hitches", "hitches", "worst frame {worst_frame_ms} ms, 99% within {p99_frame_ms} ms"),
    ("Pops", "pops", "worst {worst_pop_px} px{sliver}"),
    ("Missing (object s)", "missing_object_s", "{unready_s} s with any near the camera"),
    ("Memory (MB)", "peak_memory_mb", "at its peak, of {peak_wanted_mb} MB wanted"),
    ("Floor (MB)", "floor_mb", "if each object streamed alone and instantly"),
    ("Loads", "loads", "{read_mb} MB read, {reloads} reloads"),
    ("Screens (s)", "screen_s", "and {stall_s} s in stalls"),
    ("Precision (mm)", "max_precision_mm", "origin shifts: {shifts}"),
)


def headlines(run: Recorded) -> list[tuple[str, float, str]]:
    texts = {name: readable(value) for name, value in flattened(run.summary).items()}
    texts["sliver"] = ", on too little terrain to count as one" * bool(
        run.summary["worst_pop_px"] and not run.summary["pops"]
    )
    rows = [row for row in _ROWS if row[1] in run.summary]
    return [(label, run.summary[metric], more.format_map(texts)) for label, metric, more in rows]


def title(run: Recorded) -> str:
    """From what the run holds, since equal runs have equal records whatever their files are named."""
    world = run.scenario.world
    if world.objects:
        return Path(world.objects.file).name if world.objects.file else f"Generated {world.objects.generate}"
    return (
        f"A planet of radius {readable(world.planet_radius_m / 1000)} km"
        if world.planet_radius_m
        else "Terrain"
    )


def subtitle(run: Recorded) -> str:
    objects, summary = run.record.world.get("objects"), run.summary
    played = f"{readable(summary['duration_s'])} s at {run.scenario.platform.fps:g} fps"
    return f"{counted(objects, 'object')}, {played}" if objects else played


def assumed_bytes(run: Recorded) -> str:
    world, facts = run.scenario.world, run.record.world
    if not (world.objects and world.objects.file):
        return "100% of the bytes are assumed: the world is generated, and no file gave its sizes."
    if "bytes" not in facts:
        return "This record does not say how many of the bytes are assumed."
    share = facts["assumed_bytes"] / max(facts["bytes"], 1)
    text = f"{readable(100 * share)}% of the objects' {readable(facts['bytes'] / 1e6)} MB are assumed"
    return text + (", from world.objects.default_bytes." if share else ": the input files gave them all.")


def unjudged_reason(run: Recorded, gate: str) -> str:
    is_relative = gate in needs_baseline(run.scenario.gates)
    return (
        "not judged against a baseline, as wayfar check would"
        if is_relative
        else "not judged, as this run has none"
    )


def terminal_text(run: Recorded) -> str:
    gates = [["pass" if verdict.passed else "FAIL", str(verdict)] for verdict in run.judgement.verdicts]
    unjudged = groupby(run.judgement.unjudged, partial(unjudged_reason, run))
    gates += [["-", f"{', '.join(names)}: {reason}"] for reason, names in unjudged]
    paragraphs = [
        printable(f"{title(run)}: {subtitle(run)}"),
        text_table(headlines(run)),
        text_table(gates),
        "\n".join(printable(line) for advice in advise(run) for line in advice.lines),
    ]
    return "\n\n".join(filter(None, paragraphs))
