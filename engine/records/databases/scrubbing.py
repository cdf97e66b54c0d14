"""Rewrites a PostgreSQL server's files without what has been deleted.

A rewrite keeps any deleted row that an older snapshot can still see, and the planner's statistics
hold samples of values, in a table that needs rewriting in its turn.
"""

import time

import sqlalchemy as sa

from engine.records import schema
from engine.records.database import Connection
from engine.tasks import checkpoint

_PATIENCE_SECONDS = 2.0

# A writer in any database holds back every new snapshot, but a reader only those of its own.
_OLDER = sa.text("""
    SELECT count(*) FROM (
        SELECT backend_xid AS held FROM pg_stat_activity
        UNION ALL SELECT backend_xmin FROM pg_stat_activity
            WHERE pid <> pg_backend_pid() AND (datname = current_database() OR datname IS NULL)
        UNION ALL SELECT transaction FROM pg_prepared_xacts
        UNION ALL SELECT xmin FROM pg_replication_slots
    ) AS horizons WHERE age(held) >= age(CAST(CAST(:mark AS xid8) AS xid))
""")
# The columns with statistics whose type can be restated, which a trigger or a policy forbids.
_SAMPLED = sa.text("""
    SELECT quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
        coalesce(' COLLATE ' || nullif(a.attcollation, 0)::regcollation, '')
    FROM pg_attribute a JOIN pg_stats s
        ON s.schemaname = current_schema() AND s.tablename = :table AND s.attname = a.attname
    WHERE a.attrelid = to_regclass(:table) AND a.atttypid NOT IN ('int4'::regtype, 'bool'::regtype)
        AND NOT EXISTS (
            SELECT FROM pg_depend d WHERE d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
                AND d.classid IN ('pg_trigger'::regclass, 'pg_policy'::regclass)
        )
""")
_STATISTICS_FILE = sa.text("SELECT pg_relation_filenode('pg_statistic')")


def scrub(db: Connection) -> bool:
    """Returns false if something stands in the way for now. `db` must commit each statement."""
    if not _outlive_older_snapshots(db):
        return False
    db.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(schema.metadata.tables)}")
    for name, table in schema.metadata.tables.items():
        if not db.scalar(sa.select(sa.exists().select_from(table))):
            _drop_statistics(db, name)
    if not _outlive_older_snapshots(db):
        return False
    before = db.scalar(_STATISTICS_FILE)
    db.exec_driver_sql("VACUUM FULL pg_catalog.pg_statistic")
    return bool(db.scalar(_STATISTICS_FILE) != before)  # it is skipped for all but the owner


def _outlive_older_snapshots(db: Connection) -> bool:
    """Waits briefly for the end of every transaction that began before this moment."""
    mark = db.scalar(sa.text("SELECT CAST(pg_current_xact_id() AS text)"))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while db.scalar(_OLDER, {"mark": mark}):
        if time.monotonic() > deadline:
            return False
        checkpoint()
        time.sleep(0.05)
    return True


def _drop_statistics(db: Connection, table: str) -> None:
    """ANALYZE leaves an empty table's statistics as they were. Restating a type drops them."""
    for column, type_name, collation in db.execute(_SAMPLED, {"table": table}).all():
        db.exec_driver_sql(f"ALTER TABLE {table} ALTER {column} TYPE {type_name}{collation}")
