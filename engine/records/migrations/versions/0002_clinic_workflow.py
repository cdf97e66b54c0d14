"""Adds the inbox, originals, the worklist, reviews, merges, the audit trail and indexed search."""

import datetime as dt
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from engine.measurements import Person
from engine.records.patients import words_of

revision = "0002"
down_revision = "0001"


def _column(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    owner = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, owner, nullable=False, **options or {"index": True})


def _keyed_table(name: str, *columns: sa.Column[Any]) -> None:
    key = _column("key", sa.Integer, primary_key=True)
    op.create_table(name, key, *columns, sqlite_autoincrement=True)


def upgrade() -> None:
    _add_columns()
    _add_import_tables()
    _add_clinic_tables()
    _fill()
    _guard()


def _add_columns() -> None:
    op.drop_column("patients", "search_text")
    op.add_column("exclusions", sa.Column("cause", sa.Text))
    op.add_column("imports", sa.Column("actor", sa.Text))
    op.add_column("charts", _column("interim", sa.Boolean, server_default=sa.false()))
    op.add_column("charts", sa.Column("urgency", sa.Float))
    op.add_column("tests", sa.Column("uid", sa.Text, index=True))
    op.add_column("tests", sa.Column("tested_on", sa.Date))
    op.add_column("tests", _column("reviewed", sa.Boolean, server_default=sa.false()))
    for table in ("tests", "events"):
        op.add_column(table, sa.Column("merged_from", sa.Integer))


def _add_import_tables() -> None:
    _keyed_table(
        "import_changes",
        _owner("import_key", "imports"),
        _owner("patient_key", "patients"),
        sa.Column("before", sa.Text),
        _column("after"),
    )
    _keyed_table(
        "inbox",
        _column("digest", unique=True),
        _column("name"),
        _column("state"),
        _column("recorded_at", sa.DateTime),
        _column("content", sa.LargeBinary),
    )
    _keyed_table(
        "originals", _owner("version_key", "test_versions"), _column("content", sa.LargeBinary)
    )
    op.create_table(
        "repeats",
        _owner("import_key", "imports", primary_key=True),
        _owner("version_key", "test_versions", primary_key=True, index=True),
    )
    op.create_table(
        "layouts",
        _column("digest", primary_key=True),
        _column("answers"),
        sa.Column("import_key", sa.Integer),
    )
    op.create_table("watched_files", _column("digest", primary_key=True))


def _add_clinic_tables() -> None:
    def patient() -> sa.Column[Any]:
        return _owner("patient_key", "patients", primary_key=True)

    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table("search_words", _column("word", bytewise, primary_key=True), patient())
    op.create_index("ix_search_words_patient_key", "search_words", ["patient_key", "word"])
    op.create_table("merges", patient(), _owner("into_key", "patients"))
    op.create_table(
        "worklist",
        patient(),
        _column("new_tests", sa.Integer),
        sa.Column("last_tested", sa.Date),
        _column("rank", sa.Float),
    )
    op.create_index("ix_worklist_rank", "worklist", ["rank", "patient_key"])
    for name, own in (
        ("reviews", [_column("comment"), _column("tests", sa.Integer)]),
        ("reports", [_column("content", sa.LargeBinary)]),
    ):
        _keyed_table(
            name,
            _owner("patient_key", "patients"),
            _column("actor"),
            _column("recorded_at", sa.DateTime),
            sa.Column("merged_from", sa.Integer),
            *own,
        )
    _keyed_table(
        "audit",
        _column("recorded_at", sa.DateTime, server_default=sa.func.now()),
        _column("actor"),
        _column("action"),
        sa.Column("patient_key", sa.Integer, index=True),
        _column("detail"),
    )
    op.create_table("settings", _column("name", primary_key=True), _column("value", sa.LargeBinary))
    op.create_table("counters", _column("name", primary_key=True), _column("value", sa.Integer))


def _fill() -> None:
    db = op.get_bind()
    people = sa.text("SELECT key, patient_id, name, birth_date, diagnosis FROM patients")
    for key, patient_id, name, born, diagnosis in db.execute(
        people.columns(birth_date=sa.Date)
    ).all():
        words = words_of(Person(patient_id, name, born, diagnosis=diagnosis))
        for word in words:
            db.execute(sa.text("INSERT INTO search_words VALUES (:w, :k)"), {"w": word, "k": key})
    dating = sa.text("UPDATE tests SET tested_on = :date WHERE key = :key")
    dating = dating.bindparams(sa.bindparam("date", type_=sa.Date))
    for key, text in db.execute(
        sa.text("SELECT test_key, content FROM test_versions ORDER BY key")
    ):
        if date := json.loads(text)["when"].get("date"):
            db.execute(dating, {"key": key, "date": dt.date.fromisoformat(date)})
    op.execute(
        "INSERT INTO worklist SELECT patient_key, count(*), max(tested_on), -1 FROM tests "
        "GROUP BY patient_key"
    )
    op.execute("UPDATE charts SET analysed_revision = NULL")  # so that each gets its urgency
    op.execute("INSERT INTO counters SELECT 'inputs', coalesce(max(revision), 0) FROM charts")
    op.execute("INSERT INTO counters VALUES ('other', 0)")


def _guard() -> None:
    sealed = "UPDATE OF content, actor, recorded_at ON reports"
    if op.get_bind().dialect.name == "sqlite":
        for name, event in (
            ("audit_no_update", "UPDATE ON audit"),
            ("audit_no_delete", "DELETE ON audit"),
            ("reports_no_update", sealed),
        ):
            refusal = "SELECT RAISE(ABORT, 'this record is never changed')"
            op.execute(f"CREATE TRIGGER {name} BEFORE {event} BEGIN {refusal}; END")
        return
    op.execute("ALTER TABLE audit ALTER COLUMN actor SET DEFAULT session_user")
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE 'this record is never changed'; END $$"
    )
    for name, event in (("audit", "UPDATE OR DELETE OR TRUNCATE ON audit"), ("reports", sealed)):
        op.execute(f"CREATE TRIGGER {name}_guard BEFORE {event} EXECUTE FUNCTION refuse_change()")
