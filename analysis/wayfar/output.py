"""Writes results so that nothing is lost: all of them at the end or none, and never over another's file."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wayfar.errors import InputError

# In each output folder: the digests of what wayfar wrote there, by file.
LEDGER = ".wayfar-files"
Ledger = dict[str, list[str]]


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_ledger(folder: Path) -> Ledger:
    if not (folder / LEDGER).exists():
        return {}
    try:
        return dict(json.loads((folder / LEDGER).read_text()))
    except (TypeError, ValueError):
        raise InputError(f"{folder / LEDGER}: it is damaged; choose another --out") from None


def _is_ours(folder: Path, name: str, ledger: Ledger) -> bool:
    path = folder / name
    inside = path.resolve().is_relative_to(folder.resolve())
    return inside and path.is_file() and not path.is_symlink() and _digest(path) in ledger.get(name, [])


def _refuse_foreign(folder: Path, names: Iterable[str], ledger: Ledger) -> None:
    for name in names:
        if os.path.lexists(folder / name) and not _is_ours(folder, name, ledger):
            raise InputError(
                f"{folder / name}: wayfar did not write this, and will not overwrite it; "
                "move it, or choose another --out"
            )


def _move_whole(source: Path, target: Path) -> None:
    with source.open("rb") as file:
        os.fsync(file.fileno())
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _commit(stage: Path, folder: Path, keep: Iterable[str]) -> None:
    before = _read_ledger(folder)
    new = {
        path.relative_to(stage).as_posix(): [_digest(path)]
        for path in sorted(stage.rglob("*"))
        if path.is_file()
    }
    _refuse_foreign(folder, new, before)
    after = {name: before[name] for name in keep if name in before} | new
    # Old and new are both ours until the last file has moved, wherever a kill may come.
    (stage / f"{LEDGER}.both").write_text(
        json.dumps(before | {name: before.get(name, []) + new[name] for name in new})
    )
    (stage / LEDGER).write_text(json.dumps(after, indent=1))
    _move_whole((stage / f"{LEDGER}.both"), folder / LEDGER)
    for name in before.keys() - after.keys():
        if _is_ours(folder, name, before):
            (folder / name).unlink()
    for name in [*new, LEDGER]:
        _move_whole(stage / name, folder / name)


@contextmanager
def staged(folder: Path, expected: Iterable[str] = (), keep: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch folder, whose files replace wayfar's earlier ones in `folder` if the block ends well.

    A clash with the `expected` files is refused before any work. Earlier results that are not written
    again would be stale, and are removed, but for those in `keep`.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: expected a folder for the results, but this is a file")
    _refuse_foreign(folder, expected, _read_ledger(folder))
    folder.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".wayfar-unfinished-", dir=folder))
    try:
        yield stage
        _commit(stage, folder, keep)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
