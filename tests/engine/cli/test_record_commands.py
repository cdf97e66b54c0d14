from engine.clinic import audit_trail
from tests.support import FIELD_TABLE, ROOT, rows_of, store, study_table


def test_likely_duplicates_are_announced_listed_and_told_apart(command):
    spellings = ROOT / "tests" / "cases" / "records" / "id_spellings.csv"
    assert "Found 7 likely duplicates" in command("import", spellings).messages
    command("duplicates", "--distinct", "123", "00123")
    pairs = rows_of(command("duplicates").output)
    assert (len(pairs), pairs[0]["patient"], pairs[0]["duplicate"]) == (6, "AB123", "ab123")


def test_analyse_names_a_damaged_test_which_can_be_discarded(command, clinic, write):
    store(clinic, write(FIELD_TABLE))
    with clinic.db.writing() as db:
        db.exec_driver_sql("UPDATE test_versions SET content = replace(content, '-2.7', '-9.7')")
    failed = command("--clinic", clinic.folder, "analyse")
    assert (failed.status, "patient A1 is damaged (test 1" in failed.messages) == (1, True)
    assert "Discarded 1" in command("--clinic", clinic.folder, "discard-damaged", "A1").messages
    assert command("--clinic", clinic.folder, "analyse").status == 0


def test_every_export_leaves_an_audit_row(command, clinic, write, tmp_path):
    store(clinic, write(study_table(6)))
    for arguments, detail in (
        (["study", "--binned", "--tables", tmp_path / "tables"], "study tables, "),
        (["research-export", tmp_path / "research"], "all tests, for research"),
        (["export", "fields"], "all fields results"),
        (["worklist"], "the worklist"),
        (["inbox"], "the inbox"),
        (["imports"], "the list of imports"),
        (["duplicates"], "the likely duplicates"),
        (["audit"], "the audit trail"),
    ):
        assert command("--clinic", clinic.folder, *arguments).status == 0
        (last,) = audit_trail.lines(clinic, 1)
        assert (last.action, last.detail.startswith(detail)) == ("exported", True), last
