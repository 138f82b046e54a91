"""What a run depends on besides its scenario: the build and the input files."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wayfar import _native
from wayfar.scenario.loading import input_paths
from wayfar.scenario.trees import Tree
from wayfar.schema.world import Objects


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def build_id() -> str:
    """Changes with any of wayfar's code, C or Python."""
    files = [Path(_native.__file__), *sorted(Path(__file__).parents[1].rglob("*.py"))]
    return hashlib.sha256("".join(map(_digest, files)).encode()).hexdigest()


@dataclass(frozen=True)
class Needed:
    """A file that a worker must find."""

    path: Path
    size_only: bool = False  # as of a manifest's tile, which is weighed and never read

    def fingerprint(self) -> str:
        return str(self.path.stat().st_size) if self.size_only else _digest(self.path)


def named_files(tree: Tree) -> tuple[Path, ...]:
    return tuple(Path(table[key]) for table, key in input_paths(tree))


def needed_files(named: tuple[Path, ...], objects: Objects | None) -> Iterator[Needed]:
    yield from map(Needed, named)
    if objects and objects.file:
        from wayfar.readers.inputs import other_files  # pandas is slow to import

        yield from (Needed(path, size_only=True) for path in other_files(objects))
