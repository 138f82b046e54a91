"""Turns the keys that a reader's message asks for into options of `init`."""

import re
import shlex

from wayfar.errors import Doubt, InputError

_COLUMN = re.compile(r"columns(?: = \{ |\.)(\w+)")


def with_options(error: InputError, table: str | None) -> InputError:
    """`table` is the dotted key of the file that the message is about."""
    message = str(error)
    if isinstance(error, Doubt) and "columns.source" not in message:
        return InputError(f"{message}. With init, that is --set {shlex.quote(error.choices[0].setting)}")
    if not table:
        return error
    options = [f"{table}.columns.{name}='ITS HEADER'" for name in _COLUMN.findall(message)]
    if options:
        return InputError(f"{message}. With init, that is --set {options[0]}")
    if keys := re.findall(r"\b(?:speed_m_s|time_unit|default_\w+)\b|(?<=`)\w+(?=`)", message):
        return InputError(f"{message}. With init, that key is --set {table}.{keys[0]}=...")
    return error
