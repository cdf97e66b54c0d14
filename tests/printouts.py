"""Humphrey Single Field Analysis pages, drawn from what is published about their layout.

No page here came from a perimeter. Their numbers are simulated, or come from the public fields.
"""

import csv
import datetime as dt
import random
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.kinds.fields import normals
from engine.kinds.fields.grids import BLIND_SPOT, GRIDS, NOT_SEEN, Point, in_order, mirrored
from engine.kinds.registry import readers
from engine.measurements import Eye
from engine.reading.answers import Answers
from tests.support import DATA

TESTED = dt.date(2024, 3, 12)
SEVERE_MD = -20  # below this a perimeter withholds the pattern deviation
# Each grid's middle and its step, in points from the bottom left.
FRAMES = {
    "db": (215.8, 526.6, 17.625),
    "total": (127, 387.7, 11.81),
    "pattern": (310.8, 387.7, 11.81),
}
_WIDTHS = {"-": 0.333, "<": 0.584, "(": 0.333, ")": 0.333}  # in Helvetica, whose digits are 0.556


class Text(NamedTuple):
    x: float
    y: float
    words: str
    size: float = 7.5
    role: object = None  # the label that it is the value of, or its grid and place


@dataclass(frozen=True)
class Field:
    eye: Eye
    points: tuple[Point, ...]
    md: float | None
    pattern: str = "24-2"
    age: int = 64
    values: dict[str, str] = field(default_factory=dict)  # by label, in place of the usual ones


def printed_field(eye, sensitivities, totals=None, md=None, pattern="24-2", age=64):
    """A field as a perimeter would round it. The values are by place in the right eye's frame."""
    points = [Point(mirrored(x, eye), y, db) for (x, y), db in sensitivities.items()]
    if totals is None:
        ours = normals.total_deviations(points, eye, pattern, age)
        # Our norms stop at the 24-2, so a smooth hill stands in for them elsewhere.
        totals = {
            place: total if total is not None else max(db, -2) - 33.5 + 0.25 * abs(complex(*place))
            for (place, db), total in zip(sensitivities.items(), ours, strict=True)
            if place not in BLIND_SPOT
        }
    if md is None:
        own = [Point(x, y, 0, total) for (x, y), total in totals.items()]
        md = normals.indices_from_deviations(own, Eye.OD, pattern)[0]
    height = normals.general_height(list(totals.values()))
    rounded = [
        Point(
            point.x,
            point.y,
            round(point.db) if point.db >= 0 else NOT_SEEN,
            round(totals[place]) if place in totals else None,
            round(totals[place] - height) if place in totals and md > SEVERE_MD else None,
        )
        for point, place in zip(points, sensitivities, strict=True)
    ]
    return Field(eye, in_order(rounded), round(md, 2), pattern, age)


def simulated_field(eye=Eye.OS, pattern="24-2", loss_db=0):
    """It has a deep upper nasal defect, so that no mirror image of it is the same."""
    rng = random.Random(1)
    db = {
        (x, y): 33 - 0.25 * abs(complex(x, y)) - loss_db - rng.uniform(0, 4) - 17 * (x < 0 < y)
        for x, y in GRIDS[pattern]
    }
    return printed_field(eye, db | {p: -1 for p in BLIND_SPOT[1:] if p in db}, pattern=pattern)


def public_fields(every=1, every_other=1):
    """The real fields of each public set. Only FORUM's and UWHVF's have deviations of their own.

    The two steps thin out UWHVF and the sets from visualFields.
    """
    sets = {"FORUM": [], "UWHVF": []}
    for file in sorted((DATA / "devices" / "forum").glob("*.xml")):
        test = readers().read_file(file, Answers()).tests[0].test
        points = tuple(Point(*point[:5]) for point in test.points)
        sets["FORUM"].append(Field(test.eye, points, test.md, test.protocol))
    sighted = [place for place in GRIDS["24-2"] if place not in BLIND_SPOT]
    for row in _rows("uwhvf_points")[::every]:
        db, totals = (
            {place: float(row[f"{name}.{n}"]) for n, place in enumerate(sighted, start=1)}
            for name in ("vf", "td")
        )
        db = {place: value or NOT_SEEN for place, value in db.items()}
        db |= dict(zip(BLIND_SPOT, (20, NOT_SEEN), strict=True))
        age = int(float(row["age"]))
        sets["UWHVF"].append(printed_field(Eye(row["eye"]), db, totals, float(row["md"]), age=age))
    for name in ("retest_24-2", "glaucoma_24-2", "healthy_10-2"):
        pattern = name.partition("_")[2]
        sets[name] = [
            printed_field(
                Eye(row["eye"]),
                {place: float(row[f"l{n}"]) for n, place in enumerate(GRIDS[pattern], start=1)},
                pattern=pattern,
                age=int(float(row["age"])),
            )
            for row in _rows(name)[::every_other]
        ]
    return sets


def _rows(name):
    with (DATA / "fields" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def texts_of(one):
    """A perimeter draws a block's labels before its values, and a left eye's rows backwards."""
    blocks = {
        (50, 105, 795): {
            "Patient:": "Müller, Simulated",
            "Date of Birth:": f"Feb 13, {TESTED.year - one.age}",
            "Gender:": "Female",
            "Patient ID:": "D1",
        },
        (50, 125, 688.25): {
            "Fixation Monitor:": "Gaze/Blind Spot",
            "Fixation Target:": "Central",
            "Fixation Losses:": "4/16 XX",
            "False POS Errors:": "1%",
            "False NEG Errors:": "10%",
            "Test Duration:": "05:41",
            "Fovea:": "Off",
        },
        (270, 335, 688.25): {
            "Stimulus:": "III, White",
            "Background:": "31.5 asb",
            "Strategy:": "SITA Standard",
            "Pupil Diameter:": "",
            "Visual Acuity:": "",
            "Rx:": "+2.50 DS",
        },
        (475, 504.5, 688.25): {"Date:": "Mar 12, 2024", "Time:": "2:15 PM", "Age:": str(one.age)},
        (400, 40, 40): {"Created: 4/1/2024 9:00:00 AM": ""},
    }
    if one.md is not None:
        blocks[415, 455, 320] = {
            "GHT:": "Outside Normal Limits",
            "VFI:": "91%",
            f"MD{one.pattern}:": f"{one.md:.2f} dB P < 1%",
            "PSD:": "4.50 dB P < 0.5%",
        }
    texts = [
        Text(50, 715, one.eye.value, 12, "eye"),
        Text(80, 715, "Single Field Analysis", 12, "title"),
        Text(400, 715, f"Central {one.pattern} Threshold Test", 12, "pattern"),
        *(Text(x, y, "30°", 5) for x, y in ((112, 526), (310, 526))),
    ]
    for (left, indent, top), block in blocks.items():
        rows = [
            (top - 10.5 * n, label, one.values.get(label, v))
            for n, (label, v) in enumerate(block.items())
        ]
        texts += [Text(left, y, label) for y, label, _ in rows]
        texts += [Text(indent, y, value, role=label) for y, label, value in rows if value]
    for name in FRAMES:
        texts += _grid(one, name)
    if one.md is not None:
        texts += [Text(100, 318, "Total Deviation"), Text(280, 318, "Pattern Deviation")]
        if all(point.pattern is None for point in one.points):
            texts += [
                Text(270, 392, "MD Threshold exceeded."),
                Text(270, 382, "See Total Deviation plot."),
            ]
    return texts


def _grid(one, name):
    x, y, step = FRAMES[name]
    scale = step / (2 if one.pattern == "10-2" else 6)
    size = 2.5 if one.pattern == "24-2C" else 6  # its extra points are only 2 degrees apart
    for point in sorted(one.points, key=lambda p: (-p.y, mirrored(p.x, one.eye))):
        if (value := getattr(point, name)) is not None:
            words = "<0" if name == "db" and value < 0 else f"{value:g}"
            left = x + point.x * scale - width_of(words, size) / 2
            yield Text(left, y + point.y * scale, words, size, (name, point.x, point.y))


def width_of(number, size):
    return size * sum(_WIDTHS.get(letter, 0.556) for letter in number)


def drawing(texts, opening=""):
    def escaped(words):
        return words.replace("(", "\\(").replace(")", "\\)")

    return opening + "".join(
        f"\nBT /F1 {t.size} Tf 1 0 0 1 {t.x:.2f} {t.y:.2f} Tm ({escaped(t.words)}) Tj ET"
        for t in texts
    )


def picture(left, bottom, width, height):
    return f"q {width} 0 0 {height} {left} {bottom} cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def pdf_of(*drawings, size=(595, 842)):
    """A page for each drawing."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(drawings)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(drawings)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for drawn in drawings:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] "
            f"/Contents {len(objects) + 2} 0 R /Resources << /Font << /F1 3 0 R >> >> >>",
            f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, start=1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    trailer = (
        f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    )
    return (body + index + trailer).encode("cp1252")


def printout(one=None, **values):
    """The page has a grey scale beside the sensitivities, as a real one does."""
    one = one or simulated_field()
    one = replace(one, values=one.values | values)
    return pdf_of(drawing(texts_of(one), picture(350, 440, 170, 170)))


def mirroring(texts, name):
    """The page with one grid's values swapped from left to right, wherever there are both."""
    own = {
        text.role: text for text in texts if isinstance(text.role, tuple) and text.role[0] == name
    }

    def swapped(text):
        other = own.get((name, -text.role[1], text.role[2]), text)
        shift = (width_of(text.words, text.size) - width_of(other.words, text.size)) / 2
        return text._replace(x=text.x + shift, words=other.words)

    return [swapped(text) if text.role in own else text for text in texts]
