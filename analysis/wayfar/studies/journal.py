"""Finished runs by key, kept beside a study's results so that it can resume."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wayfar.errors import InputError
from wayfar.gates import Verdict
from wayfar.output import staged
from wayfar.studies.worker import Outcome

JOURNAL_FOLDER = ".wayfar-resume"
FORMAT_VERSION = 2
_SAVE_EVERY_S = 2


def _read_page(path: Path) -> dict[str, Outcome]:
    try:
        page = json.loads(path.read_bytes())
        # Another format comes from another build, whose keys would never match.
        runs = page["runs"] if page["format_version"] == FORMAT_VERSION else {}
        return {
            key: Outcome(**fields | {"verdicts": [Verdict(**each) for each in fields["verdicts"]]})
            for key, fields in runs.items()
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}: it is damaged; delete {path.parent} to start afresh") from None


def _fields(outcome: Outcome) -> dict[str, Any]:
    kept = {name: value for name, value in vars(outcome).items() if name != "record"}
    return kept | {"verdicts": [*map(vars, outcome.verdicts)]}


class Journal:
    """Each save adds a page, so that a kill loses only the last moments. With no folder it only remembers."""

    def __init__(self, out: Path | None) -> None:
        self._folder = out / JOURNAL_FOLDER if out else None
        self._pages = [path.name for path in self._folder.glob("*.json")] if self._folder else []
        self._outcomes: dict[str, Outcome] = {}
        self._used: set[str] = set()
        self._unsaved: list[str] = []
        self._saved_at = 0.0
        if self._folder:
            for page in self._pages:
                self._outcomes |= _read_page(self._folder / page)

    def get(self, key: str) -> Outcome | None:
        self._used.add(key)
        return self._outcomes.get(key)

    def add(self, key: str, outcome: Outcome) -> None:
        self._outcomes[key] = outcome
        self._used.add(key)
        self._unsaved.append(key)
        if time.monotonic() > self._saved_at + _SAVE_EVERY_S:
            self.save()

    def _write(self, keys: Iterable[str], outdates: list[str]) -> None:
        if self._folder:
            runs = {key: _fields(self._outcomes[key]) for key in keys}
            name = f"{time.time_ns()}.json"
            with staged(self._folder, outdates=outdates) as stage:
                (stage / name).write_text(json.dumps({"format_version": FORMAT_VERSION, "runs": runs}))
            self._pages = [name] if outdates else [*self._pages, name]
        self._unsaved, self._saved_at = [], time.monotonic()

    def save(self) -> None:
        if self._unsaved:
            self._write(self._unsaved, [])

    def compact(self) -> None:
        """Leaves one page, with only what this study asked for."""
        self._write(self._used & self._outcomes.keys(), self._pages)
