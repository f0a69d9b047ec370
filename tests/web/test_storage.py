import sqlite3
from contextlib import closing

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from leaflens.errors import UsageError
from leaflens.web.storage.store import open_store
from leaflens.web.storage.tables import Base


def test_the_migrations_make_the_schema_that_the_code_expects(data_dir):
    with open_store(data_dir).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_migration_that_fails_half_way_changes_nothing(data_dir, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(op, "create_index", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            open_store(data_dir)
    with closing(sqlite3.connect(data_dir / "leaflens.db")) as db:
        assert db.execute("SELECT name FROM sqlite_master").fetchall() == []


def test_a_database_from_a_newer_version_is_refused(data_dir):
    with open_store(data_dir).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UsageError, match="newer Leaflens"):
        open_store(data_dir)


def test_a_damaged_database_is_reported_and_left_alone(data_dir):
    data_dir.mkdir()
    (data_dir / "leaflens.db").write_text("not a database " * 100)
    with pytest.raises(UsageError, match="Cannot open"):
        open_store(data_dir)
    assert (data_dir / "leaflens.db").read_text() == "not a database " * 100


def test_a_stopped_server_leaves_one_complete_database_file(api, data_dir):
    with api:
        api.scan()
    assert [path.name for path in data_dir.glob("leaflens.db*")] == ["leaflens.db"]


def test_the_secret_is_kept_between_starts_and_differs_between_sites(tmp_path):
    first, again, other = (open_store(tmp_path / name).secret for name in "aab")
    assert first == again != other


def test_history_and_statistics_never_read_the_whole_scans_table(app, person):
    person.diagnose()
    engine, queries = app.state.site.store.engine, []
    event.listen(engine, "before_cursor_execute", lambda *call: queries.append(call[2:4]))
    for page in (
        "/scans",
        "/scans?plot=a&crop=apple",
        "/statistics",
        "/statistics?since=2020-01-01",
    ):
        person.get(page)
    with engine.connect() as connection:
        for sql, values in [query for query in queries if "FROM scans" in query[0]]:
            plan = str(connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values).all())
            assert "SCAN scans" not in plan
            assert "COVERING INDEX" in plan or "GROUP BY" not in sql
