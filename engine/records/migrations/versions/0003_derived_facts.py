"""Stores codes in place of sentences, and drops what is now derived.

It also adds checksums, imported events, erased IDs, likely duplicates, baselines and roles. The
words and the names of kinds below are those that Sightcast 0.1.0 stored, so they never change.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from engine.records import content, likeness

revision = "0003"
down_revision = "0002"

_ORIGINS = {
    "Typed in": "TYPED",
    "Corrected": "CORRECTED",
    "Simulated": "SIMULATED",
    "Computed for the new birth date": "RECOMPUTED",
}
_MD_SOURCES = {
    "": "DEVICE",
    "MD computed from the file's deviations": "DEVIATIONS",
    "computed from age norms": "NORMS",
}
_EVENT_KINDS = {
    "Surgery": "SURGERY",
    "Laser": "LASER",
    "Cataract": "CATARACT",
    "Change of drops": "DROPS",
    "Other event": "OTHER",
}
_SIGNATURES = {"fields": ("md", "psd"), "contrast": ("trials",), "wavefront": ("coefficients",)}
_AT_ONCE = 2000


def upgrade() -> None:
    _add_columns()
    _add_tables()
    db = op.get_bind()
    _convert_tests(db)
    _convert_events(db)
    _convert_exclusions()
    _convert_patients(db)
    _convert_answers(db)
    op.drop_column("test_versions", "is_correction")
    op.execute("UPDATE charts SET analysed_revision = NULL, headlines = NULL")


def _filled(name: str, kind: Any, default: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=default)


def _link(name: str, table: str, *, index: bool = False) -> sa.Column[Any]:
    owner = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, owner, primary_key=True, index=index)


def _add_columns() -> None:
    for table, column in (
        ("patients", sa.Column("id_spelling", sa.Text, index=True)),
        ("patients", sa.Column("name_and_birth", sa.Text, index=True)),
        ("tests", _filled("baseline", sa.Boolean, sa.false())),
        ("tests", sa.Column("signature", sa.BigInteger, index=True)),
        ("test_versions", _filled("edition", sa.Integer, "0")),
        ("test_versions", _filled("file_name", sa.Text, "")),
        ("test_versions", sa.Column("line", sa.Integer)),
        ("test_versions", _filled("checksum", sa.BigInteger, "0")),
        ("exclusions", sa.Column("displaced_by", sa.Integer, index=True)),
        ("events", _filled("removed", sa.Boolean, sa.false())),
        ("events", _filled("checksum", sa.BigInteger, "0")),
        ("inbox", sa.Column("sort", sa.Text)),
    ):
        op.add_column(table, column)


def _add_tables() -> None:
    op.create_table(
        "event_imports",
        _link("import_key", "imports"),
        _link("event_key", "events", index=True),
        sa.Column("file_name", sa.Text, nullable=False),
    )
    op.create_table(
        "distinct_patients",
        _link("patient_key", "patients"),
        _link("other_key", "patients", index=True),
    )
    op.create_table("erased", sa.Column("digest", sa.Text, primary_key=True))
    op.create_table(
        "staff",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
    )


def _pages(db: sa.Connection, query: str) -> Iterator[list[sa.Row[Any]]]:
    """Reads a table a part at a time, so that a large clinic is never all in memory."""
    paged = sa.text(f"SELECT * FROM ({query}) q WHERE key > :last ORDER BY key LIMIT {_AT_ONCE}")
    last = 0
    while rows := list(db.execute(paged, {"last": last})):
        yield rows
        last = rows[-1].key


def _update(db: sa.Connection, table: str, rows: list[dict[str, Any]], by: str = "key") -> None:
    if rows:
        changes = ", ".join(f"{name} = :{name}" for name in rows[0] if name != by)
        db.execute(sa.text(f"UPDATE {table} SET {changes} WHERE {by} = :{by}"), rows)


def _renamed(raw: bytes, field: str, names: dict[str, str]) -> tuple[dict[str, Any], Any]:
    """Returns a row's new cells, and its JSON. A damaged row is given no valid checksum."""
    try:
        document = json.loads(raw)
        if field in document:
            document[field] = names[document[field]]
    except (ValueError, KeyError, TypeError):
        return {"content": raw.decode(errors="replace"), "checksum": -1}, {}
    text = json.dumps(document)
    return {"content": text, "checksum": zlib.crc32(text.encode())}, document


def _raw_content(db: sa.Connection) -> str:
    return str(content.as_bytes(sa.column("content")).compile(db))


def _convert_tests(db: sa.Connection) -> None:
    """Each old version holds all of a test's values, so each is an edition of its own."""
    query = (
        f"SELECT v.key, test_key, kind, origin, source, {_raw_content(db)} AS raw "
        "FROM test_versions v JOIN tests t ON t.key = test_key"
    )
    editions: Counter[int] = Counter()
    for rows in _pages(db, query):
        versions, signatures = [], {}
        for row in rows:
            cells, test = _renamed(bytes(row.raw), "md_source", _MD_SOURCES)
            origin, name, line = _ORIGINS.get(row.origin, "FILE"), "", None
            if origin == "FILE":
                place = re.fullmatch(r"(.*), line (\d+)", row.origin, re.S) if row.source else None
                name, line = (place[1], int(place[2])) if place else (row.origin, None)
            cells |= {"key": row.key, "edition": editions[row.test_key], "origin": origin}
            editions[row.test_key] += 1
            versions.append(cells | {"file_name": name, "line": line})
            signatures[row.test_key] = likeness.signature_in(test, _SIGNATURES.get(row.kind, ()))
        _update(db, "test_versions", versions)
        _update(db, "tests", [{"key": key, "signature": one} for key, one in signatures.items()])


def _convert_events(db: sa.Connection) -> None:
    for rows in _pages(db, f"SELECT key, {_raw_content(db)} AS raw FROM events"):
        cells = [_renamed(bytes(r.raw), "kind", _EVENT_KINDS)[0] | {"key": r.key} for r in rows]
        _update(db, "events", cells)


def _convert_exclusions() -> None:
    op.execute("DELETE FROM exclusions WHERE cause LIKE 'merge %'")
    op.execute(
        "UPDATE exclusions SET reason = NULL, cause = 'MISFILED', displaced_by = ("
        "SELECT max(other.key) FROM tests own JOIN tests other ON other.uid = own.uid "
        "WHERE own.key = exclusions.test_key AND other.key > own.key) WHERE cause IS NOT NULL"
    )


def _convert_patients(db: sa.Connection) -> None:
    for rows in _pages(db, "SELECT key, patient_id, name, birth_date FROM patients"):
        cells = [
            {"key": row.key, "id_spelling": likeness.id_spelling(row.patient_id)}
            | {"name_and_birth": likeness.name_and_birth(row.name, row.birth_date)}
            for row in rows
        ]
        _update(db, "patients", cells)


def _convert_answers(db: sa.Connection) -> None:
    """A waiting file keeps only its answers, from which its question is derived again."""

    def converted(answers: dict[str, Any]) -> dict[str, Any]:
        answers["measured_pupil"] = answers.pop("pupil_mm", None)
        return {name: value for name, value in answers.items() if value is not None}

    layouts = [
        {"digest": digest, "answers": json.dumps(converted(json.loads(text)))}
        for digest, text in db.execute(sa.text("SELECT digest, answers FROM layouts"))
    ]
    _update(db, "layouts", layouts, by="digest")
    waiting = [
        {"key": key, "state": json.dumps({"answers": converted(json.loads(text)["answers"])})}
        for key, text in db.execute(sa.text("SELECT key, state FROM inbox"))
    ]
    _update(db, "inbox", waiting)
