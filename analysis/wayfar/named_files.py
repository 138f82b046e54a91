"""Single files that the user names: each is written whole or not at all, and never over another's."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wayfar.errors import InputError
from wayfar.output import scratch


def refuse_foreign(path: Path, opening: str) -> None:
    """The file must be absent, empty, or begin as ours do."""
    if path.is_file():
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if file.read(len(opening)) in ("", opening):
                return
    if path.exists():
        raise InputError(f"{path}: wayfar did not write this, and will not overwrite it; name another file")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file, which takes the place of `path` if the block ends well."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch(target.parent) as folder:
        yield (draft := folder / target.name)
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
