"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the file, the key or line, and what was expected."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else all of them."""
    names = list(known)
    folded = {name.casefold(): name for name in names}
    if nearest := difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"did you mean {folded[nearest[0]]}?"
    return f"expected one of {', '.join(names)}" if names else "there are none"


@contextmanager
def naming(origin: object) -> Iterator[None]:
    """Puts a file's name before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
