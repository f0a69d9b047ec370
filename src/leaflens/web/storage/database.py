"""Open the database, bringing its schema up to date first."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, NullPool, create_engine, event

from leaflens.errors import UsageError

_LOCK_WAIT = {"timeout": 30}


def open_database(path: Path) -> Engine:
    path.touch(mode=0o600)  # SQLite gives its journal files the same mode.
    url = URL.create("sqlite", database=str(path))
    _migrate(url)
    # No cap on connections: requests that wait for one would hold the threads
    # that the connections' holders need in order to finish.
    engine = create_engine(url, connect_args=_LOCK_WAIT, max_overflow=-1, hide_parameters=True)
    event.listen(engine, "connect", _configure)
    return engine


def _migrate(url: URL) -> None:
    # Foreign keys stay off here. Altering a SQLite table drops and remakes it,
    # which would otherwise delete every row that refers to it.
    with create_engine(url, connect_args=_LOCK_WAIT, poolclass=NullPool).begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        # Python's driver opens no transaction for schema changes by itself.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "leaflens.web.storage:migrations")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise UsageError(
                f"{url.database} was written by a newer Leaflens ({error}). Upgrade Leaflens."
            ) from error


def _configure(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA secure_delete=ON")
