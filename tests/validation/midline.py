"""How often the midline rule finds loss injected into real fields, and how often it flags them
untouched.

    python -m tests.validation.midline [tuning]

Patients are split in two by a hash of their ID. The rule's constants were chosen on the tuning
half, and the other half is reported unless `tuning` is given.
"""

import sys
import zlib
from dataclasses import replace

import numpy as np

from engine.kinds.fields.analysis import analyse
from engine.kinds.fields.grids import BLIND_SPOT, NOT_SEEN, mirrored
from engine.kinds.fields.kind import FIELDS
from engine.kinds.fields.local.analysis import analyse_points
from engine.kinds.fields.local.history import history_of
from engine.kinds.fields.local.noise import SCATTER
from engine.kinds.fields.midline.loss import Part, Side, midline_loss
from engine.kinds.registry import readers
from engine.measurements import Entry
from engine.reading.answers import Answers
from engine.reading.reading import series_of
from engine.tasks import run
from tests.support import DATA

DEPTHS_DB = {"dense": None, "20 dB": 20, "15 dB": 15, "10 dB": 10, "6 dB": 6}
SEEING_DB = 10  # An injection counts as visible if half of its points were at least this sensitive.


def eyes_in(name, halves):
    reading = readers().read_file(DATA / "fields" / f"{name}.csv", Answers())
    return [s for patient, s in series_of(reading) if zlib.crc32(patient.encode()) % 2 in halves]


def with_tests(series, tests):
    return replace(series, entries=tuple(map(Entry, tests)))


def injected(test, side, part, depth_db, rng):
    """The test with that loss, and whether the eye had sight there to lose. Lowered points get the
    extra scatter that real points have at their new level."""
    x, y, db = np.array([point[:3] for point in test.points]).T
    inside = (x > 0) == (side is Side.RIGHT)
    inside &= (part is Part.HALF) | ((y > 0) == (part is Part.UPPER))
    inside &= [(mirrored(p.x, test.eye), p.y) not in BLIND_SPOT for p in test.points]
    if depth_db is None:
        lowered = rng.choice([NOT_SEEN, NOT_SEEN, 0, 3], len(db))
    else:
        extra = SCATTER.sd(db - depth_db, 1) ** 2 - SCATTER.sd(db, 1) ** 2
        lowered = (db - depth_db + rng.normal(0, np.sqrt(extra))).round()
    new = np.where(inside & (db > 0), lowered.clip(NOT_SEEN), db)
    points = tuple(p._replace(db=one) for p, one in zip(test.points, new.tolist(), strict=True))
    return replace(test, points=points), np.mean(db[inside] >= SEEING_DB) >= 0.5


def histories(eyes, *, every_test, lone):
    """Each series as it stood at its last test or at every test, or that test alone."""
    for series in eyes:
        tests = series.used
        for end in range(1 if lone else 2, len(tests) + 1) if every_test else [len(tests)]:
            yield series, tests[end - 1 if lone else 0 : end]


def report(name, eyes, every_test):
    rng = np.random.default_rng(0)
    for lone in (True, False):
        cases = list(histories(eyes, every_test=every_test, lone=lone))
        found = [midline_loss(with_tests(series, tests)) for series, tests in cases]
        print(
            f"\n{name}, {'a lone test' if lone else 'the last of a series'}: {len(cases)} fields "
            f"of {len(eyes)} eyes. Untouched: {np.mean([bool(f) for f in found]):.1%} flagged, "
            f"{np.mean([bool(f and f.is_new) for f in found]):.1%} as new"
        )
        for shape, parts in (("half", [Part.HALF]), ("quadrant", [Part.UPPER, Part.LOWER])):
            cells, blind, named = [], [], []
            for depth, depth_db in DEPTHS_DB.items():
                hits, visible = [], []
                for series, tests in cases:
                    side, part = list(Side)[rng.integers(2)], parts[rng.integers(len(parts))]
                    test, saw = injected(tests[-1], side, part, depth_db, rng)
                    loss = midline_loss(with_tests(series, [*tests[:-1], test]))
                    hits.append(bool(loss and loss.is_new and loss.side is side))
                    visible.append(saw)
                    named += [loss.part is part] if hits[-1] else []
                blind.append(1 - np.mean(visible))
                cells.append(f"{depth} {np.mean(hits, where=visible):.0%} ({np.mean(hits):.0%})")
            print(f"  {shape}: {', '.join(cells)}")
            print(f"    already blind {np.mean(blind):.0%}; shape named {np.mean(named):.0%}")


def afterwards(eyes):
    """Forecasts of the test that followed real loss, when only one test had shown it."""
    rows = []
    for series in eyes:
        for end, following in enumerate(series.used[2:], start=2):
            before = with_tests(series, series.used[:end])
            if not ((loss := midline_loss(before)) and loss.is_seen_once) or loss.from_the_start:
                continue
            years, db = series.years_at(following.when), history_of(series).db[end]
            ahead = analyse(before, FIELDS.shipped[0], years).trend.next_visit
            row = [abs(md - following.md) for md in (ahead.md, before.used[-1].md)]
            row.append(ahead.low95 <= following.md <= ahead.high95)
            for is_lost in (True, False):
                local = run(analyse_points(before, years, side_is_lost=is_lost))
                low, middle, high = np.transpose(local.next_db)
                row += [np.abs(middle - db).mean(), np.mean((low <= db) & (db <= high))]
            rows.append(row)
    print(
        f"\n{len(rows)} losses seen once. "
        "MD: error {:.2f} dB, and {:.2f} for the latest test; 95% covers {:.0%}. "
        "Points: error {:.2f} dB, 90% covers {:.0%}; without following the side, {:.2f} and "
        "{:.0%}".format(*np.mean(rows, axis=0))
    )


def main():
    half = {0} if "tuning" in sys.argv else {1}
    print("Found as new, on the right side, where the eye had sight to lose (and in all eyes).")
    report("retest_24-2", eyes_in("retest_24-2", half), every_test=True)
    report("uwhvf_points", eyes_in("uwhvf_points", half), every_test=False)
    if "tuning" not in sys.argv:
        report("glaucoma_24-2", eyes_in("glaucoma_24-2", {0, 1}), every_test=True)
        eyes = eyes_in("retest_24-2", {0, 1})
        for lone in (True, False):
            cases = histories(eyes, every_test=True, lone=lone)
            flags = [bool(midline_loss(with_tests(*case))) for case in cases]
            print(f"All retest eyes, lone={lone}: {sum(flags)} of {len(flags)} flagged")
        afterwards(eyes_in("uwhvf_points", {0, 1}))


if __name__ == "__main__":
    main()
