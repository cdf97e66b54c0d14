"""The tables. A change here needs a migration, and a test fails until it has one."""

import sqlalchemy as sa

REVISION = "0002"

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(column_0_label)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _key() -> sa.Column[int]:
    return sa.Column("key", sa.Integer, primary_key=True)


def _owner(name: str, table: str) -> sa.Column[int]:
    return sa.Column(
        name, sa.ForeignKey(f"{table}.key", ondelete="CASCADE"), nullable=False, index=True
    )


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def _stamp() -> sa.Column[object]:
    """In UTC."""
    return sa.Column("recorded_at", sa.DateTime, nullable=False, default=sa.func.now())


# Keys are never reused, so work in flight for a deleted row cannot land on a new one.
patients = sa.Table(
    "patients",
    metadata,
    _key(),
    sa.Column("patient_id", sa.Text, nullable=False, unique=True),
    _text("name"),
    sa.Column("birth_date", sa.Date),
    _text("sex"),
    _text("diagnosis"),
    _text("notes"),
    sa.Column("simulated", sa.Boolean, nullable=False),
    _text("search_text"),
    sa.Column("sort_text", sa.Text, nullable=False, index=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sqlite_autoincrement=True,
)

imports = sa.Table("imports", metadata, _key(), _stamp(), sqlite_autoincrement=True)

tests = sa.Table(
    "tests",
    metadata,
    _key(),
    _owner("patient_key", "patients"),
    _text("kind"),
    sqlite_autoincrement=True,
)

# Only ever added to: a test's values are those of its last version.
test_versions = sa.Table(
    "test_versions",
    metadata,
    _key(),
    _owner("test_key", "tests"),
    _text("content"),  # the test as JSON
    _text("origin"),  # where it came from, in words
    _text("source"),  # its own rows of the imported table
    sa.Column("import_key", sa.ForeignKey("imports.key"), index=True),
    sa.Column("is_correction", sa.Boolean, nullable=False),
    _stamp(),
    sqlite_autoincrement=True,
)

# Only ever added to: the last decision stands. A null reason puts the test back in use.
exclusions = sa.Table(
    "exclusions",
    metadata,
    _key(),
    _owner("test_key", "tests"),
    sa.Column("reason", sa.Text),
    _stamp(),
    sqlite_autoincrement=True,
)

events = sa.Table(
    "events",
    metadata,
    _key(),
    _owner("patient_key", "patients"),
    _text("content"),  # the event as JSON
    _stamp(),
    sqlite_autoincrement=True,
)

# One row for each patient and kind of test. Every change to what the analysis reads raises
# `revision` in the same transaction; the result is current while `analysed_revision` equals it
# and `method` names today's models and priors.
charts = sa.Table(
    "charts",
    metadata,
    sa.Column("patient_key", sa.ForeignKey("patients.key", ondelete="CASCADE"), primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("analysed_revision", sa.Integer),
    sa.Column("method", sa.Text),
    sa.Column("input_hash", sa.Text),
    sa.Column("file", sa.Text),
    sa.Column("failed", sa.Boolean),
    sa.Column("concern", sa.Integer),
    sa.Column("headlines", sa.Text),
    sa.Column("interim", sa.Boolean, nullable=False, server_default=sa.false()),
)

studies = sa.Table(
    "studies",
    metadata,
    _key(),
    _text("content"),  # the plan as JSON
    _text("file"),
    _stamp(),
    sqlite_autoincrement=True,
)

study_members = sa.Table(
    "study_members",
    metadata,
    _key(),
    _owner("study_key", "studies"),
    _owner("patient_key", "patients"),
    sqlite_autoincrement=True,
)

# The clinic's own priors, and which prior it has chosen for each protocol.
priors = sa.Table(
    "priors",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("saw_clinic", sa.Boolean, nullable=False),  # fitted to some of this clinic's eyes
    _stamp(),
)

chosen_priors = sa.Table(
    "chosen_priors",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("protocol", sa.Text, primary_key=True),
    sa.Column("prior_id", sa.ForeignKey("priors.id"), nullable=False),
)
