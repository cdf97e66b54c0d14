"""The text export of the Imagine Eyes irx3: one measurement, with a label and a value on each line.

Its coefficients have OSA's signs and normalisation, in the eye's own frame.
"""

import re

from engine.digest import digest_of
from engine.errors import SightcastError
from engine.reading.answers import Answers
from engine.reading.columns import SHARED_LABELS
from engine.reading.rows import RowReader
from engine.reading.table import table_of

_SIGNATURE = re.compile(r"(?i)(?:^|[\r\n])\W?Software version\W+IRX ?3")
# The later lines that start with D are in dioptres and degrees.
_MODE = re.compile(r"z *\( *(\d+) *, *([-+]?\d+) *\)")
# `Date` is when the file was exported. `Patient` is free text, and not an ID.
_NEEDED = {"date": "visit", "eye": "side", "pupil": "normalized pupil diameter (mm)"}


def is_irx3(text: str) -> bool:
    return bool(_SIGNATURE.search(text[:1000]))


def rows_of_irx3(text: str, answers: Answers) -> RowReader:
    """Gives the measurement as a table of one row."""
    values: dict[str, str] = {}
    for line in text.splitlines():
        label, _, value = (part.strip().strip('"') for part in line.strip().partition("\t"))
        mode = _MODE.match(label := label.casefold())
        label = f"Z({mode[1]},{mode[2]})" if mode else re.sub(r"^measurement n.*", "number", label)
        if values.setdefault(label, value) != value and (mode or label in _NEEDED.values()):
            raise SightcastError(
                "This irx3 file holds several measurements. Export each on its own."
            )
    if missing := [label for label in _NEEDED.values() if not values.get(label)]:
        raise SightcastError(f"This irx3 file has no line for “{missing[0]}”, followed by a tab.")
    modes = {f"zernike {label}": label for label in values if label.startswith("Z(")}
    if not any(label.startswith("d (") for label in values):
        raise SightcastError("This irx3 file ends before its lines in dioptres. Export it again.")
    row = {name: values[label] for name, label in (_NEEDED | modes).items()}
    row |= {"patient": "", "name": values.get("patient", ""), "test": values.get("number", "")}
    if answers.on("missing_id", 1) == "new":
        # A name alone could join two people, so a made-up ID holds for just this visit.
        row["patient"] = f"NO-ID-{digest_of((row['name'], row['date']))[:10].upper()}"
    row["date"] = row["date"].replace(",", " ")
    if re.search(r"[AP]M$", row["date"]):  # as the software writes it, with the month first
        answers = answers.plus("date_order", "mdy")
    labels = SHARED_LABELS | modes | {"date": "Visit", "eye": "Side", "pupil": "Pupil diameter"}
    return RowReader(table_of([row], labels=labels), answers)
