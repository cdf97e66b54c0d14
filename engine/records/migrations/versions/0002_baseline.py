"""The schema of the first release, Sightcast 0.1.0."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = None


def _column(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    owner = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, owner, nullable=False, **options or {"index": True})


def _patient(**options: Any) -> sa.Column[Any]:
    return _owner("patient_key", "patients", **options)


def _stamp() -> sa.Column[Any]:
    return _column("recorded_at", sa.DateTime)


def _keyed_table(name: str, *columns: sa.Column[Any]) -> None:
    key = _column("key", sa.Integer, primary_key=True)
    op.create_table(name, key, *columns, sqlite_autoincrement=True)


def upgrade() -> None:
    _patients()
    _imports()
    _tests()
    _results()
    _clinic()
    _guard()


def _patients() -> None:
    _keyed_table(
        "patients",
        _column("patient_id", unique=True),
        _column("name"),
        sa.Column("birth_date", sa.Date),
        _column("sex"),
        _column("diagnosis"),
        _column("notes"),
        _column("simulated", sa.Boolean),
        _column("sort_text", index=True),
        _column("revision", sa.Integer),
    )
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    word = _column("word", bytewise, primary_key=True)
    op.create_table("search_words", word, _patient(primary_key=True))
    op.create_index("ix_search_words_patient_key", "search_words", ["patient_key", "word"])
    op.create_table("merges", _patient(primary_key=True), _owner("into_key", "patients"))
    for name, own in (
        ("events", [_column("content")]),
        ("reviews", [_column("actor"), _column("comment"), _column("tests", sa.Integer)]),
        ("reports", [_column("actor"), _column("content", sa.LargeBinary)]),
    ):
        _keyed_table(name, _patient(), _stamp(), sa.Column("merged_from", sa.Integer), *own)


def _imports() -> None:
    _keyed_table("imports", _stamp(), sa.Column("actor", sa.Text))
    _keyed_table(
        "import_changes",
        _owner("import_key", "imports"),
        _patient(),
        sa.Column("before", sa.Text),
        _column("after"),
    )
    _keyed_table(
        "inbox",
        _column("digest", unique=True),
        _column("name"),
        _column("state"),
        _stamp(),
        _column("content", sa.LargeBinary),
    )
    op.create_table(
        "layouts",
        _column("digest", primary_key=True),
        _column("answers"),
        sa.Column("import_key", sa.Integer),
    )
    op.create_table("watched_files", _column("digest", primary_key=True))


def _tests() -> None:
    _keyed_table(
        "tests",
        _patient(),
        _column("kind"),
        sa.Column("uid", sa.Text, index=True),
        sa.Column("tested_on", sa.Date),
        _column("reviewed", sa.Boolean, server_default=sa.false()),
        sa.Column("merged_from", sa.Integer),
    )
    _keyed_table(
        "test_versions",
        _owner("test_key", "tests"),
        _column("content"),
        _column("origin"),
        _column("source"),
        sa.Column("import_key", sa.Integer, sa.ForeignKey("imports.key"), index=True),
        _column("is_correction", sa.Boolean),
        _stamp(),
    )
    _keyed_table(
        "exclusions",
        _owner("test_key", "tests"),
        sa.Column("reason", sa.Text),
        _stamp(),
        sa.Column("cause", sa.Text),
    )
    _keyed_table(
        "originals", _owner("version_key", "test_versions"), _column("content", sa.LargeBinary)
    )
    op.create_table(
        "repeats",
        _owner("import_key", "imports", primary_key=True),
        _owner("version_key", "test_versions", primary_key=True, index=True),
    )


def _results() -> None:
    op.create_table(
        "charts",
        _patient(primary_key=True),
        _column("kind", primary_key=True),
        _column("revision", sa.Integer),
        sa.Column("analysed_revision", sa.Integer),
        sa.Column("method", sa.Text),
        sa.Column("input_hash", sa.Text),
        sa.Column("file", sa.Text),
        sa.Column("failed", sa.Boolean),
        sa.Column("concern", sa.Integer),
        sa.Column("headlines", sa.Text),
        _column("interim", sa.Boolean, server_default=sa.false()),
        sa.Column("urgency", sa.Float),
    )
    op.create_table(
        "worklist",
        _patient(primary_key=True),
        _column("new_tests", sa.Integer),
        sa.Column("last_tested", sa.Date),
        _column("rank", sa.Float),
    )
    op.create_index("ix_worklist_rank", "worklist", ["rank", "patient_key"])
    op.create_table(
        "priors", _column("id", primary_key=True), _column("saw_clinic", sa.Boolean), _stamp()
    )
    op.create_table(
        "chosen_priors",
        _column("kind", primary_key=True),
        _column("protocol", primary_key=True),
        sa.Column("prior_id", sa.Text, sa.ForeignKey("priors.id"), nullable=False),
    )
    _keyed_table("studies", _column("content"), _column("file"), _stamp())
    _keyed_table("study_members", _owner("study_key", "studies"), _patient())


def _clinic() -> None:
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
    op.execute("INSERT INTO counters VALUES ('inputs', 0), ('other', 0)")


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
