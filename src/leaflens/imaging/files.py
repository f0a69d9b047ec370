"""Which files in a folder are photos."""

import os
from collections.abc import Iterator
from pathlib import Path

PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".png", ".webp"}
    | {".avif", ".tif", ".tiff", ".bmp", ".gif"}
)
_CLUTTER = frozenset(
    {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"}
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that operating systems leave behind."""
    return name.startswith(".") or name.lower() in _CLUTTER


def walk_files(folder: Path, _above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield every file under a folder in name order, without clutter, following links.

    A folder that cannot be listed is yielded itself, so that it fails like an unreadable file.
    """
    real = folder.resolve()
    if real in _above:
        return
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 (names cost less memory than paths)
    except OSError:
        yield folder
        return
    for name in names:
        if is_clutter(name):
            continue
        path = folder / name
        if path.is_dir():
            yield from walk_files(path, (*_above, real))
        else:
            yield path
