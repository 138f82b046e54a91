"""Routes from Unreal: a CSV profiler's capture, or a list of BugItGo lines."""

import csv
import re
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

import numpy as np

from wayfar.errors import InputError
from wayfar.readers.headers import LENGTH, Column, Field, squash
from wayfar.readers.model import RouteDraft, RouteDrafts
from wayfar.readers.sheet import Sheet, to_cells, with_decimal_mark
from wayfar.schema.base import MAX_COORDINATE_M
from wayfar.text import quote, some

# The profiler puts EVENTS first and quotes nothing, but a spreadsheet may have saved the file since.
_HEADER = re.compile(r'(?im)(?:^[ "]*EVENTS|\bView\W?Pos\W?X)[ "]*(?:[,;\t]|$)')
_HEADER_WITHIN_CHARACTERS = 100_000
_POSITION = ("View/PosX", "View/PosY", "View/PosZ")
_FORWARD = ("View/ForwardX", "View/ForwardY", "View/ForwardZ")
_MEASURED = {
    "frame_ms": "FrameTime",
    "levels_loading": "LevelStreaming/NumLevelsLoading",
    "add_to_world_ms": "Exclusive/GameThread/AddToWorld",
    "remove_from_world_ms": "Exclusive/GameThread/RemoveFromWorld",
    "garbage_collection_ms": "Exclusive/GameThread/GarbageCollection",
    "memory_mb": "PhysicalUsedMB",
}
_FIELDS = dict.fromkeys(_POSITION, Field(LENGTH)) | dict.fromkeys((*_FORWARD, *_MEASURED.values()), Field())
_MB_PER_MIB = 2**20 / 1e6


def is_capture(text: str) -> bool:
    start = text[:_HEADER_WITHIN_CHARACTERS]
    return _HEADER.search(start) is not None and "frametime" in squash(start)


def read_capture(path: Path, text: str, notes: list[str]) -> RouteDrafts:
    sheet = _read_frames(path, text, notes)
    frame_ms = sheet.numbers("FrameTime")
    sheet.require(frame_ms >= 0, "FrameTime", "0 or more milliseconds")
    time_s = np.concatenate([[0.0], np.cumsum(frame_ms[:-1])]) / 1000
    position = np.column_stack([sheet.coordinates(name, "cm", optional=True) for name in _POSITION])

    # Early rows are short of the camera's columns, and a frame with no camera has zeros in all of them.
    has_view = ~np.isnan(position).any(axis=1)
    forward = None
    if all(name in sheet for name in _FORWARD):
        forward = np.nan_to_num(np.column_stack([sheet.numbers(name, optional=True) for name in _FORWARD]))
        if forward.any():
            has_view &= forward.any(axis=1) | position.any(axis=1)
        else:
            forward = None
    if not has_view.any():
        raise InputError(f"{path}: no frame has a camera position; expected values under View/PosX")
    if not has_view.all():
        notes.append(
            f"{path.name}: {(~has_view).sum():,} frames have no camera position; it stands still there"
        )
    shown = np.maximum.accumulate(np.where(has_view, np.arange(sheet.count), has_view.argmax()))

    yaw_deg = pitch_deg = None
    if forward is not None:
        x, y, z = forward[shown].T
        yaw_deg, pitch_deg = np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))
    measured = {
        name: np.nan_to_num(sheet.numbers(header, optional=True))
        for name, header in _MEASURED.items()
        if header in sheet and not sheet.empty(header).all()
    }
    if "memory_mb" in measured:
        measured["memory_mb"] *= _MB_PER_MIB
    draft = RouteDraft(
        position[shown], sheet.where, time_s, yaw_deg=yaw_deg, pitch_deg=pitch_deg, measured=measured
    )
    return {"": draft}


def _read_frames(path: Path, text: str, notes: list[str]) -> Sheet:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")]
    lines = list(dropwhile(lambda numbered: not _HEADER.search(numbered[1]), lines))
    header_line, header = lines[0]
    delimiter = max(",;\t", key=header.count)
    first_column = squash(header.partition(delimiter)[0])
    frames = []
    is_closed = False
    for number, line in lines[1:]:
        if squash(line.partition(delimiter)[0]) == first_column:
            header, is_closed = line, True  # it has the columns that were added on the way
        elif re.match(r'"?\[\w+\]"?' + delimiter, line) and (is_closed or number == lines[-1][0]):
            is_closed = True
        elif is_closed:
            raise InputError(f"{path}, line {number}: expected no frames after the closing header")
        else:
            frames.append((number, line))

    headers = [squash(name) for name in _split(header, delimiter)]
    columns = {
        name: Column(headers.index(squash(name)), name, None) for name in _FIELDS if squash(name) in headers
    }
    if lacking := [name for name in ("FrameTime", *_POSITION) if name not in columns]:
        raise InputError(
            f"{path}, line {header_line}: this capture has no {', '.join(lacking)}; "
            "expected one taken while a player's camera is in the world"
        )
    if frames and not is_closed:
        before, last = (len(_split(line, delimiter)) for _, line in [(header_line, header), *frames][-2:])
        ends_in_a_value = any(column.index == last - 1 for column in columns.values())
        if last < before or (ends_in_a_value and not text.endswith("\n")):
            notes.append(f"{path.name}: left out line {frames.pop()[0]}, where the capture was cut off")
    if not frames:
        raise InputError(f"{path}, line {header_line}: expected frames under this header")

    texts: dict[str, list[str | None]] = {name: [] for name in columns}
    for number, line in frames:
        row = _split(line, delimiter)
        if is_closed and len(row) > len(headers) and any(row[len(headers) :]):
            raise InputError(
                f"{path}, line {number}: found {len(row)} cells; expected at most {len(headers)}"
            )
        for name, column in columns.items():
            texts[name].append(row[column.index] if column.index < len(row) else None)
    cells = {name: to_cells(column) for name, column in texts.items()}
    sheet = Sheet(path, len(frames), _FIELDS, columns, cells, lambda row: f"line {frames[row][0]}")
    sheet = with_decimal_mark(sheet, None, "")
    sheet.refuse_totals(_split(frames[-1][1], delimiter))
    return sheet


def _split(line: str, delimiter: str) -> list[str]:
    """A line at a time, so that a stray quote in an event cannot take in the frames below."""
    if '"' in line:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=delimiter, strict=True))
    return line.split(delimiter)


_COMMAND = re.compile(r"\bbugitgo\b(?!\s+to\b)(.*)", re.IGNORECASE)  # "BugItGo to" is a reply, not a command
_COMMENT = re.compile(r"(^|\s)(#|//|;).*")


def is_bookmarks(text: str) -> bool:
    return re.search(r"(?i)\bbugitgo[ \t]+[-+.\d]", text) is not None


def read_bookmarks(path: Path, text: str, notes: list[str]) -> RouteDrafts:
    lines, poses, others = [], [], []
    for number, line in enumerate(text.split("\n"), 1):
        line = _COMMENT.sub("", line)
        if command := _COMMAND.search(line):  # the editor's log puts a prefix before it
            lines.append(number)
            poses.append(_read_pose(f"{path}, line {number}", command[1]))
        elif line.strip():
            others.append(str(number))
    if not poses:
        raise InputError(f"{path}: expected a BugItGo command outside the comments")
    if others:
        notes.append(f"{path.name}: left out line {some(others)}, for want of a BugItGo command")

    pitch_deg = yaw_deg = None
    if all(len(pose) == 6 for pose in poses):
        pitch_deg, yaw_deg = np.array(poses)[:, 3:5].T
        pitch_deg = (pitch_deg + 180) % 360 - 180
    elif any(len(pose) == 6 for pose in poses):
        notes.append(
            f"{path.name}: only some bookmarks have a rotation, so the camera faces the way it moves"
        )
    position = np.array([pose[:3] for pose in poses]) / 100
    draft = RouteDraft(
        position,
        lambda sample: f"{path}, line {lines[sample]}",
        is_planned=True,
        yaw_deg=yaw_deg,
        pitch_deg=pitch_deg,
    )
    return {"": draft}


def _read_pose(where: str, arguments: str) -> list[float]:
    try:
        pose = [float(word) for word in arguments.split()]
    except ValueError:
        pose = []
    if len(pose) not in (3, 6) or not all(abs(value) <= MAX_COORDINATE_M * 100 for value in pose):
        raise InputError(
            f"{where}: found {quote(arguments.strip())}; expected BugItGo X Y Z, with or without "
            f"Pitch Yaw Roll, within {MAX_COORDINATE_M:g} m of the origin"
        )
    return pose
