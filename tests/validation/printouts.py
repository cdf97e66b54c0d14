"""Reads pages drawn from the public fields: python -m tests.validation.printouts [EVERY]

Each page is read as drawn, and again with one of its grids mirrored. EVERY takes only every
so-manyth field of the large UWHVF set.
"""

import sys
from collections import Counter

from engine.errors import SightcastError
from engine.kinds.fields.readers.printouts.checks import md_gap_db, normal_gap_db
from tests.printouts import FRAMES, drawing, mirroring, pdf_of, public_fields, texts_of
from tests.support import print_table, read


def outcome(field, texts):
    try:
        test = read(pdf_of(drawing(texts)), printout="matches").tests[0].test
    except SightcastError:
        return "refused"
    is_right = (test.eye, test.md, test.points) == (field.eye, field.md, field.points)
    return "right" if is_right else "wrong"


def summary(name, fields):
    plain, mirrored = Counter(), Counter()
    for index, field in enumerate(fields):
        texts = texts_of(field)
        plain[outcome(field, texts)] += 1
        grid = list(FRAMES)[index % (3 if field.md > -20 else 2)]
        mirrored[outcome(field, mirroring(texts, grid))] += 1
    normal = max(normal_gap_db(f.points, f.eye, f.pattern, f.age) for f in fields)
    md = max(md_gap_db(f.points, f.eye, f.pattern, f.md) for f in fields)
    return {
        "Fields": name,
        "Pages": len(fields),
        "Lowest MD": f"{min(field.md for field in fields):.0f}",
        "Read exactly": plain["right"],
        "Refused": plain["refused"],
        "Misread": plain["wrong"],
        "Worst normal gap, dB": f"{normal:.1f}",
        "Worst MD gap, dB": f"{md:.2f}",
        "Mirrored and not refused": mirrored["wrong"],
    }


if __name__ == "__main__":
    sets = public_fields(every=int(sys.argv[1]) if sys.argv[1:] else 1)
    print_table(summary(name, fields) for name, fields in sets.items())
