"""The photo files of every scan, on any fsspec file system."""

from contextlib import suppress
from typing import Literal

from fsspec import AbstractFileSystem

from leaflens.web.storage.tables import Scan

Size = Literal["full", "thumbnail"]


class PhotoStore:
    """Paths are made from ids alone, never from anything that a user typed."""

    def __init__(self, files: AbstractFileSystem, root: str) -> None:
        self._files, self._root = files, root

    def write(self, scan: Scan, position: int, size: Size, jpeg: bytes) -> None:
        self._files.pipe_file(self._path(scan, position, size), jpeg)

    def read(self, scan: Scan, position: int, size: Size = "full") -> bytes:
        return bytes(self._files.cat_file(self._path(scan, position, size)))

    def delete_scan(self, scan: Scan) -> None:
        self._delete(self._folder(scan))

    def delete_user(self, user_id: int) -> None:
        self._delete(f"{self._root}/{user_id}")

    def _delete(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            self._files.rm(folder, recursive=True)

    def _folder(self, scan: Scan) -> str:
        # The middle level keeps folders small for a user with very many scans.
        return f"{self._root}/{scan.user_id}/{scan.id[:2]}/{scan.id}"

    def _path(self, scan: Scan, position: int, size: Size) -> str:
        return f"{self._folder(scan)}/{position}-{size}.jpg"
