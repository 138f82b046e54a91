"""Lists of Unreal's BugItGo commands: waypoints with no times."""

import re
from pathlib import Path

import numpy as np

from wayfar.errors import InputError
from wayfar.readers.drafts import RouteDraft, RouteDrafts
from wayfar.readers.text import quote, some
from wayfar.schema.base import MAX_COORDINATE_M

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
