"""Read a ZIP file in place. Nothing is unpacked, so a member's name never becomes a path."""

import os
import threading
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from leaflens.errors import DataError, PhotoError
from leaflens.imaging.loader import MAX_FILE_BYTES

MAX_MEMBERS = 1_000_000
# Photos hardly shrink, so an archive past both of these limits holds something else.
MAX_EXPANSION = 100
MAX_BYTES_AT_ANY_EXPANSION = 1_000_000_000

_UNPACK = "Unpack it and give the folder instead."
_ENCRYPTED_FLAG = 0x1
# `zipfile` can bound the memory that it unpacks into only for these.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_reading = threading.Lock()


@dataclass(frozen=True)
class ZipMember:
    archive: Path
    index: int

    def read_bytes(self) -> bytes:
        try:
            with _reading:
                archive = _open(self.archive)
                member = archive.infolist()[self.index]
                if member.file_size > MAX_FILE_BYTES:
                    limit = MAX_FILE_BYTES // 10**6
                    raise PhotoError(f"The file is too large: the limit is {limit} MB.")
                with archive.open(member) as file:
                    return file.read(member.file_size)
        except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
            raise PhotoError(f"The file cannot be read from its ZIP file ({error}).") from error


def list_members(path: Path) -> list[tuple[str, ZipMember]]:
    """Return each member with its name, which ends in a slash for a folder."""
    try:
        members = _open(path).infolist()
    except UnicodeDecodeError as error:
        raise DataError(
            f"The names in {path} are not UTF-8, as happens with Windows' own compressed folders. "
            "Unpack it on the computer that made it, and give the folder instead."
        ) from error
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise DataError(f"{path} is not a ZIP file, or is damaged or cut short.") from error
    _refuse_unsafe(path, members)
    whole_path = path.absolute()
    return [
        (member.filename.replace("\\", "/"), ZipMember(whole_path, index))
        for index, member in enumerate(members)
    ]


def _refuse_unsafe(path: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_MEMBERS:
        raise DataError(f"{path} holds more than {MAX_MEMBERS:,} files. {_UNPACK}")
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise DataError(f"{path} is protected by a password. {_UNPACK}")
    if any(member.compress_type not in _BOUNDED_METHODS for member in members):
        raise DataError(f"{path} is compressed with another method than Deflate. {_UNPACK}")
    unpacked = sum(member.file_size for member in members)
    if unpacked > max(MAX_BYTES_AT_ANY_EXPANSION, MAX_EXPANSION * path.stat().st_size):
        raise DataError(
            f"{path} would unpack to {unpacked / 10**9:.1f} GB, more than {MAX_EXPANSION} times "
            "its size, so it does not look like an archive of photos."
        )


def _open(path: Path) -> zipfile.ZipFile:
    status = path.stat()
    # A rewritten file is opened anew. So is one in a forked worker, which would share its position.
    return _open_version(path.absolute(), status.st_mtime_ns, status.st_size, os.getpid())


@lru_cache(maxsize=16)
def _open_version(path: Path, *_version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, metadata_encoding="utf-8")
