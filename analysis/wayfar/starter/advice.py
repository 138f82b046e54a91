"""Turns the keys that a reader's message asks for into options of `init`."""

import re

from wayfar.errors import InputError

_COLUMN = re.compile(r"columns(?: = \{ |\.)(\w+)")
_VALUE = re.compile(r'set (\w+) = "(\w+)"')


def with_options(error: InputError, table: str) -> InputError:
    """`table` is the dotted key of the file that the message is about."""
    message = str(error)
    options = [f"{table}.columns.{name}='ITS HEADER'" for name in _COLUMN.findall(message)]
    options += [f"{table}.{key}={value}" for key, value in _VALUE.findall(message)]
    if options:
        return InputError(f"{message}. With init, that is --set {options[0]}")
    if keys := re.findall(r"\b(?:speed_m_s|time_unit|default_\w+)\b|(?<=`)\w+(?=`)", message):
        return InputError(f"{message}. With init, that key is --set {table}.{keys[0]}=...")
    return error
