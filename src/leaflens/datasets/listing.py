"""The files of a folder or a ZIP file, in one form."""

import os
from dataclasses import dataclass
from pathlib import Path, PurePath

from leaflens.datasets.archive import ZipMember, list_members
from leaflens.imaging.files import PHOTO_SUFFIXES, is_clutter, walk_files
from leaflens.imaging.loader import is_photo_file

Steps = tuple[str, ...]


@dataclass(frozen=True)
class ListedFile:
    name: str
    steps: Steps
    """The folders that lead to it from the top of the listing, then its own name."""
    location: Path | ZipMember

    @property
    def suffix(self) -> str:
        return PurePath(self.steps[-1]).suffix.lower()

    def is_photo(self) -> bool:
        if isinstance(self.location, Path):
            return is_photo_file(self.location)
        return self.suffix in PHOTO_SUFFIXES


@dataclass(frozen=True)
class Listing:
    files: list[ListedFile]
    folders: set[Steps]


def list_folder(folder: Path) -> Listing:
    depth = len(folder.parts)
    files = [ListedFile(printable(path), path.parts[depth:], path) for path in walk_files(folder)]
    folders = _folders_above(files)
    for steps in [(), *folders]:  # An empty class folder is worth a note.
        with os.scandir(folder.joinpath(*steps)) as entries:
            folders |= {(*steps, e.name) for e in entries if e.is_dir() and not is_clutter(e.name)}
    return Listing(files, folders)


def list_zip(path: Path) -> Listing:
    files, folders = [], set()
    for name, member in list_members(path):
        steps = tuple(step for step in name.split("/") if step not in ("", ".", ".."))
        if not steps or any(map(is_clutter, steps)):
            continue
        if name.endswith("/"):
            folders.add(steps)
        else:
            files.append(ListedFile(f"{printable(path)}/{name}", steps, member))
    return Listing(sorted(files, key=lambda file: file.steps), folders | _folders_above(files))


def printable(path: str | os.PathLike[str]) -> str:
    """A path that can be printed and saved even when its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _folders_above(files: list[ListedFile]) -> set[Steps]:
    return {file.steps[:end] for file in files for end in range(1, len(file.steps))}
