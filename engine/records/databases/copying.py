"""Copies records between databases of either kind."""

import sqlalchemy as sa

from engine.errors import SightcastError
from engine.records.database import Connection, migrate, revision_in
from engine.tasks import Progress, Task

_ROWS_AT_ONCE, _FILES_AT_ONCE = 2000, 20


def copy_records(source: Connection, target: Connection, label: str) -> Task[None]:
    """All of them, at any revision, in the target's one transaction: everything or nothing."""
    if sa.inspect(target).get_table_names():
        raise SightcastError("That database is not empty. A clinic needs one of its own.")
    migrate(target, str(revision_in(source)))
    theirs = _tables(target)
    pairs = [(table, theirs[name]) for name, table in _tables(source).items() if name in theirs]
    total, done = sum(_size(source, table) for table, _ in pairs) or 1, 0
    for table, copy in pairs:
        if _size(target, copy):  # rows that a migration starts a table with
            target.execute(copy.delete())
        has_files = any(isinstance(column.type, sa.LargeBinary) for column in table.columns)
        query = table.select().execution_options(
            yield_per=_FILES_AT_ONCE if has_files else _ROWS_AT_ONCE
        )
        with source.execute(query) as result:
            for rows in result.mappings().partitions():
                target.execute(copy.insert(), [*map(dict, rows)])
                done += len(rows)
                yield Progress(label, done / total)
        if _size(target, copy) != _size(source, table):
            raise SightcastError("The copy of the records came out incomplete.")
        if "key" in table.columns:
            _continue_keys(target, table.name, _last_key(source, table.name))


def _tables(db: Connection) -> dict[str, sa.Table]:
    """Owners before what they own."""
    found = sa.MetaData()
    found.reflect(db)
    return {table.name: table for table in found.sorted_tables if table.name != "alembic_version"}


def _size(db: Connection, table: sa.Table) -> int:
    return db.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _last_key(db: Connection, table: str) -> int:
    """Counting deleted rows too: the audit trail still refers to their keys."""
    query = "SELECT seq FROM sqlite_sequence WHERE name = :table"
    if db.dialect.name != "sqlite":
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'key'))"
    return db.scalar(sa.text(query), {"table": table}) or 0


def _continue_keys(db: Connection, table: str, last: int) -> None:
    statements = ["SELECT setval(pg_get_serial_sequence(:table, 'key'), :last)"]
    if db.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
    for statement in statements if last else ():
        db.execute(sa.text(statement), {"table": table, "last": last})
