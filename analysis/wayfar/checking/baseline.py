"""A baseline: each case's results as JSON, one value a line, with no paths, dates or machine names."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from wayfar.errors import InputError
from wayfar.named_files import write_whole

VERSION_KEY, VERSION = "wayfar_baseline", 1


class Entry(BaseModel):
    metrics: dict[str, int | FiniteFloat]
    # For each gated metric, its part in each stretch of the route, so that a regression can be placed.
    along_route: dict[str, Annotated[str, Field(pattern=r"^(\d+(\.\d+)?(e[-+]\d+)?( |$))+$")]]
    pops_above_px: FiniteFloat
    pops: dict[str, int]  # each object's largest, in pixels


Baseline = dict[str, Entry]


class _Document(BaseModel):
    cases: Baseline


def read_baseline(path: Path, updating: bool) -> Baseline:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        if updating:
            return {}
        raise InputError(f"{path}: there is no baseline here; record one with --update")
    try:
        document = json.loads(path.read_bytes())
        if (version := document[VERSION_KEY]) > VERSION:
            raise InputError(
                f"{path}: its format, {version}, is newer than the {VERSION} that this wayfar reads; "
                "upgrade wayfar"
            )
        return _Document.model_validate(document).cases
    except InputError:
        raise
    except ValidationError as error:
        cause = f"{'.'.join(map(str, error.errors()[0]['loc']))} is damaged"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not JSON"
    except (KeyError, TypeError, ValueError, RecursionError):
        cause = f"it has no {VERSION_KEY} number"
    raise InputError(f"{path}: expected a baseline, but {cause}. It is left as it is; name another file")


def write_baseline(path: Path, baseline: Baseline) -> None:
    cases = {name: baseline[name].model_dump() for name in sorted(baseline)}
    write_whole(path, json.dumps({VERSION_KEY: VERSION, "cases": cases}, indent=1, ensure_ascii=False) + "\n")
