"""JSON objects as the rows of a sheet."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from wayfar.errors import InputError
from wayfar.readers.headers import Field, check_column_keys, choose_columns
from wayfar.readers.sheet import Sheet, to_cells
from wayfar.readers.text import quote

Record = dict[str, Any]


def parse_json(path: Path, text: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Record:
        record = dict(pairs)
        if len(record) < len(pairs):
            repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{path}: an object has the key {quote(repeated)} twice; expected it once")
        return record

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: expected JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: expected JSON with less nesting and shorter numbers") from None


def sheet_of_records(
    path: Path,
    records: list[Record],
    fields: Mapping[str, Field],
    names: Mapping[str, str],
    place: Callable[[int], str],
) -> Sheet:
    """Every key that any record has is a header. Values pass through text, and so meet a table's checks."""
    check_column_keys(path, names, fields)
    headers = keys_of(records)
    columns = choose_columns(str(path), headers, fields, names)
    cells = {
        name: to_cells([_text(record.get(headers[column.index])) for record in records])
        for name, column in columns.items()
    }
    return Sheet(path, len(records), fields, columns, cells, place, headers=headers)


def keys_of(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(key for record in records for key in record))


def _text(value: Any) -> str | None:
    # JSON can spell half of a surrogate pair, which is not text.
    return None if value is None else str(value).encode(errors="replace").decode()
