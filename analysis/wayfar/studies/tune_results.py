"""What tune hands back: its rows, its verdict and best.toml."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomlkit

from wayfar.report.text import printable
from wayfar.studies.results import BEST_FILE, NOTE_MARK, Study, metrics_of, notes_of, row_of
from wayfar.studies.scrutiny import check_winner, probe_keys
from wayfar.studies.sweep import seed_of
from wayfar.studies.trials import Trial
from wayfar.studies.tune import Tuning


def tuning_study(tuning: Tuning) -> Study:
    """Also scrutinises the winner, so the tuning's Runner must still be open."""
    bench, best = tuning.bench, tuning.best
    numbers = {id(trial): number for number, trial in enumerate(tuning.trials, 1)}
    front = {id(trial) for trial in tuning.front}

    def described(trial: Trial) -> dict[str, Any]:
        return {
            "trial": numbers.get(id(trial)),
            "values": trial.values,
            "metrics": trial.metrics,
            "misses": trial.faults,
        }

    rows = [
        row_of(trial.values, name, seed_of(draft, {}), outcome)
        | {"trial": number, "meets": trial.meets, "pareto": id(trial) in front}
        for number, trial in enumerate(tuning.trials, 1)
        for name, draft, outcome in zip(bench.names, bench.drafts, trial.outcomes, strict=True)
    ]
    bounds = {key: span.bound_under(best.values[key]) for key, span in tuning.ranges.items()}
    details = {
        "best": described(best) if best.meets else None,
        "front": [described(trial) for trial in tuning.front],
        "nearest_miss": None if best.meets else described(best),
        "start": described(tuning.start),
        "ranges": {key: str(span) for key, span in tuning.ranges.items()},
        "requirements": [str(requirement) for requirement in bench.requirements],
        "gates": [
            *dict.fromkeys(f"{each.metric} {each.expected}" for run in bench.start for each in run.verdicts)
        ],
        "on_bounds": {key: side for key, side in bounds.items() if side},
        "checks": [asdict(check) for check in check_winner(tuning)] if best.meets else [],
        "probes": [asdict(probe) for probe in probe_keys(tuning)],
    }
    notes = notes_of(tuning.start.outcomes) + tuning.notes
    return Study(
        "tune", [*tuning.ranges], metrics_of(tuning.start.outcomes), tuning.aims, notes, rows, details
    )


def write_best(tuning: Tuning, folder: Path) -> None:
    notes = "".join(f"{NOTE_MARK}{printable(note)}\n" for note in tuning.start.outcomes[0].notes)
    text = f"# Found by wayfar tune. Use it with --policy.\n{notes}\n{tomlkit.dumps(tuning.policy)}"
    (folder / BEST_FILE).write_text(text, encoding="utf-8")
