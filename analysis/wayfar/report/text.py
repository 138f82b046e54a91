"""Tables as plain text."""

from collections.abc import Sequence

from wayfar.metrics import readable

Value = str | float | None


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal or an XML parser would act on."""
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)


def shown(value: Value) -> str:
    return "" if value is None else printable(value) if isinstance(value, str) else readable(value)


def numeric_columns(rows: Sequence[Sequence[Value]]) -> set[int]:
    """Those that hold any number, and so are set flush right."""
    return {index for row in rows for index, value in enumerate(row) if not isinstance(value, str | None)}


def text_table(rows: Sequence[Sequence[Value]], header: Sequence[str] = ()) -> str:
    right = numeric_columns(rows)
    texts = [[shown(value) for value in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join(
        "  ".join(
            text.rjust(widths[index]) if index in right else text.ljust(widths[index])
            for index, text in enumerate(row)
        ).rstrip()
        for row in texts
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
