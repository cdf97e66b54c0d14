import ast
import json

import pytest

from engine.clinic import audit_trail
from engine.clinic.patients import editing
from engine.clinic.results.views import change_stamp
from engine.errors import SightcastError
from engine.measurements import Person
from engine.records import patients, schema, settings
from engine.records.acts import Act
from engine.records.door import changing
from tests.support import ROOT, dump


def files_that_use(*dotted_endings):
    found = set()
    for path in [ROOT / "main.py", *ROOT.glob("engine/**/*.py"), *ROOT.glob("gui/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            names = []
            if isinstance(node, ast.Attribute):
                names = [f".{ast.unparse(node)}"]
            elif isinstance(node, ast.ImportFrom):
                names = [f".{node.module}.{alias.name}" for alias in node.names]
            if any(name.endswith(dotted_endings) for name in names):
                found.add(path.relative_to(ROOT).as_posix().removeprefix("engine/records/"))
    return found


def test_nothing_but_the_door_writes_audits_or_counts():
    """Migrations and grants change the schema, and not the records."""
    assert files_that_use(".writing", "._transaction") <= {
        "door.py",
        "database.py",
        "databases/postgres.py",
    }
    assert files_that_use(".audit.append", ".counters.bump") == {"door.py"}
    assert files_that_use(".schema.audit", ".schema.counters") == {"audit.py", "counters.py"}


def test_the_door_audits_and_counts_whatever_passes_it(clinic):
    before = change_stamp(clinic)
    with changing(clinic.db, Act.ADD_PATIENT) as change:
        change.patient_key = patients.add(change.db, Person("1")).key
    assert change_stamp(clinic) == (before.inputs + 1, before.other)
    with changing(clinic.db, Act.SAVE_STUDY, study=7) as change:
        settings.put(change.db, "name", b"x")
    with changing(clinic.db, Act.FORGET_LAYOUTS) as change:
        change.db.execute(schema.layouts.delete())
    audit_trail.record(clinic, Act.IMPORT, tests=1, number=3)
    assert change_stamp(clinic) == (before.inputs + 1, before.other + 1)
    assert [(one.action, one.patient_id, one.detail) for one in audit_trail.lines(clinic, 3)] == [
        ("imported", None, "1 test, in import 3"),
        ("added", None, "study 7"),
        ("added", "1", "the patient"),
    ]
    stored = max(dump(clinic)["audit"])[-1]
    assert json.loads(stored) == {"act": "IMPORT", "tests": 1, "number": 3}


def test_a_change_to_what_its_author_did_not_see_leaves_no_trace(clinic):
    seen = editing.add_patient(clinic, Person("1"))
    editing.update_patient(clinic, seen, Person("1", "New"))
    before = dump(clinic)
    with pytest.raises(SightcastError, match="changed elsewhere"):
        editing.update_patient(clinic, seen, Person("1", "Older"))
    with pytest.raises(TypeError, match="seen"), changing(clinic.db, Act.EDIT_PATIENT):
        pass
    assert dump(clinic) == before
