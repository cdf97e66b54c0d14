"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _column(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _owner(name: str, table: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(
        name,
        sa.Integer,
        sa.ForeignKey(f"{table}.key", ondelete="CASCADE"),
        nullable=False,
        **options,
    )


def _keyed_table(name: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        name, _column("key", sa.Integer, primary_key=True), *columns, sqlite_autoincrement=True
    )


def upgrade() -> None:
    _keyed_table(
        "patients",
        _column("patient_id", sa.Text, unique=True),
        _column("name", sa.Text),
        sa.Column("birth_date", sa.Date),
        _column("sex", sa.Text),
        _column("diagnosis", sa.Text),
        _column("notes", sa.Text),
        _column("simulated", sa.Boolean),
        _column("search_text", sa.Text),
        _column("sort_text", sa.Text, index=True),
        _column("revision", sa.Integer),
    )
    _keyed_table("imports", _column("recorded_at", sa.DateTime))
    _keyed_table("tests", _owner("patient_key", "patients", index=True), _column("kind", sa.Text))
    _keyed_table(
        "test_versions",
        _owner("test_key", "tests", index=True),
        _column("content", sa.Text),
        _column("origin", sa.Text),
        _column("source", sa.Text),
        sa.Column("import_key", sa.Integer, sa.ForeignKey("imports.key"), index=True),
        _column("is_correction", sa.Boolean),
        _column("recorded_at", sa.DateTime),
    )
    _keyed_table(
        "exclusions",
        _owner("test_key", "tests", index=True),
        sa.Column("reason", sa.Text),
        _column("recorded_at", sa.DateTime),
    )
    _keyed_table(
        "events",
        _owner("patient_key", "patients", index=True),
        _column("content", sa.Text),
        _column("recorded_at", sa.DateTime),
    )
    op.create_table(
        "charts",
        _owner("patient_key", "patients", primary_key=True),
        _column("kind", sa.Text, primary_key=True),
        _column("revision", sa.Integer),
        sa.Column("analysed_revision", sa.Integer),
        sa.Column("method", sa.Text),
        sa.Column("input_hash", sa.Text),
        sa.Column("file", sa.Text),
        sa.Column("failed", sa.Boolean),
        sa.Column("concern", sa.Integer),
        sa.Column("headlines", sa.Text),
    )
    op.create_table(
        "priors",
        _column("id", sa.Text, primary_key=True),
        _column("saw_clinic", sa.Boolean),
        _column("recorded_at", sa.DateTime),
    )
    op.create_table(
        "chosen_priors",
        _column("kind", sa.Text, primary_key=True),
        _column("protocol", sa.Text, primary_key=True),
        sa.Column("prior_id", sa.Text, sa.ForeignKey("priors.id"), nullable=False),
    )
    _keyed_table(
        "studies",
        _column("content", sa.Text),
        _column("file", sa.Text),
        _column("recorded_at", sa.DateTime),
    )
    _keyed_table(
        "study_members",
        _owner("study_key", "studies", index=True),
        _owner("patient_key", "patients", index=True),
    )
