"""The table of points, from a file and from a clinic."""

from engine.kinds.fields.grids import GRIDS
from tests.point_support import fields
from tests.support import rows_of, sightcast

SCOTOMA = {(-3, 3), (-9, 3), (-3, 9)}


def table_of(**patients):
    """Numbered points run in the right eye's order for either eye, so these are left eyes too."""
    lines = [",".join(["patient,eye,years,age", *(f"l{n + 1}" for n in range(len(GRIDS["24-2"])))])]
    for patient, tests in patients.items():
        for test in tests:
            cells = [patient, "OS", test.when.years, test.when.age, *(p.db for p in test.points)]
            lines.append(",".join(map(str, cells)))
    return "\n".join(lines)


def test_estimate_and_export_print_the_same_points_and_a_visit_moves_the_forecast(write):
    file = write(table_of(A=fields([0, 0, 0, 0, 20, 20], places=SCOTOMA), B=fields([0])))
    printed = sightcast("estimate", file, "--points").stdout
    rows = rows_of(printed)
    assert len(rows) == 2 * 52
    assert all(row["next_db"] and row["next_low90"] and row["next_high90"] for row in rows)
    assert {bool(row["rate"]) for row in rows if row["patient"] == "B"} == {False}
    marked = {(-float(row["x"]), float(row["y"])) for row in rows if row["new_defect"] == "1"}
    assert (marked, {row["pattern"] for row in rows}) == (SCOTOMA, {"24-2"})
    sightcast("import", file)
    assert sightcast("export", "points").stdout == printed

    visits = write("patient,eye,years\nB,OS,15\n", "visits.csv")
    later = rows_of(sightcast("estimate", file, "--points", "--visits", visits).stdout)
    assert later[:52] == rows[:52]
    assert sum(float(row["next_low90"]) for row in later[52:]) < sum(
        float(row["next_low90"]) - 1 for row in rows[52:]
    )
