import re
import shlex

from typer.testing import CliRunner

from gui.app.commands import command_line
from tests.support import ROOT, rows_of

CASES = ROOT / "tests" / "cases" / "tables"


def command(*arguments):
    """Runs in this process. Gives the output, and the messages with any refusal."""
    done = CliRunner().invoke(command_line(), [*map(str, arguments)])
    return done.stdout, done.stderr + str(done.exception or "")


def test_a_dry_run_accounts_for_everything_and_creates_no_clinic(tmp_path, write):
    write((CASES / "harmless-a.csv").read_bytes(), "in/a.csv")
    write((CASES / "sheet-a.xlsx").read_bytes(), "in/b.xlsx")
    folder = write(b"II*\0", "in/scan.tif").parent
    _, said = command("--clinic", tmp_path / "new", "import", "--dry-run", folder)
    assert re.search(r"Test Date +Date +2019-07-23 · 2020-02-26", said)
    assert re.search(r"Technician +Not used +tech1 · tech2", said)
    assert "T420, OD, 24-2: 6 tests, 23 Jul 2019 to 23 Jul 2022, MD −6.93 to −3.21 dB." in said
    assert "Sheet “Follow-up”: 8 rows." in said
    assert "scan.tif: It is neither a table" in said
    assert not [*tmp_path.rglob("*.sqlite"), *tmp_path.glob("new")]


def test_the_options_that_a_question_names_answer_it(tmp_path):
    clinic = ("--clinic", tmp_path / "clinic")
    for name in ("sheet-a.xlsx", "device-a.csv"):
        command(*clinic, "import", CASES / name)
    sheets, devices = (row["question"] for row in rows_of(command(*clinic, "inbox")[0]))
    guess = re.search(r"Give (.*) \(if that is right", sheets)[1]
    assert "21 new tests" in command(*clinic, "inbox", "answer", 1, *shlex.split(guess))[1]
    refusal = re.search(r"or (--ignore.*) \(if not", devices)[1]
    assert "new tests" in command(*clinic, "inbox", "answer", 2, *shlex.split(refusal))[1]
    _, said = command(*clinic, "import", CASES / "encoding-a.csv", "--encoding", "932", "--dry-run")
    assert "見本 花子" in said


def test_estimate_takes_an_answer_about_its_table_of_events(write):
    tests = write("patient,eye,years,md\n1,OD,0,-1\n")
    events = write("Who,eye,years,event\n1,OD,0.5,SLT\n", "events.csv")
    assert "--column" in command("estimate", tests, "--events", events)[1]
    output, _ = command("estimate", tests, "--events", events, "--column", "patient=Who")
    assert [row["patient"] for row in rows_of(output)] == ["1"]
