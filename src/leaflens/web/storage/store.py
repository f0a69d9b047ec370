"""Everything that a server keeps, opened from its data folder."""

import hmac
import secrets
from dataclasses import dataclass
from pathlib import Path

import fsspec
from sqlalchemy import Engine
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from leaflens.errors import UsageError
from leaflens.web.storage.database import open_database
from leaflens.web.storage.folder import write_private_file
from leaflens.web.storage.photos import PhotoStore

DATABASE_FILE = "leaflens.db"


@dataclass(frozen=True)
class Store:
    engine: Engine
    photos: PhotoStore
    secret: bytes

    def session(self) -> Session:
        return Session(self.engine, expire_on_commit=False)

    def sign(self, *parts: str) -> str:
        return hmac.new(self.secret, ascii(parts).encode(), "sha256").hexdigest()


def open_store(data_dir: Path) -> Store:
    photos, secret = data_dir.absolute() / "photos", data_dir / "secret"
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        photos.mkdir(mode=0o700, exist_ok=True)
        if not secret.exists():
            write_private_file(secret, secrets.token_hex(32).encode())
        return Store(
            engine=open_database(data_dir / DATABASE_FILE),
            photos=PhotoStore(fsspec.filesystem("file", auto_mkdir=True), photos.as_posix()),
            secret=secret.read_bytes(),
        )
    except OSError as error:
        raise UsageError(f"Cannot use {data_dir} as the data folder: {error.strerror}.") from error
    except DatabaseError as error:
        raise UsageError(f"Cannot open {data_dir / DATABASE_FILE}: {error.orig}.") from error
