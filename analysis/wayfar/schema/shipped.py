"""The examples and presets that come with wayfar."""

from importlib.resources import files
from pathlib import Path

from wayfar.errors import InputError, suggest

_FOLDERS = {"example": ".", "policy": "policies", "platform": "platforms"}


def shipped(kind: str) -> dict[str, Path]:
    """The files of each "example", "policy" or "platform", by name."""
    folder = Path(str(files("wayfar.shipped"))) / _FOLDERS[kind]
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(kind: str, name: str, beside: Path) -> Path:
    """A file, or else something shipped."""
    known = shipped(kind)
    if (beside / name).is_file():
        return (beside / name).absolute()
    if name in known:
        return known[name]
    if (beside / name).is_dir():
        raise InputError(f"{beside / name}: expected a file, but this is a folder")
    if Path(name).suffix or Path(name).parent != Path():
        raise InputError(f"{beside / name}: no such file")
    raise InputError(f"no file or shipped {kind} is named {name or repr(name)}; {suggest(name, known)}")
