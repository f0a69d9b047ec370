"""Match the file names in a table to photos, which may lack a suffix or lie in a sub-folder."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath

from leaflens.datasets.listing import ListedFile, Steps, list_folder, printable
from leaflens.datasets.names import name_key
from leaflens.imaging.files import PHOTO_SUFFIXES, is_clutter


class PhotoIndex:
    """Finds files whose paths end as a cell does, ignoring case and Unicode form."""

    def __init__(self, files: Iterable[ListedFile]) -> None:
        self.files = list(files)
        self._by_ending: dict[Steps, list[ListedFile]] = defaultdict(list)
        self._by_path: dict[Steps, list[ListedFile]] = defaultdict(list)
        for file in self.files:
            *folders, name = map(name_key, file.steps)
            stems = [PurePosixPath(name).stem] if file.suffix in PHOTO_SUFFIXES else []
            for last in (name, *stems):
                self._by_path[(*folders, last)].append(file)
                for start in range(len(folders) + 1):
                    self._by_ending[(*folders[start:], last)].append(file)

    def at(self, cell: str) -> list[ListedFile]:
        """The files at just that path."""
        files = self._by_path.get(_keys(cell), [])
        return [file for file in files if file.steps == _steps(cell)] or files

    def matching(self, cell: str) -> list[ListedFile]:
        keys = _keys(cell)
        if files := self.at(cell) or self._by_ending.get(keys):
            return files
        if PureWindowsPath(cell).root:  # A whole path, from the computer that wrote the table.
            for start in range(1, len(keys)):
                if files := self._by_path.get(keys[start:]):
                    return files
        return []


def index_near(table: Path, cells: list[str]) -> PhotoIndex:
    """Look where the cells point, and search the sub-folders only if most photos are not there."""
    files = []
    for steps in sorted({_steps(cell)[:-1] for cell in cells}):
        folder = table.parent.joinpath(*steps)
        if os.path.isdir(folder):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
            files += [
                ListedFile(printable(path), (*steps, path.name), path)
                for path in sorted(folder.iterdir())
                if not is_clutter(path.name) and not path.is_dir()
            ]
    index = PhotoIndex(files)
    if 2 * sum(bool(index.at(cell)) for cell in cells) > len(cells):
        return index
    return PhotoIndex(dict.fromkeys(files + list_folder(table.parent).files))


def _steps(cell: str) -> Steps:
    return PurePosixPath(cell.replace("\\", "/")).parts


def _keys(cell: str) -> Steps:
    return tuple(map(name_key, _steps(cell)))
