"""A file's text, and the wording that all readers' messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wayfar.errors import InputError

MAX_FILE_BYTES = 8 * 10**9


def read_text(path: Path) -> str:
    """The text, with no byte-order mark and with every line ending a newline."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: expected a file of at most {MAX_FILE_BYTES / 1e9:g} GB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: expected UTF-8 text; save it as UTF-8 (in a spreadsheet, CSV UTF-8)"
        ) from None


@contextmanager
def within_memory(key: str, path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(
            f"{path}: at {path.stat().st_size / 1e6:,.0f} MB, it is too large for this machine's memory; "
            f"expected a smaller {key}"
        ) from None


def quote(text: str) -> str:
    """A piece of a file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(names: Sequence[str], limit: int = 5) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
